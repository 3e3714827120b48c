//go:build linux || darwin

package hostfs

import (
	"cmp"
	"errors"

	"golang.org/x/sys/unix"

	"github.com/belljar/belljar/engine/internal/store"
)

var errnos = map[unix.Errno]store.Errno{
	unix.EACCES: store.EACCES, unix.EAGAIN: store.EAGAIN, unix.EBADF: store.EBADF, unix.EBUSY: store.EBUSY,
	unix.EDQUOT: store.EDQUOT, unix.EEXIST: store.EEXIST, unix.EFBIG: store.EFBIG, unix.EILSEQ: store.EILSEQ,
	unix.EINVAL: store.EINVAL, unix.EISDIR: store.EISDIR, unix.ELOOP: store.ELOOP, unix.EMFILE: store.EMFILE,
	unix.EMLINK: store.EMLINK, unix.ENAMETOOLONG: store.ENAMETOOLONG, unix.ENFILE: store.ENFILE,
	unix.ENOENT: store.ENOENT, unix.ENOMEM: store.ENOMEM, unix.ENOSPC: store.ENOSPC, unix.ENOTDIR: store.ENOTDIR,
	unix.ENOTEMPTY: store.ENOTEMPTY, unix.ENOTSUP: store.ENOTSUP, unix.EPERM: store.EPERM, unix.EROFS: store.EROFS,
	unix.ETXTBSY: store.ETXTBSY, unix.EXDEV: store.EXDEV,
	unix.ENXIO: store.ENOTCAPABLE, // a FIFO or socket took a file's place
}

// call makes a system call, again if a signal cut it short.
func call(syscall func() error) store.Errno {
	for {
		switch err := syscall(); {
		case err == nil:
			return store.OK
		case !errors.Is(err, unix.EINTR):
			errno, _ := errors.AsType[unix.Errno](err)
			return cmp.Or(errnos[errno], store.EIO)
		}
	}
}

func fstat(fd int) (store.Stat, store.Errno) {
	var st unix.Stat_t
	errno := call(func() error { return unix.Fstat(fd, &st) })
	return convert(&st), errno
}

func convert(st *unix.Stat_t) store.Stat {
	kind := store.Special
	switch st.Mode & unix.S_IFMT {
	case unix.S_IFDIR:
		kind = store.Directory
	case unix.S_IFREG:
		kind = store.Regular
	case unix.S_IFLNK:
		kind = store.Symlink
	}
	return store.Stat{
		ID:   store.ID{Device: uint64(st.Dev), Inode: st.Ino},
		Kind: kind, Links: uint64(st.Nlink), Size: st.Size,
		Accessed: st.Atim.Nano(), Modified: st.Mtim.Nano(), Changed: st.Ctim.Nano(),
		Owner: store.Owner{User: int(st.Uid), Group: int(st.Gid), Mode: uint32(st.Mode) & 0o777},
	}
}
