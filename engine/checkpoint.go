package engine

import (
	"github.com/belljar/belljar/engine/internal/linear"
	"github.com/belljar/belljar/engine/internal/vfs"
	"github.com/belljar/belljar/engine/internal/wasi"
)

// Checkpoint is a guest's state at the end of a call, as a layer over its snapshot: the pages that
// differ, the globals, the descriptors and the in-memory files. It never changes, so any number of
// calls can continue from it, even at once, and none sees another.
//
// Files of the host's are no part of it. One that was open for reading is opened again, if the later
// call's policy grants it; one that was open for writing gives EBADF.
type Checkpoint struct {
	snapshot    *Snapshot
	memory      *linear.Diff
	globals     []uint64
	descriptors wasi.Table
	files       *vfs.State
}

func (s *Snapshot) checkpoint(i *instance, files *vfs.FS, system *wasi.System, earlier *Checkpoint) *Checkpoint {
	var shared *linear.Diff
	if earlier != nil {
		shared = earlier.memory
	}
	return &Checkpoint{s, i.memory.Diff(shared), i.globals(), system.Save(), files.Save()}
}
