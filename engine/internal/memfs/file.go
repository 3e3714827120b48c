package memfs

import (
	"slices"

	"github.com/belljar/belljar/engine/internal/store"
)

const chunkSize = 64 << 10

// contents are a file's bytes in chunks, so that no write has to move a whole file. What lies beyond
// the chunks, or beyond the end of one, reads as zeros.
type contents []chunk

type chunk struct {
	data  []byte
	owned bool // false if others may see data, so that it has to be copied before a write
}

func borrow(data []byte) (c contents) {
	for piece := range slices.Chunk(data, chunkSize) {
		c = append(c, chunk{data: piece})
	}
	return c
}

func (c contents) share() contents {
	for i := range c {
		if c[i].owned { // never true in a frozen clone, which must not be written to at all
			c[i].owned = false
		}
	}
	return slices.Clone(c)
}

type file struct {
	fs   *FS
	node *node
}

// NewFile returns an empty file that is in no tree.
func NewFile() store.File {
	return &file{&FS{frozen: true}, &node{stat: store.Stat{Kind: store.Regular}}}
}

func (fs *FS) open(n *node) *file {
	if !fs.frozen {
		n.opens++
	}
	return &file{fs, n}
}

func (fs *FS) collect(n *node) {
	if n.stat.Links == 0 && n.opens == 0 {
		delete(fs.nodes, n.stat.Inode)
	}
}

func (f *file) Close() {
	if !f.fs.frozen {
		f.node.opens--
		f.fs.collect(f.node)
	}
}

func (f *file) Stat() (store.Stat, store.Errno) { return f.node.stat, store.OK }

func (f *file) ReadAt(p []byte, offset int64) (int, store.Errno) {
	n := f.node
	p = p[:max(0, min(int64(len(p)), n.stat.Size-offset))]
	for rest := p; len(rest) > 0; {
		index, within := int(offset/chunkSize), int(offset%chunkSize)
		part, copied := rest[:min(len(rest), chunkSize-within)], 0
		if index < len(n.contents) && within < len(n.contents[index].data) {
			copied = copy(part, n.contents[index].data[within:])
		}
		clear(part[copied:])
		rest, offset = rest[len(part):], offset+int64(len(part))
	}
	return len(p), store.OK
}

func (f *file) WriteAt(p []byte, offset int64) (int, store.Errno) {
	n := f.node
	for rest := p; len(rest) > 0; {
		index, within := int(offset/chunkSize), int(offset%chunkSize)
		if missing := index + 1 - len(n.contents); missing > 0 {
			n.contents = append(n.contents, make(contents, missing)...)
		}
		c, end := &n.contents[index], min(within+len(rest), chunkSize)
		if !c.owned || end > cap(c.data) {
			room := min(max(end, 2*len(c.data)), chunkSize)
			c.data, c.owned = append(make([]byte, 0, room), c.data...), true
		}
		c.data = c.data[:max(end, len(c.data))]
		copied := copy(c.data[within:], rest)
		rest, offset = rest[copied:], offset+int64(copied)
		n.stat.Size = max(n.stat.Size, offset)
	}
	n.touch()
	return len(p), store.OK
}

func (f *file) Append(p []byte) (int, store.Errno) { return f.WriteAt(p, f.node.stat.Size) }

// Truncate copies what it keeps of anything it cuts, so that the memory really is given back.
func (f *file) Truncate(size int64) store.Errno {
	n := f.node
	if keep := int((size + chunkSize - 1) / chunkSize); keep < len(n.contents) {
		n.contents = append(contents(nil), n.contents[:keep]...)
	}
	if index, within := int(size/chunkSize), int(size%chunkSize); index < len(n.contents) && within < len(n.contents[index].data) {
		n.contents[index] = chunk{slices.Clone(n.contents[index].data[:within]), true}
	}
	n.stat.Size = size
	n.touch()
	return store.OK
}

func (f *file) SetTimes(times store.Times) store.Errno { return f.node.setTimes(times) }

func (*file) Sync(done chan<- store.Errno) { done <- store.OK }
