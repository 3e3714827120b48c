// Package fetch gets pinned sources and tools: from a local folder or PATH, else through the
// machine's own package clients, else from their makers' sites.
package fetch

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// FolderVariable names the environment variable for a folder of archives.
const FolderVariable = "BELLJAR_SOURCES"

// Package is one version of a source or a tool.
type Package struct {
	Name, Version string
	Origins       []Origin // in order of preference, each with the same contents
	Skip          []string // patterns of what is not unpacked: /from/the/top, or a name anywhere
	// Probe, for a tool, is the arguments and the input that make it print Version.
	Probe      []string
	ProbeInput string `yaml:"probe_input"`
}

// Origin is one way to get a package. It sets one of Debian, Conda, Pip, Index, Venv and URL.
type Origin struct {
	Debian string // a path in the archive's pool
	Conda  string // conda-forge packages and their versions
	Pip    string // a requirement
	Index  string `json:",omitempty"` // a file of the index that pip is set up with: a source release or a wheel
	Venv   string `json:",omitempty"` // a requirement, for a new environment of the machine's Python
	URL    string

	Platform string // GOOS/GOARCH, if it is for one alone
	SHA256   string // of the archive
	// Contents is for an origin that gives no archive with fixed bytes. It is the SHA-256 of a
	// sha256sum listing of the files in Within.
	Contents string
	Within   string // the folder in it that is the source, or the file that is the tool
}

// Fetcher finds packages.
type Fetcher struct {
	Folder string // of archives, looked in first; may be ""
	Report func(doing string)
}

// Source unpacks a package into dir, which it replaces. If accept is not nil, it can finish the work
// or turn an origin down, and the next one is tried.
func (f Fetcher) Source(ctx context.Context, p Package, dir string, accept func() error) error {
	return f.firstOf(ctx, p, func(o Origin, local string) (err error) {
		defer func() {
			if err != nil {
				_ = os.RemoveAll(dir)
			}
		}()
		if o.SHA256 == "" && o.Contents == "" {
			return errors.New("the recipe has no SHA-256 for it")
		}
		whole := dir + ".whole"
		defer os.RemoveAll(whole)
		if err := cmp.Or(os.RemoveAll(dir), install(ctx, p, o, local, whole)); err != nil {
			return err
		}
		if err := os.Rename(filepath.Join(whole, o.Within), dir); err != nil {
			return err
		}
		if err := checkContents(dir, p, o); err != nil || accept == nil {
			return err
		}
		return accept()
	})
}

// OnPath returns the tool's path if exactly its version is on PATH.
func OnPath(ctx context.Context, p Package) (string, bool) {
	program, err := exec.LookPath(p.Name)
	return program, err == nil && probe(ctx, p, program) == nil
}

// Tool installs a tool in dir, which it replaces.
func (f Fetcher) Tool(ctx context.Context, p Package, dir string) error {
	return f.firstOf(ctx, p, func(o Origin, local string) error {
		if o.SHA256 == "" && o.URL != "" {
			return errors.New("the recipe has no SHA-256 for it")
		}
		if err := install(ctx, p, o, local, dir); err != nil {
			return err
		}
		return probe(ctx, p, filepath.Join(dir, o.Within))
	})
}

// Installed returns the path of the program that Tool put in dir.
func Installed(p Package, dir string) string {
	for _, o := range p.Origins {
		if info, err := os.Stat(filepath.Join(dir, o.Within)); err == nil && info.Mode().IsRegular() {
			return filepath.Join(dir, o.Within)
		}
	}
	return ""
}

func probe(ctx context.Context, p Package, program string) error {
	cmd := exec.CommandContext(ctx, program, p.Probe...)
	cmd.Stdin = strings.NewReader(p.ProbeInput)
	out, err := cmd.Output()
	if version := strings.TrimSpace(string(out)); err == nil && version != p.Version {
		err = fmt.Errorf("it is version %.40q", version)
	}
	return err
}

