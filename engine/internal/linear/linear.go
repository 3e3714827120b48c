// Package linear holds a guest's memory, and returns it to a snapshot.
//
// Where the system allows, the whole 4 GiB is reserved at once so that memory never moves, and only
// touched pages cost anything. On Linux a snapshot is mapped copy-on-write; elsewhere it is copied.
package linear

import (
	"bytes"
	"os"
)

// PageSize is WebAssembly's, and a multiple of every supported system's.
const PageSize = 64 << 10

// Image is memory contents that many instances start from. They are the start of File, mapped
// read-only, so the file must never be changed in place.
type Image struct {
	File  *os.File
	Bytes []byte
}

// Memory is one instance's linear memory.
type Memory struct {
	region region
	size   int
	base   *Image
	mapped bool

	// Limit is the size beyond which Resize refuses, and Refused notes that it did.
	Limit   int64
	Refused bool
}

// New returns a memory that holds base, or an empty one if that is nil. With copying, base is copied
// even where it could be mapped.
func New(base *Image, copying bool) (*Memory, error) {
	r, err := reserve()
	if err != nil {
		return nil, err
	}
	m := &Memory{region: r, base: base}
	if base == nil {
		return m, nil
	}
	if m.size, m.mapped = len(base.Bytes), canMap && !copying && len(base.Bytes) > 0; m.mapped {
		err = mapPrivate(m.region.bytes(m.size), base.File)
	} else if err = m.region.commit(0, m.size); err == nil {
		err = m.Reset()
	}
	if err != nil {
		m.Close()
		return nil, err
	}
	return m, nil
}

// Bytes returns the contents, which are valid until the next Resize.
func (m *Memory) Bytes() []byte { return m.region.bytes(m.size) }

// Resize makes the memory at least size bytes long and returns that many, or nil if it may not.
func (m *Memory) Resize(size uint64) []byte {
	if size > uint64(m.size) {
		if size > uint64(m.Limit) || m.region.commit(m.size, int(size)) != nil {
			m.Refused = true
			return nil
		}
		m.size = int(size)
	}
	return m.region.bytes(int(size))
}

// Reset makes a memory that has not grown equal to its base again.
func (m *Memory) Reset() error {
	if m.Refused = false; m.mapped {
		return discard(m.Bytes())
	}
	now := m.Bytes()
	for at := 0; at < len(now); at += diffSize {
		if want := m.base.Bytes[at : at+diffSize]; !bytes.Equal(now[at:at+diffSize], want) {
			copy(now[at:], want)
		}
	}
	return nil
}

// Close frees the memory. No guest may be running on it.
func (m *Memory) Close() { m.region.release() }

const diffSize = 4096

var zeros [diffSize]byte

// Diff is the pages in which a memory differed from its base. It never changes.
type Diff struct {
	Size  int
	pages map[int][]byte // by offset
}

// Diff captures the memory. Pages that are as they were in earlier, which may be nil, are shared.
func (m *Memory) Diff(earlier *Diff) *Diff {
	d, now := &Diff{m.size, map[int][]byte{}}, m.Bytes()
	for at := 0; at < len(now); at += diffSize {
		page, was := now[at:at+diffSize], zeros[:]
		if at < len(m.base.Bytes) {
			was = m.base.Bytes[at : at+diffSize]
		}
		switch {
		case bytes.Equal(page, was):
		case earlier != nil && bytes.Equal(page, earlier.pages[at]):
			d.pages[at] = earlier.pages[at]
		default:
			d.pages[at] = bytes.Clone(page)
		}
	}
	return d
}

// Apply lays d over a memory that equals its base and has been grown to d.Size.
func (m *Memory) Apply(d *Diff) {
	for at, page := range d.pages {
		copy(m.Bytes()[at:], page)
	}
}
