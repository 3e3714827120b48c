package wasi

import (
	"encoding/binary"

	"github.com/belljar/belljar/engine/internal/store"
	"github.com/belljar/belljar/engine/internal/vfs"
)

var le = binary.LittleEndian

// Fault is a pointer outside the guest's memory, which WASI makes a trap.
type Fault struct{ function string }

func (f Fault) Error() string { return "out of bounds memory access in " + f.function }

type outOfBounds struct{}

// args are a call's arguments. All access to guest memory goes through bytes.
type args struct {
	values []uint64
	memory []byte
}

func (a args) bytes(pointer, length uint64) []byte {
	if size := uint64(len(a.memory)); pointer > size || length > size-pointer {
		panic(outOfBounds{})
	}
	return a.memory[pointer : pointer+length : pointer+length]
}

// at returns the memory that argument i points to.
func (a args) at(i int, length uint64) []byte { return a.bytes(a.values[i], length) }

// buffer returns the memory that arguments i and i+1 give as a pointer and a length.
func (a args) buffer(i int) []byte { return a.at(i, a.values[i+1]) }

// path copies a path, or just enough of a huge one for the resolver to refuse it.
func (a args) path(i int) string {
	b := a.buffer(i)
	return string(b[:min(len(b), vfs.MaxPath+1)])
}

func (a args) put32(i int, value int) { le.PutUint32(a.at(i, 4), uint32(value)) }

func (a args) put64(i int, value int64) { le.PutUint64(a.at(i, 8), uint64(value)) }

func (a args) putSizes(list []string) store.Errno {
	size := 0
	for _, s := range list {
		size += len(s) + 1
	}
	a.put32(0, len(list))
	a.put32(1, size)
	return store.OK
}

func (a args) putStrings(list []string) store.Errno {
	pointers, next := a.at(0, 4*uint64(len(list))), a.values[1]
	for i, s := range list {
		le.PutUint32(pointers[4*i:], uint32(next))
		b := a.bytes(next, uint64(len(s))+1)
		b[copy(b, s)] = 0
		next += uint64(len(b))
	}
	return store.OK
}

func (a args) putStat(i int, st store.Stat) {
	b := a.at(i, 64)
	for field, value := range [8]uint64{
		st.Device, st.Inode, uint64(st.Kind), st.Links, uint64(st.Size),
		uint64(st.Accessed), uint64(st.Modified), uint64(st.Changed),
	} {
		le.PutUint64(b[8*field:], value)
	}
}
