//go:build !linux && !darwin

package hostfs

import "github.com/belljar/belljar/engine/internal/store"

// Open refuses: this system has no way to name files that the package relies on.
func Open(string, func(string, store.ID)) (store.Dir, store.Errno) { return nil, store.ENOTSUP }

// Lookup refuses, as Open does.
func Lookup(string) (store.Stat, store.Errno) { return store.Stat{}, store.ENOTSUP }
