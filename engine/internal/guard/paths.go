package guard

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/belljar/belljar/internal/trusted"
	"github.com/belljar/belljar/internal/userdir"
	"github.com/belljar/belljar/policy"
)

// Paths are absolute host paths to guard, by level.
type Paths struct {
	Pinned []string `json:"pinned,omitempty"`
	Sealed []string `json:"sealed,omitempty"`
	Hidden []string `json:"hidden,omitempty"`
}

// Standard returns what is guarded whatever the options: this user's folders, and this program.
func Standard() (p Paths) {
	p.Sealed, p.Hidden = userdir.Defaults()
	if self, err := os.Executable(); err == nil {
		p.Sealed = append(p.Sealed, self)
	}
	return p
}

// With returns the paths of both.
func (p Paths) With(more Paths) Paths {
	both := func(a, b []string) []string {
		all := slices.Concat(a, b)
		slices.Sort(all)
		return slices.Compact(all)
	}
	return Paths{both(p.Pinned, more.Pinned), both(p.Sealed, more.Sealed), both(p.Hidden, more.Hidden)}
}

// Of returns what a policy depends on: its file, and the way to each of its mounts.
func Of(pol *policy.Policy) (p Paths) {
	here, _ := os.Getwd()
	folders := []string{here}
	if file := pol.File(); file != "" {
		p.Sealed, folders = append(p.Sealed, file), append(folders, filepath.Dir(file))
	}
	for _, m := range pol.Mounts() {
		absolute, resolved := m.HostPaths()
		p.Pinned, folders = append(p.Pinned, absolute), append(folders, resolved)
	}
	// These names are sealed everywhere. Where belljar is likely to look, so is what they link to.
	for _, folder := range folders {
		for _, name := range trusted.Names {
			if _, err := os.Lstat(filepath.Join(folder, name)); err == nil {
				p.Sealed = append(p.Sealed, filepath.Join(folder, name))
			}
		}
	}
	return p
}

// For returns the guard for one use of a policy. It is made each time, since what the paths lead to
// can change.
func (p Paths) For(pol *policy.Policy) *Guard {
	all := Paths{Hidden: p.Hidden}
	if slices.ContainsFunc(pol.Mounts(), func(m policy.Mount) bool { return m.Access != policy.Read }) {
		all = p.With(Of(pol))
	}
	g := new(Guard)
	for level, paths := range [][]string{Pinned: all.Pinned, Sealed: all.Sealed, Hidden: all.Hidden} {
		for _, path := range paths {
			g.add(path, Level(level))
		}
	}
	return g
}
