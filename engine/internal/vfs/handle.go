package vfs

import (
	"math"

	"github.com/belljar/belljar/engine/internal/store"
)

// Handle is an open file, folder or device. A folder is held by its path and identity, not by a
// descriptor of the host's, and is found again for each use.
type Handle struct {
	site
	fs                 *FS
	kind               store.Kind
	id                 store.ID
	file               store.File
	readable, writable bool
	preopened          bool
	listing            []Entry
	listed             int // its share of FS.listed
}

func (fs *FS) track(h *Handle) *Handle {
	h.fs, fs.handles[h] = fs, struct{}{}
	if h.file != nil {
		fs.ledger.update(h.account(h.id), func(u *usage) { u.opens++ })
	}
	return h
}

// Close releases the handle.
func (h *Handle) Close() {
	delete(h.fs.handles, h)
	h.fs.listed -= h.listed
	if h.preopened {
		h.fs.preopened--
	}
	if h.file != nil {
		h.file.Close()
		h.fs.ledger.update(h.account(h.id), func(u *usage) { u.opens-- })
	}
}

// Kind returns what is open.
func (h *Handle) Kind() store.Kind { return h.kind }

// Path returns the resolved guest path.
func (h *Handle) Path() string { return h.path }

// Stat describes an open file or folder.
func (h *Handle) Stat() (store.Stat, store.Errno) {
	if h.file != nil {
		return h.file.Stat()
	}
	return h.fs.Stat(h, store.Self, false)
}

// ReadAt reads from a file, and returns 0 at its end.
func (h *Handle) ReadAt(p []byte, offset int64) (int, store.Errno) {
	switch {
	case h.kind == store.Directory:
		return 0, store.EISDIR
	case !h.readable:
		return 0, store.EBADF
	case offset < 0 || offset > math.MaxInt64-int64(len(p)):
		return 0, store.EINVAL
	}
	return h.file.ReadAt(p, offset)
}

// Append is the offset by which WriteAt means the end of the file.
const Append = math.MinInt64

// WriteAt writes to a file, and returns the offset just after what it wrote.
func (h *Handle) WriteAt(p []byte, offset int64) (n int, end int64, errno store.Errno) {
	if !h.writable {
		return 0, 0, store.EBADF
	}
	if errno := h.stage(math.MaxInt64); errno != store.OK {
		return 0, 0, errno
	}
	st, errno := h.file.Stat()
	appends := offset == Append
	if appends {
		offset = st.Size
	}
	switch {
	case errno != store.OK || len(p) == 0:
		return 0, offset, errno
	case offset < 0 || offset > math.MaxInt64-int64(len(p)):
		return 0, 0, store.EINVAL
	}
	if errno := h.fs.refuse(opWrite, h.path, h.fs.mayGrow(offset+int64(len(p))-st.Size)); errno != store.OK {
		return 0, 0, errno
	}
	if appends {
		n, errno = h.file.Append(p)
	} else {
		n, errno = h.file.WriteAt(p, offset)
	}
	if end = offset + int64(n); n > 0 {
		h.fs.ledger.resized(h.account(h.id), max(0, end-st.Size))
	}
	return n, end, errno
}

// Truncate sets the size of a file.
func (h *Handle) Truncate(size int64) store.Errno {
	switch {
	case h.kind == store.Directory:
		return store.EISDIR
	case size < 0 || !h.writable:
		return store.EINVAL
	}
	return h.resize(size)
}

func (h *Handle) resize(size int64) store.Errno {
	if errno := h.stage(size); errno != store.OK {
		return errno
	}
	st, errno := h.file.Stat()
	if errno == store.OK {
		errno = h.fs.refuse(opWrite, h.path, h.fs.mayGrow(size-st.Size))
	}
	if errno == store.OK {
		errno = h.file.Truncate(size)
	}
	if errno == store.OK {
		h.fs.ledger.resized(h.account(h.id), size-st.Size)
	}
	return errno
}

// SetTimes changes the times of a file or folder. As on POSIX, it need not be open for writing.
func (h *Handle) SetTimes(times store.Times) store.Errno {
	if h.file == nil {
		return h.fs.SetTimes(h, store.Self, false, times)
	}
	if errno := h.fs.refuse(opWrite, h.path, h.fs.mayWrite(h.site)); errno != store.OK {
		return errno
	}
	return h.fs.used(opWrite, h.site, h.file.SetTimes(times))
}

// Sync starts putting what was written through the handle on disk, and answers when that is done.
func (h *Handle) Sync() <-chan store.Errno {
	done := make(chan store.Errno, 1)
	if h.writable {
		h.file.Sync(done)
	} else {
		done <- store.OK
	}
	return done
}
