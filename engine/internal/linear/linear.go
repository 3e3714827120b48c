// Package linear holds a guest's memory, and returns it to a snapshot.
//
// Where the system allows, the whole 4 GiB is reserved at once so that memory never moves, and only
// touched pages cost anything. On Linux a snapshot is mapped copy-on-write; elsewhere it is copied.
package linear

import "os"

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
	tail   *tail // lies over the end of base, and the zeros after it
	mapped bool
	spans  []span // reused by suspects

	// Limit is the size beyond which Resize refuses, and Refused notes that it did.
	Limit   int64
	Refused bool
}

// New returns a memory that holds base, or an empty one if that is nil, and that suits from, which may
// be nil too. With copying, base is copied even where it could be mapped.
func New(base *Image, from *Diff, copying bool) (*Memory, error) {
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
	if err == nil && from != nil && from.tail != nil {
		err = m.mapTail(from.tail)
	}
	if err != nil {
		m.Close()
		return nil, err
	}
	return m, nil
}

// Bytes returns the contents, which are valid until the next Resize.
func (m *Memory) Bytes() []byte { return m.region.bytes(m.size) }

// Reserved returns the address space that the memory grows into, or nil if it moves as it grows.
func (m *Memory) Reserved() []byte { return m.region.reserved() }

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

// Close frees the memory. No guest may be running on it.
func (m *Memory) Close() {
	m.region.release()
	m.tail.release(false)
}
