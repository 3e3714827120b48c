//go:build !linux && !darwin

package hostfs

import (
	"io"

	"github.com/belljar/belljar/engine/internal/store"
)

// Open refuses: this system has no way to name files that the package relies on.
func Open(string, func(string, store.ID)) (store.Dir, store.Errno) { return nil, store.ENOTSUP }

// Lookup refuses, as Open does.
func Lookup(string) (store.Stat, store.Errno) { return store.Stat{}, store.ENOTSUP }

// Replace refuses, as Open does.
func Replace(store.Dir, string, string, io.Reader, *store.Owner) store.Errno { return store.ENOTSUP }

// Mkdir refuses, as Open does.
func Mkdir(store.Dir, string, *store.Owner) store.Errno { return store.ENOTSUP }

// MayChange refuses, as Open does.
func MayChange(store.Dir) store.Errno { return store.ENOTSUP }

// Settle refuses, as Open does.
func Settle(store.Dir) store.Errno { return store.ENOTSUP }

// OpenAtOnce is for Linux alone.
func OpenAtOnce(string) (store.Dir, store.ID, bool) { return nil, store.ID{}, false }
