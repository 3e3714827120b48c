//go:build linux || darwin

package hostfs

import (
	"cmp"

	"golang.org/x/sys/unix"

	"github.com/belljar/belljar/engine/internal/store"
)

type file struct {
	fd        int
	appending bool
}

func (f *file) Stat() (store.Stat, store.Errno) { return fstat(f.fd) }

func (f *file) ReadAt(p []byte, offset int64) (n int, errno store.Errno) {
	errno = call(func() (err error) { n, err = unix.Pread(f.fd, p, offset); return err })
	return max(n, 0), errno
}

func (f *file) WriteAt(p []byte, offset int64) (n int, errno store.Errno) {
	if errno = f.setAppending(false); errno == store.OK {
		errno = call(func() (err error) { n, err = unix.Pwrite(f.fd, p, offset); return err })
	}
	return max(n, 0), errno
}

func (f *file) Append(p []byte) (n int, errno store.Errno) {
	if errno = f.setAppending(true); errno == store.OK {
		errno = call(func() (err error) { n, err = unix.Write(f.fd, p); return err })
	}
	return max(n, 0), errno
}

func (f *file) setAppending(on bool) store.Errno {
	if f.appending == on {
		return store.OK
	}
	flags := unix.O_NONBLOCK
	if on {
		flags |= unix.O_APPEND
	}
	errno := call(func() error { _, err := unix.FcntlInt(uintptr(f.fd), unix.F_SETFL, flags); return err })
	if errno == store.OK {
		f.appending = on
	}
	return errno
}

func (f *file) Truncate(size int64) store.Errno {
	return call(func() error { return unix.Ftruncate(f.fd, size) })
}

func (f *file) SetTimes(times store.Times) store.Errno {
	st, errno := f.Stat()
	if errno != store.OK {
		return errno
	}
	return call(func() error {
		return setFileTimes(f.fd, *cmp.Or(times.Accessed, &st.Accessed), *cmp.Or(times.Modified, &st.Modified))
	})
}

func (f *file) Sync(done chan<- store.Errno) {
	var own int
	if errno := call(func() (err error) { own, err = unix.FcntlInt(uintptr(f.fd), unix.F_DUPFD_CLOEXEC, 0); return err }); errno != store.OK {
		done <- errno
		return
	}
	go func() {
		errno := call(func() error { return unix.Fsync(own) })
		_ = unix.Close(own)
		done <- errno
	}()
}

func (f *file) Close() { _ = unix.Close(f.fd) }
