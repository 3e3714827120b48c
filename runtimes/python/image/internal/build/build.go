package build

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/belljar/belljar/engine"
	"github.com/belljar/belljar/runtimes/python/image/internal/fetch"
)

// Options are what a build needs from its caller, who must make sure that only one runs in Dir.
type Options struct {
	Dir      string // where steps are kept between builds
	Archives string // a folder of them, or ""
	Engine   *engine.Engine
	Progress func(doing string, fraction float64) // called by one goroutine at a time
}

// Output is an image's contents.
type Output struct {
	Wasm     []byte
	Home     map[string][]byte // what appears at driver.Home
	Licences map[string][]byte
	Versions map[string]string // of the sources and the compiler
	Packages []Package
	Preload  []string
}

type builder struct {
	Options
	*recipe
	ctx     context.Context // ends when any part of the build fails
	cancel  context.CancelCauseFunc
	steps   steps
	fetcher fetch.Fetcher
	cores   *semaphore.Weighted

	scratch      string // removed after the build
	zig, zigHome string
	include      string // the recipe's own headers

	progress    sync.Mutex
	done, total float64
}

// Rough costs in seconds, for the progress display.
const (
	toolchainSeconds = 30
	freezeSeconds    = 15
	bytecodeSeconds  = 40
)

// Run builds an image, reusing every step whose inputs have not changed.
func Run(ctx context.Context, image string, options Options) (*Output, error) {
	r, err := loadRecipe(image)
	if err != nil {
		return nil, err
	}
	b := &builder{
		Options: options, recipe: r, cores: semaphore.NewWeighted(int64(runtime.GOMAXPROCS(0))),
		steps: steps{root: options.Dir, runs: map[string]func() error{}}, scratch: filepath.Join(options.Dir, "scratch"),
		total: toolchainSeconds + freezeSeconds + bytecodeSeconds,
	}
	b.ctx, b.cancel = context.WithCancelCause(ctx)
	defer b.cancel(nil)
	b.fetcher = fetch.Fetcher{Folder: options.Archives, Report: func(doing string) { b.report(doing, 0) }}
	for _, lib := range slices.Concat(r.Libraries, r.extensions()) {
		b.total += lib.Seconds
	}

	b.steps.sweep()
	defer os.RemoveAll(b.scratch)
	if err := b.prepare(); err != nil {
		return nil, cmp.Or(context.Cause(b.ctx), err)
	}
	defer seal(b.zigHome) //nolint:errcheck // unsealed, it is just made again
	out, err := b.assemble()
	return out, cmp.Or(context.Cause(b.ctx), err)
}

func (b *builder) report(doing string, seconds float64) {
	b.progress.Lock()
	defer b.progress.Unlock()
	b.done += seconds
	b.Progress(doing, min(b.done/b.total, 1))
}

// each calls do with 0 to n-1 at once, and stops the whole build at the first failure.
func (b *builder) each(n int, do func(i int) error) error {
	var group errgroup.Group
	for i := range n {
		group.Go(func() error {
			err := do(i)
			if err != nil {
				b.cancel(err)
			}
			return err
		})
	}
	return group.Wait()
}

func (b *builder) assemble() (*Output, error) {
	// All sources first: SQLite is one long file, which must not be the last to get a core.
	if err := b.each(len(b.Sources)+1, func(i int) error {
		if i == len(b.Sources) {
			return b.warmLibc()
		}
		_, err := b.source(b.Sources[i].Name)
		return err
	}); err != nil {
		return nil, err
	}
	objects := make([][]string, len(b.Libraries))
	var modules []string
	for _, lib := range b.Libraries {
		modules = append(modules, lib.Modules...)
	}
	if err := b.each(len(b.Libraries), func(i int) (err error) {
		objects[i], err = b.library(b.Libraries[i])
		return err
	}); err != nil {
		return nil, err
	}
	python, err := b.interpreter(slices.Concat(objects...), modules)
	if err != nil {
		return nil, err
	}

	out := &Output{}
	if out.Home, err = b.home(python); err != nil {
		return nil, err
	}
	if len(b.packages) > 0 {
		err = b.addPackagesTo(out, python)
	} else {
		out.Wasm, err = python.linkDriver(nil)
	}
	if err != nil {
		return nil, err
	}
	return out, b.credit(out)
}

// source returns the folder of an unpacked and patched source.
func (b *builder) source(name string) (string, error) {
	i := slices.IndexFunc(b.Sources, func(s source) bool { return s.Name == name })
	if i < 0 {
		return "", fmt.Errorf("the recipe has no source called %s", name)
	}
	s := b.Sources[i]
	return b.steps.do("source-"+name, key(s), func(dir string) error {
		var finish func() error
		if s.Amalgamation != nil {
			finish = func() error { return b.amalgamate(dir, s.Amalgamation) }
		}
		err := b.fetcher.Source(b.ctx, s.Package, dir, finish)
		for _, p := range s.Patches {
			if err == nil {
				err = p.applyIn(dir)
			}
		}
		for _, g := range s.Generate {
			if err == nil {
				err = b.generate(dir, g)
			}
		}
		return err
	})
}

func (b *builder) toolNamed(name string) fetch.Package {
	return b.Tools[slices.IndexFunc(b.Tools, func(p fetch.Package) bool { return p.Name == name })]
}

// tool returns the path of a program, from PATH or else installed among the steps.
func (b *builder) tool(name string) (string, error) {
	p := b.toolNamed(name)
	if program, ok := fetch.OnPath(b.ctx, p); ok {
		return program, nil
	}
	dir, err := b.steps.do("tool-"+name, key(p.Version), func(dir string) error { return b.fetcher.Tool(b.ctx, p, dir) })
	return fetch.Installed(p, dir), err
}

// credit adds the versions and licences of all that is in the image.
func (b *builder) credit(out *Output) (err error) {
	out.Versions = map[string]string{"zig": b.toolNamed("zig").Version}
	if out.Licences, err = b.libcLicences(); err != nil {
		return err
	}
	for _, s := range b.Sources {
		dir, err := b.source(s.Name)
		if err != nil {
			return err
		}
		if out.Versions[s.Name] = s.Version; s.Notice != "" {
			out.Licences[s.Name+"/NOTICE"] = []byte(s.Notice + "\n")
		}
		names, err := matching(dir, s.Licences, nil)
		if err != nil {
			return err
		}
		for _, name := range names {
			entry := s.Name + "/" + filepath.Base(name)
			if out.Licences[entry] != nil {
				entry = s.Name + "/" + name
			}
			if out.Licences[entry], err = os.ReadFile(filepath.Join(dir, name)); err != nil {
				return err
			}
		}
	}
	out.Licences["belljar/NOTICE"] = []byte("belljar's driver and patches are under the Apache License 2.0, whose text is in wasi-libc/LICENSE-APACHE.\n")
	out.Licences["zig/NOTICE"] = []byte("Parts of the C library and the compiler's support routines are from Zig, copyright (c) Zig contributors, under the MIT License, whose text is in wasi-libc/LICENSE-MIT.\n")
	return nil
}
