//go:build darwin

package hostfs

import (
	"github.com/belljar/belljar/engine/internal/store"
	"golang.org/x/sys/unix"
)

const (
	openToSearch = unix.O_RDONLY
	timeOmit     = -2 // UTIME_OMIT
)

// isKernelState reports /dev, whose fd folder shows the host's own open files as regular ones.
func isKernelState(fd int) bool {
	var fs unix.Statfs_t
	return unix.Fstatfs(fd, &fs) != nil || unix.ByteSliceToString(fs.Fstypename[:]) == "devfs"
}

func setFileTimes(fd int, accessed, modified int64) error {
	return unix.Futimes(fd, []unix.Timeval{unix.NsecToTimeval(accessed), unix.NsecToTimeval(modified)})
}

// OpenAtOnce is for Linux alone.
func OpenAtOnce(string) (store.Dir, store.ID, bool) { return nil, store.ID{}, false }
