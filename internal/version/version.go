// Package version says which belljar this is.
package version

import (
	"runtime/debug"
	"sync"
)

const module = "github.com/belljar/belljar"

// String returns the module's version, as the Go tools recorded it.
var String = sync.OnceValue(func() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, m := range append(info.Deps, &info.Main) {
			if m.Path == module && m.Version != "" {
				return m.Version
			}
		}
	}
	return "(devel)"
})
