//go:build linux || darwin

package hostfs

import (
	"cmp"
	"io"
	"os"

	"golang.org/x/sys/unix"

	"github.com/belljar/belljar/engine/internal/store"
)

// Replace puts a file in one of this package's folders whole or not at all, by way of the name temp,
// and waits for the disk. With a nil owner, the file is as any new one would be.
func Replace(folder store.Dir, name, temp string, contents io.Reader, owner *store.Owner) store.Errno {
	d, ok := folder.(*dir)
	if !ok {
		return store.EXDEV
	}
	d.Remove(temp, false) // a crash may have left it
	fd, _, errno := d.open(temp, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL, store.Regular)
	if errno != store.OK {
		return errno
	}
	f := os.NewFile(uintptr(fd), temp)
	var err error
	if owner != nil {
		_ = f.Chown(owner.User, owner.Group) // only root can give a file away
		err = f.Chmod(os.FileMode(owner.Mode & 0o777))
	}
	if err == nil {
		_, err = io.Copy(f, contents)
	}
	if errno = call(func() error { return cmp.Or(err, f.Sync(), f.Close()) }); errno == store.OK {
		errno = d.Rename(temp, d, name)
	}
	if errno != store.OK {
		d.Remove(temp, false)
		return errno
	}
	return Settle(d)
}

// Mkdir makes a folder that is open to no more people than owner says, if that is not nil.
func Mkdir(folder store.Dir, name string, owner *store.Owner) store.Errno {
	d, ok := folder.(*dir)
	if !ok || owner == nil {
		return folder.Mkdir(name)
	}
	errno := call(func() error { return unix.Mkdirat(d.fd, name, owner.Mode&0o777|0o700) })
	if errno == store.OK {
		_ = unix.Fchownat(d.fd, name, owner.User, owner.Group, unix.AT_SYMLINK_NOFOLLOW)
	}
	return errno
}

// MayChange says whether this process may add names to a folder, and remove them.
func MayChange(folder store.Dir) store.Errno {
	d, ok := folder.(*dir)
	if !ok {
		return store.EXDEV
	}
	return call(func() error { return unix.Faccessat(d.fd, store.Self, unix.W_OK|unix.X_OK, unix.AT_EACCESS) })
}

// Settle waits until a folder's entries are on disk.
func Settle(folder store.Dir) store.Errno {
	d, ok := folder.(*dir)
	if !ok {
		return store.EXDEV
	}
	fd, _, errno := d.open(store.Self, unix.O_RDONLY|unix.O_DIRECTORY, store.Directory)
	if errno != store.OK {
		return errno
	}
	defer unix.Close(fd)
	_ = unix.Fsync(fd) // some file systems cannot, and have nothing to wait for
	return store.OK
}
