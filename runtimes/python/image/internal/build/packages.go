package build

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/goccy/go-yaml"
)

// Package is a Python package that a recipe installs.
type Package struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	SHA256  string `json:"sha256"`
}

// addition describes one package that an image adds to the base, or a library or font that one needs.
type addition struct {
	Source    source `yaml:",inline"`
	Libraries []library
	Install   *installation
}

// installation says which of a source's files go in site-packages. Their patches rebuild no C.
type installation struct {
	From, To      string // folders, of the source and of site-packages
	Files, Except []string
	Patches       []patch
}

// addPackages reads the science image's descriptions.
func (r *recipe) addPackages() error {
	var more recipe
	files := contents(science, "science")
	if err := yaml.UnmarshalWithOptions(files["image.yaml"], &more, yaml.Strict()); err != nil {
		return err
	}
	r.Tools, r.Preload = append(r.Tools, more.Tools...), more.Preload
	for _, name := range slices.Sorted(maps.Keys(files)) {
		var described []addition
		if path.Dir(name) != "packages" {
			continue
		} else if err := yaml.UnmarshalWithOptions(files[name], &described, yaml.Strict()); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		for _, a := range described {
			r.packages, r.Sources = append(r.packages, a), append(r.Sources, a.Source)
		}
	}
	return nil
}

// extensions returns the libraries of all packages.
func (r *recipe) extensions() (libraries []library) {
	for _, a := range r.packages {
		for _, lib := range a.Libraries {
			lib.Source, lib.Name = a.Source.Name, strings.Trim(a.Source.Name+"-"+lib.Name, "-")
			libraries = append(libraries, lib)
		}
	}
	return libraries
}

// addPackagesTo completes an image that has the base's home folder.
func (b *builder) addPackagesTo(out *Output, python *interpreter) (err error) {
	out.Preload = b.Preload
	for _, a := range b.packages {
		if a.Install == nil {
			continue
		} else if err := b.install(out, python, a); err != nil {
			return fmt.Errorf("installing %s: %w", a.Source.Name, err)
		}
	}
	out.Wasm, err = b.linkExtensions(python)
	return err
}

func (b *builder) install(out *Output, python *interpreter, a addition) error {
	b.report("installing "+a.Source.Name, 0)
	dir, err := b.source(a.Source.Name)
	if err != nil {
		return err
	}
	installed, err := a.Install.read(dir)
	if err != nil {
		return err
	}
	s := a.Source
	if s.Origins[0].Index != "" {
		out.Packages = append(out.Packages, Package{s.Name, s.Version, s.Origins[0].SHA256})
	}
	if metadata, err := os.ReadFile(filepath.Join(dir, "PKG-INFO")); err == nil { // a source release's, for importlib.metadata
		installed[s.Name+"-"+s.Version+".dist-info/METADATA"] = metadata
	}
	files := map[string][]byte{}
	copyInto(files, path.Join("site-packages", a.Install.To), installed)
	copyInto(out.Home, libFolder, files)
	if maps.DeleteFunc(files, func(name string, _ []byte) bool { return path.Ext(name) != ".py" }); len(files) == 0 {
		return nil
	}
	bytecode, err := python.bytecode(s.Name, files)
	copyInto(out.Home, libFolder, bytecode)
	return err
}

func (i *installation) read(source string) (map[string][]byte, error) {
	dir, patterns := filepath.Join(source, i.From), i.Files
	if patterns == nil {
		patterns = []string{"**"}
	}
	names, err := matching(dir, patterns, append([]string{"**/tests/**", "**/*.pyi", "**/meson.build"}, i.Except...))
	files := map[string][]byte{}
	for _, name := range names {
		if err == nil {
			files[name], err = os.ReadFile(filepath.Join(dir, name))
		}
	}
	for _, p := range i.Patches {
		targets := []string{p.File}
		if p.Every != "" && p.From == "" {
			targets = slices.DeleteFunc(slices.Collect(maps.Keys(files)), func(name string) bool { return !doublestar.MatchUnvalidated(p.File, name) })
		}
		changed, failure := p.applyTo(targets, func(name string) ([]byte, error) {
			if text, ok := files[name]; ok {
				return text, nil
			}
			return fs.ReadFile(os.DirFS(dir), name)
		})
		maps.Copy(files, changed)
		err = cmp.Or(err, failure)
	}
	return files, err
}