// firstOf tries the archives in the local folder, then each origin, and explains if none will do.
func (f Fetcher) firstOf(ctx context.Context, p Package, try func(o Origin, local string) error) error {
	origins := slices.DeleteFunc(slices.Clone(p.Origins), func(o Origin) bool {
		return o.Platform != "" && o.Platform != runtime.GOOS+"/"+runtime.GOARCH
	})
	var failures strings.Builder
	attempt := func(o Origin, local, where string) bool {
		f.Report(fmt.Sprintf("fetching %s %s from %s", p.Name, p.Version, where))
		err := try(o, local)
		if err != nil {
			fmt.Fprintf(&failures, "\n  %s: %v", where, err)
		}
		return err == nil || ctx.Err() != nil
	}
	for _, o := range origins {
		local := filepath.Join(f.Folder, o.fileName())
		if info, err := os.Stat(local); f.Folder != "" && err == nil && !info.IsDir() && attempt(o, local, local) {
			return ctx.Err()
		}
	}
	for _, o := range origins {
		if attempt(o, "", o.client()) {
			return ctx.Err()
		}
	}
	return fmt.Errorf("cannot get %s %s:%s\nto install it yourself, do one of these and try again:%s", p.Name, p.Version, &failures, advice(p, origins))
}

func (o Origin) fileName() string {
	if name := cmp.Or(o.Debian, o.Index, o.URL); name != "" {
		return path.Base(name)
	}
	return ""
}

func (o Origin) client() string {
	switch {
	case o.Debian != "":
		return "Debian's sources"
	case o.Conda != "":
		return "conda-forge"
	case o.Pip != "", o.Venv != "":
		return "pip"
	case o.Index != "":
		return "pip's index"
	}
	return o.URL
}

func advice(p Package, origins []Origin) (commands string) {
	for _, o := range origins {
		switch isTool := p.Probe != nil || p.ProbeInput != ""; {
		case o.URL != "":
			commands += fmt.Sprintf("\n  curl -fL --create-dirs -o ~/belljar-sources/%s %s && export %s=~/belljar-sources", o.fileName(), o.URL, FolderVariable)
		case o.Index != "", o.Debian != "" && len(origins) == 1:
			commands += fmt.Sprintf("\n  put %s in a folder, and name that in %s", o.fileName(), FolderVariable)
		case o.Conda != "" && isTool:
			commands += fmt.Sprintf("\n  micromamba create -y -p ~/%[1]s -c conda-forge %[2]s && export PATH=~/%[1]s/bin:$PATH", p.Name, o.Conda)
		}
	}
	return commands
}

// install puts an origin's whole contents in dir, from the archive at local if that is not "".
func install(ctx context.Context, p Package, o Origin, local, dir string) (err error) {
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	if o.Conda != "" {
		return conda(ctx, o.Conda, dir)
	} else if o.Venv != "" {
		return venv(ctx, o.Venv, dir)
	}
	if local == "" {
		downloads := dir + ".download"
		if err := cmp.Or(os.RemoveAll(downloads), os.MkdirAll(downloads, 0o700)); err != nil {
			return err
		}
		defer os.RemoveAll(downloads)
		if local, err = download(ctx, o, downloads); err != nil {
			return err
		}
	}
	archive, err := os.Open(local)
	if err != nil {
		return err
	}
	defer archive.Close()
	sum := sha256.New()
	size, err := io.Copy(sum, archive)
	if got := fmt.Sprintf("%x", sum.Sum(nil)); err == nil && o.SHA256 != "" && got != o.SHA256 {
		err = fmt.Errorf("its SHA-256 is %s, and should be %s", got, o.SHA256)
	}
	if err != nil {
		return err
	}
	return unpack(ctx, io.NewSectionReader(archive, 0, size), local, dir, p.Skip)
}

// skipped reports whether a relative path, or a folder above it, matches one of the patterns.
// A pattern without a slash matches a name at any depth.
func skipped(name string, patterns []string) bool {
	for ; name != "." && name != "/"; name = path.Dir(name) {
		for _, pattern := range patterns {
			subject := "/" + name
			if !strings.Contains(pattern, "/") {
				subject = path.Base(name)
			}
			if ok, _ := path.Match(pattern, subject); ok {
				return true
			}
		}
	}
	return false
}

// checkContents removes what is skipped, so that all that stays in dir has been verified.
func checkContents(dir string, p Package, o Origin) error {
	if o.Contents == "" {
		return nil
	}
	sum := sha256.New()
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch full := filepath.Join(dir, name); {
		case err != nil || entry.IsDir():
			return err
		case skipped(name, p.Skip):
			return os.Remove(full)
		default:
			data, err := os.ReadFile(full)
			fmt.Fprintf(sum, "%x  %s\n", sha256.Sum256(data), name)
			return err
		}
	})
	if got := fmt.Sprintf("%x", sum.Sum(nil)); err == nil && got != o.Contents {
		err = fmt.Errorf("the SHA-256 of its contents is %s, and should be %s", got, o.Contents)
	}
	return err
}
