package linear

import "bytes"

// Diff is a memory's contents, as the pages that differ from its base. It never changes.
type Diff struct {
	Size  int
	pages map[int][]byte // by offset
	tail  *tail
	// carried is the bytes past the base that this and earlier diffs have held as pages, since the tail was made.
	carried int
}

// leastTail is how much must lie past the base, as pages, to be worth a file of its own.
const leastTail = 2 << 20

// Diff captures the memory. Pages that are as they were in earlier, which may be nil, are shared.
//
// Every call copies a diff's pages in and out, so once that has cost about as much as copying all
// that lies past the base, they are moved to a tail, which is mapped and costs nothing until touched.
func (m *Memory) Diff(earlier *Diff) *Diff {
	if earlier == nil {
		earlier = &Diff{}
	}
	d, past := &Diff{Size: m.size, pages: make(map[int][]byte, len(earlier.pages))}, 0
	spans, _ := m.suspects()
	var changed []int
	for at := range m.changed(spans) {
		if changed = append(changed, at); at >= len(m.base.Bytes) {
			past += pageSize
		}
	}
	d.carried = earlier.carried + past
	if m.mapped && past >= leastTail && 2*d.carried >= m.size-len(m.base.Bytes) {
		// It overlaps the base's end, where a heap has its first blocks, by up to a quarter of its size.
		// So a later tail never starts after an earlier one.
		d.tail = newTail(m.Bytes(), max(len(m.base.Bytes)-(m.size-len(m.base.Bytes))/4&^(PageSize-1), 0))
	}
	moved := d.tail != nil
	if moved {
		d.carried = 0
	} else if m.tail.hold(true) {
		d.tail = m.tail
	}
	for _, at := range changed {
		switch page := m.Bytes()[at : at+pageSize]; {
		case moved && at >= d.tail.start:
		case bytes.Equal(page, earlier.pages[at]):
			d.pages[at] = earlier.pages[at]
		default:
			d.pages[at] = bytes.Clone(page)
		}
	}
	return d
}

// Held returns the bytes that the diff holds, shared or not.
func (d *Diff) Held() int64 {
	held := int64(len(d.pages)) * pageSize
	if d.tail != nil {
		held += int64(len(d.tail.Bytes))
	}
	return held
}

// Hold adds an owner, and is false if the last has released the diff. Diff returns one with one owner.
func (d *Diff) Hold() bool { return d.tail == nil || d.tail.hold(true) }

// Release removes an owner.
func (d *Diff) Release() { d.tail.release(true) }

// Suits reports whether d can be applied once the memory has been grown to its size. Nil stands for the base.
func (m *Memory) Suits(d *Diff) bool {
	if d == nil {
		return m.size == len(m.base.Bytes)
	}
	return m.tail == d.tail && m.size <= d.Size
}

// Obsolete is true once no diff is left that the memory could suit.
func (m *Memory) Obsolete() bool { return m.tail.unwanted() }

// Apply lays d over a memory that suits it, has been reset, and has been grown to d.Size.
func (m *Memory) Apply(d *Diff) {
	for at, page := range d.pages {
		copy(m.Bytes()[at:], page)
	}
}
