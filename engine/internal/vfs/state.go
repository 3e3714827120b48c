package vfs

import (
	"github.com/belljar/belljar/engine/internal/memfs"
	"github.com/belljar/belljar/engine/internal/store"
)

// State is the in-memory files of an FS and what they count for. It never changes.
type State struct {
	scratch *memfs.FS
	ledger  ledger
}

// Save captures the FS, for Config.From.
func (fs *FS) Save() *State { return &State{fs.scratch.Clone(), fs.ledger.clone()} }

// Size returns about how many bytes the files hold.
func (s *State) Size() int64 { return s.scratch.Size() }

// Bookmark is what it takes to open a handle again in a later FS.
type Bookmark struct {
	path                          string
	kind                          store.Kind
	id                            store.ID
	readable, writable, preopened bool
}

// Bookmark describes the handle.
func (h *Handle) Bookmark() Bookmark {
	return Bookmark{h.path, h.kind, h.id, h.readable, h.writable, h.preopened}
}

// Reopen returns the handle that a bookmark describes, or nil. A file of the host's is opened for
// writing only with Config.Resume, so that two copies of one guest cannot both go on writing it; and only
// if the present policy grants it and it is still the same file. A staged copy does not outlive its call.
func (fs *FS) Reopen(b Bookmark) *Handle {
	if b.preopened {
		return fs.Preopen(b.path)
	}
	if fs.mayOpen().errno != store.OK {
		return nil
	}
	if file, ok := fs.scratch.Reopen(b.id); ok {
		at := site{path: b.path, mount: &mount{origin: scratch}}
		return fs.track(&Handle{site: at, kind: b.kind, id: b.id, file: file, readable: b.readable, writable: b.writable})
	}
	if b.writable && !fs.Resume {
		return nil
	}
	h, errno := fs.Open(rootHandle(), "."+b.path, Flags{Read: b.readable, Write: b.writable})
	if errno == store.OK && (h.id != b.id || b.writable && h.mount.layer != nil) {
		h.Close()
		return nil
	}
	return h
}

// Placeholder returns a handle on nothing, which counts as an open file until it is closed.
func (fs *FS) Placeholder() *Handle { return fs.track(&Handle{kind: store.Device}) }
