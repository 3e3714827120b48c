//go:build linux || darwin

package hostfs

import (
	"strings"

	"golang.org/x/sys/unix"

	"github.com/belljar/belljar/engine/internal/store"
)

type dir struct {
	fd     int
	device uint64
}

// Open opens the folder at an absolute path that holds no links, and calls step with each folder on
// the way. If a link has appeared in the path, it fails.
func Open(path string, step func(name string, id store.ID)) (store.Dir, store.Errno) {
	at, _, errno := (&dir{fd: unix.AT_FDCWD}).Enter("/")
	for name := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '/' }) {
		if errno != store.OK {
			break
		}
		parent := at
		var id store.ID
		if at, id, errno = parent.Enter(name); errno == store.OK {
			step(name, id)
		}
		parent.Close()
	}
	return at, errno
}

// Lookup describes the file at a host path, without following a link at its end.
func Lookup(path string) (store.Stat, store.Errno) {
	return (&dir{fd: unix.AT_FDCWD}).Lookup(path)
}

func (d *dir) Lookup(name string) (store.Stat, store.Errno) {
	var st unix.Stat_t
	errno := call(func() error { return unix.Fstatat(d.fd, name, &st, unix.AT_SYMLINK_NOFOLLOW) })
	return convert(&st), errno
}

// open opens one entry, and makes sure that it got what was expected.
func (d *dir) open(name string, flags int, want store.Kind) (fd int, st store.Stat, errno store.Errno) {
	if errno = call(func() (err error) {
		fd, err = unix.Openat(d.fd, name, flags|unix.O_NOFOLLOW|unix.O_CLOEXEC|unix.O_NONBLOCK|unix.O_NOCTTY, 0o666)
		return err
	}); errno != store.OK {
		return -1, st, errno
	}
	if st, errno = fstat(fd); errno == store.OK && (st.Kind != want || st.Device != d.device && isKernelState(fd)) {
		errno = store.ENOTCAPABLE
	}
	if errno != store.OK {
		_ = unix.Close(fd)
	}
	return fd, st, errno
}

func (d *dir) Enter(name string) (store.Dir, store.ID, store.Errno) {
	fd, st, errno := d.open(name, openToSearch|unix.O_DIRECTORY, store.Directory)
	switch errno {
	case store.OK:
		return &dir{fd, st.Device}, st.ID, errno
	case store.ELOOP:
		errno = store.ENOTDIR
	}
	return nil, st.ID, errno
}

func (d *dir) Open(name string, mode store.Mode) (store.File, store.Errno) {
	flags := unix.O_RDONLY
	switch mode &^ store.CreateNew {
	case store.Read | store.Write:
		flags = unix.O_RDWR
	case store.Write:
		flags = unix.O_WRONLY
	}
	if mode&store.CreateNew != 0 {
		flags |= unix.O_CREAT | unix.O_EXCL
	}
	fd, _, errno := d.open(name, flags, store.Regular)
	if errno != store.OK {
		return nil, errno
	}
	return &file{fd: fd}, errno
}

func (d *dir) Names(yield func(string) bool) store.Errno {
	fd, _, errno := d.open(store.Self, unix.O_RDONLY|unix.O_DIRECTORY, store.Directory)
	if errno != store.OK {
		return errno
	}
	defer unix.Close(fd)
	buf := make([]byte, 16<<10)
	for {
		var n int
		if errno = call(func() (err error) { n, err = unix.ReadDirent(fd, buf); return err }); errno != store.OK || n <= 0 {
			return errno
		}
		_, _, names := unix.ParseDirent(buf[:n], -1, nil)
		for _, name := range names {
			if !yield(name) {
				return store.OK
			}
		}
	}
}

func (d *dir) Readlink(name string) (string, store.Errno) {
	buf, n := make([]byte, 4096), 0
	if errno := call(func() (err error) { n, err = unix.Readlinkat(d.fd, name, buf); return err }); errno != store.OK {
		return "", errno
	}
	return string(buf[:n]), store.OK
}

func (d *dir) Mkdir(name string) store.Errno {
	return call(func() error { return unix.Mkdirat(d.fd, name, 0o777) })
}

func (d *dir) Symlink(name, target string) store.Errno {
	return call(func() error { return unix.Symlinkat(target, d.fd, name) })
}

func (d *dir) Link(name string, to store.Dir, toName string) store.Errno {
	other, ok := to.(*dir)
	if !ok {
		return store.EXDEV
	}
	return call(func() error { return unix.Linkat(d.fd, name, other.fd, toName, 0) })
}

func (d *dir) Rename(name string, to store.Dir, toName string) store.Errno {
	other, ok := to.(*dir)
	if !ok {
		return store.EXDEV
	}
	return call(func() error { return unix.Renameat(d.fd, name, other.fd, toName) })
}

func (d *dir) Remove(name string, isDir bool) store.Errno {
	flags := 0
	if isDir {
		flags = unix.AT_REMOVEDIR
	}
	return call(func() error { return unix.Unlinkat(d.fd, name, flags) })
}

func (d *dir) SetTimes(name string, times store.Times) store.Errno {
	specs := []unix.Timespec{{Nsec: timeOmit}, {Nsec: timeOmit}}
	for i, t := range []*int64{times.Accessed, times.Modified} {
		if t != nil {
			specs[i] = unix.NsecToTimespec(*t)
		}
	}
	return call(func() error { return unix.UtimesNanoAt(d.fd, name, specs, unix.AT_SYMLINK_NOFOLLOW) })
}

func (d *dir) Close() { _ = unix.Close(d.fd) }
