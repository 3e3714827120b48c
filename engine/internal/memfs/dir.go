package memfs

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/belljar/belljar/engine/internal/store"
)

type dir struct {
	fs   *FS
	node *node
}

func (d dir) child(name string) *node {
	if name == store.Self {
		return d.node
	}
	return d.fs.nodes[d.node.children[name]]
}

func (d dir) Lookup(name string) (store.Stat, store.Errno) {
	n := d.child(name)
	if n == nil {
		return store.Stat{}, store.ENOENT
	}
	return n.stat, store.OK
}

func (d dir) find(name string, kind store.Kind, wrongKind store.Errno) (*node, store.Errno) {
	switch n := d.child(name); {
	case n == nil:
		return nil, store.ENOENT
	case n.stat.Kind != kind:
		return nil, wrongKind
	default:
		return n, store.OK
	}
}

func (d dir) Enter(name string) (store.Dir, store.ID, store.Errno) {
	n, errno := d.find(name, store.Directory, store.ENOTDIR)
	if errno != store.OK {
		return nil, store.ID{}, errno
	}
	return dir{d.fs, n}, n.stat.ID, store.OK
}

func (d dir) Names(yield func(string) bool) store.Errno {
	for _, name := range slices.Sorted(maps.Keys(d.node.children)) {
		if !d.child(name).unlisted && !yield(name) {
			break
		}
	}
	return store.OK
}

func (d dir) Open(name string, mode store.Mode) (store.File, store.Errno) {
	n, errno := d.find(name, store.Regular, store.EISDIR)
	if mode&store.CreateNew != 0 {
		n, errno = d.create(name, store.Regular)
	}
	if errno != store.OK {
		return nil, errno
	}
	return d.fs.open(n), store.OK
}

func (d dir) Readlink(name string) (string, store.Errno) {
	n, errno := d.find(name, store.Symlink, store.EINVAL)
	if errno != store.OK {
		return "", errno
	}
	return n.target, store.OK
}

func (d dir) create(name string, kind store.Kind) (*node, store.Errno) {
	if d.child(name) != nil {
		return nil, store.EEXIST
	}
	n := d.fs.newNode(kind)
	d.attach(name, n)
	return n, store.OK
}

func (d dir) attach(name string, n *node) {
	name = strings.Clone(name) // or it would keep alive the whole path that it was cut from
	d.node.children[name], n.parent = n.stat.Inode, d.node.stat.Inode
	n.given, n.unlisted = false, false
	d.node.touch()
}

func (d dir) detach(name string, n *node) {
	d.forget(name)
	n.stat.Links--
	d.fs.collect(n)
}

// forget removes a name. Go's maps never shrink, so one that has lost half its names is made anew.
func (d dir) forget(name string) {
	n := d.node
	n.most = max(n.most, len(n.children))
	if delete(n.children, name); n.most > 8 && len(n.children) < n.most/2 {
		n.children, n.most = maps.Collect(maps.All(n.children)), 0
	}
	n.touch()
}

func (d dir) Mkdir(name string) store.Errno {
	_, errno := d.create(name, store.Directory)
	return errno
}

func (d dir) Symlink(name, target string) store.Errno {
	n, errno := d.create(name, store.Symlink)
	if errno == store.OK {
		n.target, n.stat.Size = target, int64(len(target))
	}
	return errno
}

// pair finds both ends of a link or a rename.
func (d dir) pair(name string, to store.Dir) (*node, dir, store.Errno) {
	other, ok := to.(dir)
	switch n := d.child(name); {
	case !ok || other.fs != d.fs:
		return nil, other, store.EXDEV
	case n == nil:
		return nil, other, store.ENOENT
	default:
		return n, other, store.OK
	}
}

func (d dir) Link(name string, to store.Dir, toName string) store.Errno {
	n, other, errno := d.pair(name, to)
	switch {
	case errno != store.OK:
		return errno
	case n.stat.Kind == store.Directory:
		return store.EPERM
	case other.child(toName) != nil:
		return store.EEXIST
	}
	n.stat.Links++
	other.attach(toName, n)
	return store.OK
}

func (d dir) Rename(name string, to store.Dir, toName string) store.Errno {
	n, other, errno := d.pair(name, to)
	if errno != store.OK || n == other.child(toName) {
		return errno
	}
	for above := other.node; above != nil; above = d.fs.nodes[above.parent] {
		if above == n {
			return store.EINVAL
		}
	}
	if other.child(toName) != nil {
		if errno := other.Remove(toName, n.stat.Kind == store.Directory); errno != store.OK {
			return errno
		}
	}
	d.forget(name)
	other.attach(toName, n)
	return store.OK
}

func (d dir) Remove(name string, isDir bool) store.Errno {
	switch n := d.child(name); {
	case n == nil:
		return store.ENOENT
	case isDir && n.stat.Kind != store.Directory:
		return store.ENOTDIR
	case !isDir && n.stat.Kind == store.Directory:
		return store.EISDIR
	case len(n.children) > 0:
		return store.ENOTEMPTY
	default:
		d.detach(name, n)
		return store.OK
	}
}

func (d dir) SetTimes(name string, times store.Times) store.Errno {
	n := d.child(name)
	if n == nil {
		return store.ENOENT
	}
	return n.setTimes(times)
}

func (n *node) setTimes(times store.Times) store.Errno {
	if times.Accessed != nil {
		n.stat.Accessed = *times.Accessed
	}
	if times.Modified != nil {
		n.stat.Modified = *times.Modified
	}
	n.stat.Changed = time.Now().UnixNano()
	return store.OK
}

func (dir) Close() {}
