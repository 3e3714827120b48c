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
