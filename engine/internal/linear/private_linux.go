package linear

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

const canMap = true

// mapPrivate puts a copy-on-write view of the file's start in place of at.
func mapPrivate(at []byte, file *os.File) error {
	_, err := unix.MmapPtr(int(file.Fd()), 0, unsafe.Pointer(&at[0]), uintptr(len(at)),
		unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_FIXED)
	return err
}

// discard drops the private copies, so that the file shows through again.
func discard(at []byte) error { return unix.Madvise(at, unix.MADV_DONTNEED) }

func anonymousFile() (*os.File, error) {
	fd, err := unix.MemfdCreate("belljar", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), "memory"), nil
}

func mapShared(file *os.File, size int) ([]byte, error) {
	return unix.Mmap(int(file.Fd()), 0, size, unix.PROT_READ, unix.MAP_SHARED)
}

func unmap(b []byte) { _ = unix.Munmap(b) }
