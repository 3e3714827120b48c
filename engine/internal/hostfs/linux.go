//go:build linux

package hostfs

import (
	"unsafe"

	"github.com/belljar/belljar/engine/internal/store"
	"golang.org/x/sys/unix"
)

const (
	// openToSearch needs no permission to list the folder.
	openToSearch = unix.O_PATH
	timeOmit     = unix.UTIME_OMIT
)

// isKernelState reports file systems whose "regular files" are the memory and controls of the kernel
// and of processes. Through /proc/self/mem, a guest could rewrite its host.
func isKernelState(fd int) bool {
	var fs unix.Statfs_t
	if unix.Fstatfs(fd, &fs) != nil {
		return true
	}
	const configfs = 0x62656570
	switch uint32(fs.Type) {
	case unix.PROC_SUPER_MAGIC, unix.SYSFS_MAGIC, unix.DEBUGFS_MAGIC, unix.TRACEFS_MAGIC, unix.SECURITYFS_MAGIC,
		unix.CGROUP_SUPER_MAGIC, unix.CGROUP2_SUPER_MAGIC, unix.BPF_FS_MAGIC, unix.EFIVARFS_MAGIC,
		unix.BINFMTFS_MAGIC, unix.SELINUX_MAGIC, unix.NSFS_MAGIC, configfs:
		return true
	}
	return false
}

// setFileTimes is futimens, which is utimensat with a null path. x/sys has no way to pass one.
func setFileTimes(fd int, accessed, modified int64) error {
	times := [2]unix.Timespec{unix.NsecToTimespec(accessed), unix.NsecToTimespec(modified)}
	if _, _, errno := unix.Syscall6(unix.SYS_UTIMENSAT, uintptr(fd), 0, uintptr(unsafe.Pointer(&times)), 0, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

// OpenAtOnce is Open in one system call, where that can be done.
func OpenAtOnce(path string) (store.Dir, store.ID, bool) {
	fd, err := unix.Openat2(unix.AT_FDCWD, path, &unix.OpenHow{Flags: openToSearch | unix.O_DIRECTORY | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
	if err != nil {
		return nil, store.ID{}, false
	}
	st, errno := fstat(fd)
	if errno != store.OK || isKernelState(fd) {
		_ = unix.Close(fd)
		return nil, store.ID{}, false
	}
	return &dir{fd, st.Device}, st.ID, true
}
