package linear

import (
	"os"
	"runtime"
	"slices"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The PAGEMAP_SCAN call of Linux 6.7 and later.
const (
	pagemapScan = 0xC0606610

	pageIsFile    = 1 << 2
	pageIsPresent = 1 << 3
	pageIsSwapped = 1 << 4
)

type scanRequest struct {
	size, flags, start, end, walkEnd, vector, vectorLength, maxPages uint64
	inverted, all, any, returned                                     uint64
}

type pageRegion struct{ start, end, _ uint64 }

var scanBuffers = sync.Pool{New: func() any { return new([512]pageRegion) }}

// pagemap is nil unless a trial shows that this kernel reports exactly the pages that were written.
var pagemap = sync.OnceValue(func() *os.File {
	page := os.Getpagesize()
	file, err := anonymousFile()
	if err != nil {
		return nil
	}
	defer file.Close()
	if _, err := file.Write(make([]byte, 3*page)); err != nil {
		return nil
	}
	trial, err := unix.Mmap(int(file.Fd()), 0, 3*page, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE)
	if err != nil {
		return nil
	}
	defer unmap(trial)
	trial[page] = trial[0] + 1
	self, err := os.Open("/proc/self/pagemap")
	if err != nil {
		return nil
	}
	if found, ok := scan(self, trial, nil); !ok || !slices.Equal(found, []span{{page, 2 * page}}) {
		_ = self.Close()
		return nil
	}
	return self
})

func scans() bool { return pagemap() != nil }

// written appends the parts of a private mapping that have pages of their own, in memory or in swap.
func written(memory []byte, to []span) ([]span, bool) {
	if !scans() {
		return nil, false
	}
	return scan(pagemap(), memory, to)
}

func scan(pagemap *os.File, memory []byte, to []span) ([]span, bool) {
	regions := scanBuffers.Get().(*[512]pageRegion)
	defer scanBuffers.Put(regions)
	origin := uint64(uintptr(unsafe.Pointer(&memory[0])))
	r := scanRequest{
		size: uint64(unsafe.Sizeof(scanRequest{})), start: origin, end: origin + uint64(len(memory)),
		vector: uint64(uintptr(unsafe.Pointer(regions))), vectorLength: uint64(len(regions)),
		inverted: pageIsFile, all: pageIsFile, any: pageIsPresent | pageIsSwapped,
	}
	for r.start < r.end {
		n, _, errno := unix.Syscall(unix.SYS_IOCTL, pagemap.Fd(), pagemapScan, uintptr(unsafe.Pointer(&r)))
		if errno != 0 || r.walkEnd <= r.start {
			return nil, false
		}
		for _, region := range regions[:n] {
			// Regions are merged in case a walk resumes before the end of the last.
			if from, end := int(region.start-origin), int(region.end-origin); len(to) == 0 || from >= to[len(to)-1].to {
				to = append(to, span{from, end})
			} else {
				to[len(to)-1].to = max(to[len(to)-1].to, end)
			}
		}
		r.start = r.walkEnd
	}
	runtime.KeepAlive(regions)
	return to, true
}
