// Package wheel reads pure-Python wheels, and finds those that they need. It runs none of their code.
package wheel

import (
	"archive/zip"
	"bufio"
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/textproto"
	"path"
	"regexp"
	"slices"
	"strings"
)

// MaxSize bounds a wheel, packed and unpacked.
const MaxSize = 256 << 20

const maxFiles = 50_000

// Wheel is one package.
type Wheel struct {
	Name, Version string // the name is normalised
	SHA256        string
	Files         map[string][]byte // as they lie in site-packages
	Requires      []string          // what it needs on every platform, such as "six>=1.5"
}

const whyNotNative = "its compiled code is made for an operating system, and the sandbox runs only WebAssembly"

var (
	requirement = regexp.MustCompile(`^([A-Za-z0-9][\w.-]*)(?:\[[\w,.-]*\])?\(?((?:[<>=!~]=?=?[\w.*+!]+,?)*)\)?$`)
	plainWord   = regexp.MustCompile(`^[A-Za-z0-9][\w.+!-]{0,99}$`)
	archiveName = regexp.MustCompile(`(?i)\.(zip|whl|tar|[a-z]*[gbxl]z2?|lzma)$`) // pip takes such a name for a file's
	separators  = regexp.MustCompile(`[-_.]+`)
	nativeFile  = regexp.MustCompile(`(?i)\.(so(\.\d+)*|pyd|dylib|dll)$`)
)

// split gives the normalised name and the versions of a requirement. It refuses URLs, paths and options,
// since pip would build what is behind those.
func split(text string) (name, versions string, _ error) {
	match := requirement.FindStringSubmatch(strings.ReplaceAll(text, " ", ""))
	if match == nil || archiveName.MatchString(match[2]) {
		return "", "", fmt.Errorf("%.100q is neither a package, as in tabulate==0.9.0, nor a .whl file", text)
	}
	return normalise(match[1]), match[2], nil
}

func normalise(name string) string { return strings.ToLower(separators.ReplaceAllString(name, "-")) }

// Read checks a wheel, which need not be trusted.
func Read(data []byte) (*Wheel, error) {
	files, err := Unzip(data)
	if err != nil {
		return nil, fmt.Errorf("it is not a wheel: %w", err)
	}
	w, info := &Wheel{SHA256: fmt.Sprintf("%x", sha256.Sum256(data)), Files: map[string][]byte{}}, ""
	for name, contents := range files {
		top, rest, _ := strings.Cut(name, "/")
		if strings.HasSuffix(top, ".data") {
			scheme, inner, _ := strings.Cut(rest, "/")
			if name = inner; scheme != "purelib" && scheme != "platlib" || name == "" {
				continue // scripts and headers
			}
		} else if strings.HasSuffix(top, ".dist-info") && rest == "METADATA" {
			if info != "" {
				return nil, errors.New("it is not a wheel: it describes two packages")
			}
			info = top
		}
		if nativeFile.MatchString(name) {
			return nil, fmt.Errorf("it is a native wheel, with %.100q: %s", name, whyNotNative)
		} else if _, twice := w.Files[name]; twice {
			return nil, fmt.Errorf("it has %.100q twice", name)
		} else if path.Ext(name) != ".pyc" { // which need not be what the source says
			w.Files[name] = contents
		}
	}
	return w, w.describe(headers(files[info+"/METADATA"]), headers(files[info+"/WHEEL"]).Values("Tag"))
}

func headers(text []byte) textproto.MIMEHeader {
	found, _ := textproto.NewReader(bufio.NewReader(bytes.NewReader(text))).ReadMIMEHeader()
	return found
}

func (w *Wheel) describe(metadata textproto.MIMEHeader, tags []string) error {
	w.Name, w.Version = normalise(metadata.Get("Name")), metadata.Get("Version")
	if !plainWord.MatchString(w.Name) || !plainWord.MatchString(w.Version) || len(tags) == 0 {
		return errors.New("it is not a wheel: it gives no name, version or tag")
	}
	if !slices.ContainsFunc(tags, func(tag string) bool { return strings.HasSuffix(tag, "-none-any") }) {
		return fmt.Errorf("it is a native wheel, for %.60q: %s", tags[0], whyNotNative)
	}
	for _, needed := range metadata.Values("Requires-Dist") {
		if strings.Contains(needed, ";") {
			continue
		}
		if _, _, err := split(needed); err != nil {
			return fmt.Errorf("what it requires: %w", err)
		}
		w.Requires = append(w.Requires, needed)
	}
	return nil
}

// Unzip returns the files of an archive that need not be trusted.
func Unzip(data []byte) (map[string][]byte, error) {
	r, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, err
	}
	files, left := map[string][]byte{}, uint64(MaxSize)
	for _, f := range r.File {
		if strings.HasSuffix(f.Name, "/") {
			continue
		} else if _, twice := files[f.Name]; twice || !fs.ValidPath(f.Name) || f.Name == "." {
			return nil, fmt.Errorf("it has a bad entry, %.100q", f.Name)
		} else if f.UncompressedSize64 > left || len(r.File) > maxFiles {
			return nil, errors.New("it is too large")
		}
		left -= f.UncompressedSize64
		entry, err := f.Open()
		if err != nil {
			return nil, err
		}
		files[f.Name], err = io.ReadAll(entry) // which stops at the size that the header gives
		if err = errors.Join(err, entry.Close()); err != nil {
			return nil, err
		}
	}
	return files, nil
}
