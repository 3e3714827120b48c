package engine

import (
	"errors"
	"fmt"
	"path/filepath"
	"sync/atomic"

	"github.com/belljar/belljar/engine/internal/backend"
	"github.com/belljar/belljar/engine/internal/guard"
	"github.com/belljar/belljar/engine/internal/wazerobackend"
	"github.com/belljar/belljar/internal/portable"
	"github.com/belljar/belljar/internal/userdir"
)

// Options configure an Engine. The zero value is ready to use.
type Options struct {
	// CacheDir holds compiled code, snapshots and images. The default is $XDG_CACHE_HOME/belljar, or
	// ~/.cache/belljar. No guest can write to it.
	CacheDir string
	// StateDir holds what belljar records. The default is $XDG_STATE_HOME/belljar, or
	// ~/.local/state/belljar. No guest can read it.
	StateDir string
	// Protect lists more host paths that no guest can change, whether or not they exist yet.
	Protect []string
	// MemoryBudget bounds the sum of the memory and disk limits of the calls that run at once. The
	// default is the machine's memory on Linux, and 8 GiB elsewhere. A call that does not fit waits
	// for up to 10 s, then gets ErrBusy. Calls that guests cause, through tools, have half as much again.
	MemoryBudget int64
	// Backend is "wazero", the default, or "wasmtime", which computes faster but needs cgo: import
	// engine/wasmtime, and build with the tag wasmtime.
	Backend string
}

// Engine compiles modules, and holds what their calls share. It is safe for concurrent use.
type Engine struct {
	cacheDir, stateDir string
	guarded            atomic.Pointer[guard.Paths]
	budget             *budget
	backend            backend.Backend
	copying            bool // restore snapshots as systems other than Linux do
}

// New checks that the cache folder is the user's own, and creates it if need be.
func New(options Options) (*Engine, error) {
	cache, err := userdir.Cache(options.CacheDir)
	if err != nil {
		return nil, err
	}
	if err := userdir.Ensure(cache); err != nil {
		return nil, err
	}
	e := &Engine{cacheDir: cache, budget: newBudget(options.MemoryBudget), copying: portable.Reset}
	if e.backend, err = backendNamed(options.Backend); err != nil {
		return nil, err
	}
	extra := guard.Paths{Sealed: []string{cache}}
	// Without a home there may be no state folder, which only matters once something is to be kept.
	if e.stateDir, err = userdir.State(options.StateDir); err == nil {
		extra.Hidden = []string{e.stateDir}
	}
	e.guarded.Store(new(guard.Standard().With(extra)))
	return e, e.Protect(options.Protect...)
}

func backendNamed(name string) (backend.Backend, error) {
	switch {
	case name == "" || name == "wazero":
		return wazerobackend.Backend{}, nil
	case name != "wasmtime":
		return nil, fmt.Errorf("there is no back end called %.40q; choose wazero or wasmtime", name)
	case backend.Wasmtime == nil:
		return nil, errors.New("this build has no wasmtime back end, which needs a C compiler; get it with " +
			"`go install -tags wasmtime github.com/belljar/belljar/cmd/belljar@latest`, or in a program of your own, import engine/wasmtime and build with that tag")
	}
	return backend.Wasmtime, nil
}

// Protect adds to Options.Protect, for the calls that start from now on.
func (e *Engine) Protect(paths ...string) error {
	return e.guard(paths, func(paths []string) guard.Paths { return guard.Paths{Sealed: paths} })
}

// Hide is Protect for paths that no guest can read either.
func (e *Engine) Hide(paths ...string) error {
	return e.guard(paths, func(paths []string) guard.Paths { return guard.Paths{Hidden: paths} })
}

func (e *Engine) guard(paths []string, as func([]string) guard.Paths) (err error) {
	absolute := make([]string, len(paths))
	for i, path := range paths {
		if absolute[i] = path; !filepath.IsAbs(path) {
			if absolute[i], err = filepath.Abs(path); err != nil {
				return err
			}
		}
	}
	for {
		if old := e.guarded.Load(); e.guarded.CompareAndSwap(old, new(old.With(as(absolute)))) {
			return nil
		}
	}
}

// CacheDir returns the absolute path of the cache folder.
func (e *Engine) CacheDir() string { return e.cacheDir }
