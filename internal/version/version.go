// Package version says which belljar this is, and what it was built with.
package version

import (
	"runtime/debug"
	"sync"
)

var build = sync.OnceValues(debug.ReadBuildInfo)

// Engine is set by package engine. It says, for a person, which back ends there are and how snapshots are restored.
var Engine func() (backends, snapshots string)

// String returns belljar's own version.
func String() string { return Of("github.com/belljar/belljar") }

// Of returns a module's version, as the Go tools recorded it.
func Of(module string) string {
	if info, ok := build(); ok {
		for _, m := range append([]*debug.Module{&info.Main}, info.Deps...) {
			if m.Path == module && m.Version != "" {
				return m.Version
			}
		}
	}
	return "(devel)"
}
