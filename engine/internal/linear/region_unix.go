//go:build unix

package linear

import (
	"fmt"
	"math"

	"golang.org/x/sys/unix"
)

// The part past 4 GiB lets a back end leave bounds checks to the processor.
const reserved = min(1<<32+32<<20, math.MaxInt/2+1)

// region is address space, of which a growing prefix can be used.
type region struct{ all []byte }

func reserve() (region, error) {
	all, err := unix.Mmap(-1, 0, reserved, unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return region{}, fmt.Errorf("reserving address space for a guest: %w; lift any `ulimit -v`", err)
	}
	return region{all}, nil
}

func (r *region) bytes(size int) []byte { return r.all[:size:size] }

func (r *region) reserved() []byte { return r.all }

func (r *region) commit(from, to int) error {
	if to > len(r.all) {
		return unix.ENOMEM
	}
	return unix.Mprotect(r.all[from:to], unix.PROT_READ|unix.PROT_WRITE)
}

func (r *region) release() { _ = unix.Munmap(r.all) }
