package engine

import (
	"sync/atomic"

	"github.com/belljar/belljar/engine/internal/linear"
	"github.com/belljar/belljar/engine/internal/vfs"
	"github.com/belljar/belljar/engine/internal/wasi"
)

// Checkpoint is a guest's state at the end of a call, as a layer over its snapshot: the pages that
// differ, the globals, the descriptors and the in-memory files. It never changes, so any number of
// calls can continue from it, even at once, and none sees another.
//
// Files of the host's are no part of it. One that was open for reading is opened again, if the later
// call's policy grants it; one that was open for writing gives EBADF, unless [Call.Resume] is set.
type Checkpoint struct {
	snapshot    *Snapshot
	memory      *linear.Diff
	globals     []uint64
	descriptors wasi.Table
	files       *vfs.State
	closed      atomic.Bool
}

// Size returns about how many bytes the checkpoint holds, some of which others may share.
func (c *Checkpoint) Size() int64 { return c.memory.Held() + c.files.Size() }

// Clone returns the same state, to be closed separately. It copies nothing. It is nil if c is closed.
func (c *Checkpoint) Clone() *Checkpoint {
	if c.closed.Load() || !c.memory.Hold() {
		return nil
	}
	return &Checkpoint{snapshot: c.snapshot, memory: c.memory, globals: c.globals, descriptors: c.descriptors, files: c.files}
}

// Close frees a large checkpoint sooner than the garbage collector would. Calls that have started from
// it go on. It does nothing to a nil one.
func (c *Checkpoint) Close() {
	if c != nil && !c.closed.Swap(true) {
		c.memory.Release()
		c.snapshot.idle.drop(func(i *instance) bool { return i.memory.Obsolete() })
	}
}

func (s *Snapshot) checkpoint(i *instance, files *vfs.FS, system *wasi.System, earlier *Checkpoint) *Checkpoint {
	var shared *linear.Diff
	if earlier != nil {
		shared = earlier.memory
	}
	i.state = i.memory.Diff(shared)
	return &Checkpoint{snapshot: s, memory: i.state, globals: i.globals(), descriptors: system.Save(), files: files.Save()}
}
