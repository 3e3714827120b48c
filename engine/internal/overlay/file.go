package overlay

import (
	"strings"

	"github.com/belljar/belljar/engine/internal/store"
)

// file is a store.Stager. Files that are open on one path share its node, and so see each other's writes.
type file struct {
	layer *Layer
	path  string // where it was opened; it cannot move before it has its own data
	node  *node
	lower store.File // read-only, and nil if the node had its own data from the start
}

func (f *file) openLower(folder store.Dir, name string) (errno store.Errno) {
	if folder == nil {
		return store.ENOENT
	}
	if f.lower, errno = folder.Open(name, store.Read); errno != store.OK {
		return errno
	}
	l := f.layer
	st, errno := f.lower.Stat()
	if errno != store.OK {
		f.lower.Close()
		return errno
	}
	if _, known := l.seen[f.path]; !known && len(l.seen) < maxSeen && len(f.path) < 1024 {
		l.seen[strings.Clone(f.path)] = st
	}
	if f.node == nil {
		f.node = &node{stat: st}
		l.reading[f.path] = f.node
	}
	return store.OK
}

func (f *file) Stage(keep int64) store.Errno {
	if f.node.data != nil {
		return store.OK
	}
	if !f.node.gone {
		r, errno := f.layer.touch(f.path)
		if errno != store.OK {
			return errno
		} else if r.now != f.node {
			return store.ENOENT // the host has removed it
		}
	}
	return f.layer.fill(f.path, f.node, f.lower, keep)
}

func (f *file) Stat() (store.Stat, store.Errno) {
	if f.node.data == nil {
		return f.lower.Stat()
	}
	return f.node.describe(), store.OK
}

func (f *file) ReadAt(p []byte, offset int64) (int, store.Errno) {
	if f.node.data == nil {
		return f.lower.ReadAt(p, offset)
	}
	return f.node.data.ReadAt(p, offset)
}

func (f *file) WriteAt(p []byte, offset int64) (int, store.Errno) {
	return f.node.data.WriteAt(p, offset)
}

func (f *file) Append(p []byte) (int, store.Errno) { return f.node.data.Append(p) }

func (f *file) Truncate(size int64) store.Errno { return f.node.data.Truncate(size) }

func (f *file) SetTimes(times store.Times) store.Errno {
	if f.node.data == nil {
		return store.OK
	}
	return f.node.data.SetTimes(times)
}

func (*file) Sync(done chan<- store.Errno) { done <- store.OK }

func (f *file) Close() {
	if f.node.opens--; f.node.opens == 0 && f.layer.reading[f.path] == f.node {
		delete(f.layer.reading, f.path)
	}
	if f.lower != nil {
		f.lower.Close()
	}
}
