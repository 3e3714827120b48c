// Package memfs is the store for files that live in memory.
//
// It sets no limits: the resolver counts what a guest adds. An FS that nobody changes may be read by
// many goroutines at once.
package memfs

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/belljar/belljar/engine/internal/store"
)

// FS is a tree of folders and files.
type FS struct {
	device uint64
	nodes  map[uint64]*node // by inode; a removed file stays while it is open
	last   uint64
	frozen bool
}

type node struct {
	stat     store.Stat
	opens    int
	parent   uint64            // of a folder
	children map[string]uint64 // of a folder
	most     int               // children that the map has held
	target   string            // of a link
	contents contents          // of a file
	given    bool              // put here by the host, and not changed since
	unlisted bool
}

const rootInode = 1

// New returns an empty tree. Trees that one guest can see need different numbers.
func New(number uint8) *FS {
	fs := &FS{device: 0xBE11<<48 | uint64(number), nodes: map[uint64]*node{}}
	fs.newNode(store.Directory)
	return fs
}

func (fs *FS) newNode(kind store.Kind) *node {
	fs.last++
	now := time.Now().UnixNano()
	n := &node{stat: store.Stat{
		ID: store.ID{Device: fs.device, Inode: fs.last}, Kind: kind, Links: 1,
		Accessed: now, Modified: now, Changed: now,
	}}
	if kind == store.Directory {
		n.children = map[string]uint64{}
	}
	fs.nodes[fs.last] = n
	return n
}

// touch notes a change to the contents.
func (n *node) touch() {
	now := time.Now().UnixNano()
	n.stat.Modified, n.stat.Changed = now, now
	n.given, n.unlisted = false, false
}

// Root returns the top folder.
func (fs *FS) Root() store.Dir { return dir{fs, fs.nodes[rootInode]} }

// Entry is something for Put to add.
type Entry struct {
	Kind     store.Kind
	Data     []byte // kept without copying, and never written to
	Unlisted bool   // left out of listings until the guest changes it
}

// Put adds an entry at a clean relative path, with the folders above it. It replaces a file and
// keeps a folder.
func (fs *FS) Put(path string, entry Entry) store.Errno {
	d := dir{fs, fs.nodes[rootInode]}
	for {
		name, rest, more := strings.Cut(path, "/")
		n := d.child(name)
		switch isDir := more || entry.Kind == store.Directory; {
		case n != nil && isDir != (n.stat.Kind == store.Directory):
			return store.EEXIST
		case !isDir:
			if n != nil {
				d.detach(name, n)
			}
			n, _ = d.create(name, entry.Kind)
			n.contents, n.stat.Size = borrow(entry.Data), int64(len(entry.Data))
			n.given, n.unlisted = true, entry.Unlisted
		case n == nil:
			n, _ = d.create(name, store.Directory)
		}
		if !more {
			return store.OK
		}
		d.node, path = n, rest
	}
}

// Freeze promises that the tree will not change again, which lets goroutines share it. It gives every
// file one fixed time, so that what a snapshot has cached about the tree holds in later processes.
func (fs *FS) Freeze() {
	fs.frozen = true
	fixed := time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC).UnixNano()
	for _, n := range fs.nodes {
		n.stat.Accessed, n.stat.Modified, n.stat.Changed = fixed, fixed, fixed
	}
}

// Clone returns an independent copy, in which every file counts as given. The two share contents
// until one of them writes.
func (fs *FS) Clone() *FS {
	clone := &FS{device: fs.device, nodes: make(map[uint64]*node, len(fs.nodes)), last: fs.last}
	for inode, n := range fs.nodes {
		copied := *n
		copied.opens, copied.given = 0, true
		copied.children, copied.contents = maps.Clone(n.children), n.contents.share()
		clone.nodes[inode] = &copied
	}
	return clone
}

// Size returns about how many bytes the tree holds.
func (fs *FS) Size() (size int64) {
	const perNode = 512
	for _, n := range fs.nodes {
		size += perNode + n.stat.Size
	}
	return size
}

// Reopen opens a file by identity, whether or not it still has a name.
func (fs *FS) Reopen(id store.ID) (store.File, bool) {
	n := fs.nodes[id.Inode]
	if n == nil || n.stat.ID != id || n.stat.Kind != store.Regular {
		return nil, false
	}
	return fs.open(n), true
}

// Written calls yield with each regular file under the top-level folder that the guest made or changed,
// in order. It leaves out paths longer than maxPath, which renames can build.
func (fs *FS) Written(folder string, maxPath int, yield func(path string, size int64, file store.File)) {
	var walk func(d dir, prefix string)
	walk = func(d dir, prefix string) {
		for _, name := range slices.Sorted(maps.Keys(d.node.children)) {
			switch n, path := d.child(name), prefix+name; {
			case len(path) > maxPath:
			case n.stat.Kind == store.Directory:
				walk(dir{fs, n}, path+"/")
			case n.stat.Kind == store.Regular && !n.given:
				yield(path, n.stat.Size, &file{fs, n})
			}
		}
	}
	if top := (dir{fs, fs.nodes[rootInode]}).child(folder); top != nil {
		walk(dir{fs, top}, "")
	}
}
