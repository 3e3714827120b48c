package image

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/belljar/belljar/engine"
	"github.com/belljar/belljar/runtimes/python/image/internal/build"
	"github.com/belljar/belljar/runtimes/python/image/internal/wheel"
	"github.com/belljar/belljar/runtimes/python/internal/driver"
)

// Additions make an image of the user's own.
type Additions struct {
	From string // an image in the cache; default Base
	// Add lists pure-Python wheels: files, or requirements such as "tabulate==0.9.0", which pip downloads.
	// What they require on every platform is added too. Each may end in "#sha256=HASH"; if one does, every
	// wheel has to be listed with its hash.
	Add []string
	// Preload lists modules to import once, before the snapshot, so that no call pays for that.
	Preload []string
}

// Package is a Python package that an image has besides the standard library. Its hash is that of the wheel or source release.
type Package struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	SHA256  string `json:"sha256"`
}

const (
	libEntries  = homeEntries + "lib/python" + driver.Version + "/"
	siteEntries = libEntries + "site-packages/"
	// additionsEntry tells the driver what the manifest says.
	additionsEntry = libEntries + "_belljar/additions.json"
)

var moduleName = regexp.MustCompile(`^[A-Za-z_]\w*(\.[A-Za-z_]\w*)*$`)

// Derive makes an image from another and some packages, and replaces any of the same name once the new
// one has started. The packages' code runs only in the sandbox.
func Derive(ctx context.Context, name string, additions Additions, options Options) (Info, error) {
	folder, err := options.folder()
	if err = errors.Join(err, checkName(name), additions.check(name)); err != nil {
		return Info{}, err
	}
	from, err := open(cmp.Or(additions.From, Base), options)
	if err != nil {
		return Info{}, err
	}
	defer from.Close()
	report := func(doing string, fraction float64) {
		if options.Progress != nil {
			options.Progress(doing, fraction)
		}
	}
	wheels, err := wheel.Gather(ctx, additions.Add, func(name string) bool {
		return slices.ContainsFunc(from.Packages, func(p Package) bool { return p.Name == name })
	}, func(doing string) { report(doing, 0) })
	if err != nil {
		return Info{}, err
	}

	a := &archive{from.archive.manifest, maps.Clone(from.archive.files)}
	a.Name, a.Preload = name, slices.Concat(a.Preload, additions.Preload)
	sources, err := a.add(wheels)
	if err != nil {
		return Info{}, err
	}
	sandbox, err := engine.New(engine.Options{CacheDir: filepath.Dir(folder)})
	if err != nil {
		return Info{}, err
	}
	report("compiling bytecode", 0.3)
	bytecode, err := compileAll(ctx, sandbox, from.archive, sources)
	if err != nil {
		return Info{}, err
	}
	for file, code := range bytecode {
		a.files[siteEntries+file] = code
	}
	a.SHA256 = a.digest()
	a.Recipe = a.SHA256[:16]

	report("starting the interpreter", 0.7)
	if err := a.try(ctx, sandbox); err != nil {
		return Info{}, fmt.Errorf("the %s image was not made: %w", name, err)
	}
	return a.install(pathOf(folder, name, imported))
}

func (a Additions) check(name string) error {
	if build.Hash(name) != "" {
		return fmt.Errorf("%s is the name of one of belljar's own images; choose another", name)
	} else if len(a.Add)+len(a.Preload) == 0 {
		return errors.New("an image of your own needs a package to add, or a module to preload")
	}
	for _, module := range a.Preload {
		if !moduleName.MatchString(module) {
			return fmt.Errorf("cannot preload %.100q: give a module's name as it is imported", module)
		}
	}
	return nil
}

// add installs wheels, and returns their Python files.
func (a *archive) add(wheels []*wheel.Wheel) (sources []engine.Input, err error) {
	a.Packages = slices.Clone(a.Packages)
	for _, w := range wheels {
		for name, data := range w.Files {
			if old, taken := a.files[siteEntries+name]; taken && !bytes.Equal(old, data) {
				return nil, fmt.Errorf("cannot add %s: another package has the file %.100q", w.Name, name)
			}
			if a.files[siteEntries+name] = data; strings.HasSuffix(name, ".py") {
				sources = append(sources, engine.Input{Path: "in/" + name, Data: data})
			}
		}
		a.Packages = append(a.Packages, Package{w.Name, w.Version, w.SHA256})
	}
	return sources, a.listPackages()
}

func (a *archive) listPackages() (err error) {
	slices.SortFunc(a.Packages, func(p, q Package) int { return strings.Compare(p.Name, q.Name) })
	a.files[additionsEntry], err = json.Marshal(map[string]any{"packages": a.Packages, "preload": a.Preload})
	return err
}
