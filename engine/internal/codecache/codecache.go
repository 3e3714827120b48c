// Package codecache keeps a folder for each compiled module, and makes sure that a back end finds in
// it only what it wrote there. Back ends trust their caches, and run what they find as machine code.
package codecache

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/belljar/belljar/internal/atomicfile"
)

// The cache drops its least recently used entries beyond these.
const (
	maxEntries = 200
	maxBytes   = 2 << 30
)

// Entry is one module's folder. Its methods exclude each other across processes.
type Entry struct{ dir string }

// At returns the entry for a key within root.
func At(root, key string) Entry { return Entry{filepath.Join(root, key)} }

// Locked runs use while no other process builds in the entry or removes it.
func (e Entry) Locked(ctx context.Context, use func(dir string) error) error {
	return e.locked(ctx, false, use)
}

func (e Entry) locked(ctx context.Context, shared bool, use func(dir string) error) error {
	if err := os.MkdirAll(e.dir, 0o700); err != nil {
		return err
	}
	lock := e.lock()
	take := lock.TryLockContext
	if shared {
		take = lock.TryRLockContext
	}
	if _, err := take(ctx, 20*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()
	now := time.Now()
	_ = os.Chtimes(e.dir, now, now)
	return use(e.dir)
}

func (e Entry) lock() *flock.Flock { return flock.New(filepath.Join(e.dir, "lock")) }

// Loader reads a folder that is just as a build left it. After an error, the entry counts as missing.
type Loader func(dir string) error

// Load reports whether the entry has been built, is whole, and could be loaded.
func (e Entry) Load(ctx context.Context, load Loader) bool {
	if _, err := os.Stat(e.sums()); err != nil {
		return false
	}
	return e.locked(ctx, true, func(string) error { return e.load(load) }) == nil
}

func (e Entry) code() string { return filepath.Join(e.dir, "code") }

func (e Entry) sums() string { return filepath.Join(e.dir, "sums") }

func (e Entry) load(load Loader) error {
	want, err := os.ReadFile(e.sums())
	if have, failed := checksums(e.code()); err != nil || failed != nil || !bytes.Equal(have, want) {
		return errors.New("the entry is missing or damaged")
	}
	return load(e.code())
}

// Build calls build with an empty folder, or load if another process has built the entry meanwhile.
func (e Entry) Build(ctx context.Context, load Loader, build func(dir string) error) error {
	return e.Locked(ctx, func(dir string) error {
		if e.load(load) == nil {
			return nil
		}
		defer prune(filepath.Dir(dir))
		if err := errors.Join(os.RemoveAll(e.sums()), os.RemoveAll(e.code()), os.Mkdir(e.code(), 0o700)); err != nil {
			return err
		}
		if err := build(e.code()); err != nil {
			return err
		}
		if have, err := checksums(e.code()); err == nil {
			_ = atomicfile.WriteBytes(e.sums(), 0o600, have) // without it, the next run compiles again
		}
		return nil
	})
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func checksums(dir string) (list []byte, err error) {
	err = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		f, err := os.Open(path)
		if err != nil {
			return err
		}
		defer f.Close()
		sum := crc32.New(castagnoli)
		size, err := io.CopyBuffer(sum, struct{ io.Reader }{f}, make([]byte, 256<<10))
		list = fmt.Appendf(list, "%08x %d %s\n", sum.Sum32(), size, path[len(dir):])
		return err
	})
	return list, err
}

// prune is best effort. It only unlinks, which a process that has a file mapped does not notice.
func prune(root string) {
	var entries []fs.FileInfo
	listed, _ := os.ReadDir(root)
	for _, entry := range listed {
		if info, err := entry.Info(); err == nil {
			entries = append(entries, info)
		}
	}
	slices.SortFunc(entries, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var total int64
	for i, info := range entries {
		e := At(root, info.Name())
		if total += e.size(); i < maxEntries && total <= maxBytes {
			continue
		}
		lock := e.lock()
		if idle, _ := lock.TryLock(); idle {
			_ = os.RemoveAll(e.dir)
		}
		_ = lock.Close()
	}
}

func (e Entry) size() (total int64) {
	_ = filepath.Walk(e.dir, func(_ string, info fs.FileInfo, err error) error {
		if err == nil {
			total += info.Size()
		}
		return nil
	})
	return total
}
