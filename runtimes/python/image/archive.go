package image

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/belljar/belljar/runtimes/python/internal/driver"
)

// An image is a zip archive: compressed when exported, and stored in the cache, where it is mapped.
const (
	formatVersion = 1

	manifestEntry  = "manifest.json"
	wasmEntry      = "python.wasm"
	homeEntries    = "home/"
	licenceEntries = "licences/"

	maxArchive = 1 << 30 // bytes, unpacked
	maxEntries = 100_000
)

type manifest struct {
	Format   int               `json:"format"`
	Protocol int               `json:"protocol"` // that its driver speaks
	Name     string            `json:"name"`
	Recipe   string            `json:"recipe"`
	Versions map[string]string `json:"versions"`
	Packages []Package         `json:"packages,omitempty"`
	Preload  []string          `json:"preload,omitempty"`
	// SHA256 is that of a sha256sum listing of all the other entries, sorted by name.
	SHA256 string `json:"sha256"`
	// Code is the SHA-256 of the module, by which images share machine code. It is worked out again on import.
	Code string `json:"code,omitempty"`
}

type archive struct {
	manifest
	files map[string][]byte
}

func (a *archive) info(path string, size int64) Info {
	return Info{Name: a.Name, Recipe: a.Recipe, Versions: a.Versions, Packages: a.Packages, Preload: a.Preload, Path: path, Size: size}
}

func (a *archive) home() map[string][]byte {
	files := make(map[string][]byte, len(a.files))
	for name, data := range a.files {
		if name, ok := strings.CutPrefix(name, homeEntries); ok {
			files[name] = data
		}
	}
	return files
}

func (a *archive) digest() string {
	sum := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(a.files)) {
		fmt.Fprintf(sum, "%x  %s\n", sha256.Sum256(a.files[name]), name)
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

func (a *archive) write(to io.Writer, method uint16) error {
	w := zip.NewWriter(to)
	text, err := json.MarshalIndent(a.manifest, "", "  ")
	add := func(name string, data []byte) {
		var entry io.Writer
		if err == nil {
			entry, err = w.CreateHeader(&zip.FileHeader{Name: name, Method: method})
		}
		if err == nil {
			_, err = entry.Write(data)
		}
	}
	add(manifestEntry, append(text, '\n'))
	for _, name := range slices.Sorted(maps.Keys(a.files)) {
		add(name, a.files[name])
	}
	return errors.Join(err, w.Close())
}

// mapArchive reads a cached image, whose files are slices of data.
func mapArchive(data []byte) (*archive, error) {
	return readArchive(data, func(f *zip.File) ([]byte, error) {
		start, err := f.DataOffset()
		end := start + int64(f.UncompressedSize64)
		if err != nil || f.Method != zip.Store || end > int64(len(data)) {
			return nil, zip.ErrFormat
		}
		return data[start:end:end], nil
	})
}

// verifyArchive reads an exported image, which need not be trusted.
func verifyArchive(data []byte) (*archive, error) {
	a, err := readArchive(data, inflate)
	if err == nil && a.digest() != a.SHA256 {
		return nil, errors.New("its contents do not match its manifest")
	}
	return a, err
}

func inflate(f *zip.File) ([]byte, error) {
	entry, err := f.Open()
	if err != nil {
		return nil, err
	}
	defer entry.Close()
	return io.ReadAll(entry) // which stops at the size that the header gives
}

func readArchive(data []byte, contents func(*zip.File) ([]byte, error)) (*archive, error) {
	if len(data) > maxArchive {
		return nil, errors.New("it is too large")
	}
	r, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, err
	}
	a, left := &archive{files: make(map[string][]byte, min(len(r.File), maxEntries))}, uint64(maxArchive)
	for _, f := range r.File {
		if _, twice := a.files[f.Name]; twice || !fs.ValidPath(f.Name) {
			return nil, fmt.Errorf("it has a bad entry, %.100q", f.Name)
		}
		if f.UncompressedSize64 > left || len(r.File) > maxEntries {
			return nil, errors.New("it is too large")
		}
		left -= f.UncompressedSize64
		if a.files[f.Name], err = contents(f); err != nil {
			return nil, err
		}
	}
	err = json.Unmarshal(a.files[manifestEntry], &a.manifest)
	delete(a.files, manifestEntry)
	switch {
	case a.Format > formatVersion || a.Protocol > driver.Protocol:
		return nil, errors.New("it was made by a newer belljar")
	case err != nil || a.Format < 1 || a.Protocol < 1 || a.files[wasmEntry] == nil:
		return nil, errors.New("it is not a belljar image")
	}
	return a, checkName(a.Name)
}

func (a *archive) codeDigest() string { return fmt.Sprintf("%x", sha256.Sum256(a.files[wasmEntry])) }
