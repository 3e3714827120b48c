package engine

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"github.com/belljar/belljar/engine/internal/backend"
	"github.com/belljar/belljar/engine/internal/guard"
	"github.com/belljar/belljar/engine/internal/wazerobackend"
	"github.com/belljar/belljar/internal/userdir"
	"github.com/belljar/belljar/policy"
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
	// for up to 10 s, then gets ErrBusy.
	MemoryBudget int64
}

// Engine compiles modules, and holds what their calls share. It is safe for concurrent use.
type Engine struct {
	cacheDir       string
	sealed, hidden []string
	budget         *budget
	compiler       backend.Compiler
	copying        bool // restore snapshots as systems other than Linux do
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
	e := &Engine{cacheDir: cache, budget: newBudget(options.MemoryBudget), compiler: wazerobackend.Compile}
	e.sealed, e.hidden = userdir.Defaults()
	if options.StateDir != "" {
		state, err := userdir.State(options.StateDir)
		if err != nil {
			return nil, err
		}
		e.hidden = append(e.hidden, state)
	}
	self, _ := os.Executable()
	for _, path := range append([]string{cache, cmp.Or(self, cache)}, options.Protect...) {
		if path, err = filepath.Abs(path); err != nil {
			return nil, err
		}
		e.sealed = append(e.sealed, path)
	}
	e.sealed, e.hidden = unique(e.sealed), unique(e.hidden)
	return e, nil
}

func unique(paths []string) []string {
	slices.Sort(paths)
	return slices.Compact(paths)
}

// CacheDir returns the absolute path of the cache folder.
func (e *Engine) CacheDir() string { return e.cacheDir }

// guard is made for each call, since what the protected paths lead to can change between calls.
// The first policy is the one in force; the files and mounts of all of them are protected.
func (e *Engine) guard(policies ...*policy.Policy) *guard.Guard {
	mounts := policies[0].Mounts()
	if len(mounts) == 0 {
		return nil
	}
	g := new(guard.Guard)
	for _, path := range e.hidden {
		g.Add(path, guard.Hidden)
	}
	if !slices.ContainsFunc(mounts, func(m policy.Mount) bool { return m.Access != policy.Read }) {
		return g
	}
	for _, path := range e.sealed {
		g.Add(path, guard.Sealed)
	}
	here, _ := os.Getwd()
	folders := []string{here}
	for _, pol := range policies {
		if file := pol.File(); file != "" {
			g.Add(file, guard.Sealed)
			folders = append(folders, filepath.Dir(file))
		}
		for _, m := range pol.Mounts() {
			absolute, resolved := m.HostPaths()
			g.Add(absolute, guard.Pinned)
			folders = append(folders, resolved)
		}
	}
	// These names are sealed everywhere. Where belljar is likely to look, so is what they link to.
	for _, folder := range unique(folders) {
		for _, name := range guard.SealedNames {
			if _, err := os.Lstat(filepath.Join(folder, name)); err == nil {
				g.Add(filepath.Join(folder, name), guard.Sealed)
			}
		}
	}
	return g
}
