package overlay

import (
	"maps"
	"math"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/belljar/belljar/engine/internal/store"
)

type dir struct {
	layer *Layer
	path  string
	lower store.Dir // nil if the host has no folder here
}

func (d *dir) join(name string) string { return path.Join(d.path, name) }

func (d *dir) record(name string) *record {
	if name == store.Self && d.path == "" {
		return nil
	}
	return d.layer.record(d.join(name))
}

func (d *dir) Lookup(name string) (st store.Stat, errno store.Errno) {
	switch r := d.record(name); {
	case r != nil && r.now != nil:
		st = r.now.describe()
	case r != nil || d.lower == nil:
		return st, store.ENOENT
	default:
		st, errno = d.lower.Lookup(name)
	}
	if st.Kind == store.Directory { // Python's import caches go by this
		st.Modified = max(st.Modified, d.layer.changed)
	}
	return st, errno
}

func (d *dir) Enter(name string) (store.Dir, store.ID, store.Errno) {
	inner, r := &dir{layer: d.layer, path: d.join(name)}, d.record(name)
	id, errno := store.ID{}, store.ENOENT
	switch {
	case r != nil && r.now == nil:
		return nil, id, store.ENOENT
	case r != nil && r.now.stat.Kind != store.Directory:
		return nil, id, store.ENOTDIR
	case d.lower != nil:
		inner.lower, id, errno = d.lower.Enter(name)
	}
	if r != nil {
		return inner, r.now.stat.ID, store.OK
	} else if errno != store.OK {
		return nil, id, errno
	}
	return inner, id, store.OK
}

func (d *dir) Names(yield func(string) bool) store.Errno {
	records := d.layer.records[d.path]
	for _, name := range slices.Sorted(maps.Keys(records)) {
		if records[name].now != nil && !yield(name) {
			return store.OK
		}
	}
	if d.lower == nil {
		return store.OK
	}
	return d.lower.Names(func(name string) bool { return records[name] != nil || yield(name) })
}

func (d *dir) Open(name string, mode store.Mode) (store.File, store.Errno) {
	l, full := d.layer, d.join(name)
	if mode&store.CreateNew != 0 {
		if errno := d.create(name, store.Regular); errno != store.OK {
			return nil, errno
		}
	}
	f := &file{layer: l, path: full, node: l.reading[full]}
	switch r := d.record(name); {
	case r != nil && r.now == nil, r == nil && d.lower == nil:
		return nil, store.ENOENT
	case r != nil:
		f.node = r.now
	}
	if f.node == nil || f.node.data == nil {
		if errno := f.openLower(d.lower, name); errno != store.OK {
			return nil, errno
		}
	}
	f.node.opens++
	return f, store.OK
}

func (d *dir) Readlink(name string) (string, store.Errno) {
	switch r := d.record(name); {
	case r != nil && r.now != nil && r.now.stat.Kind != store.Symlink:
		return "", store.EINVAL
	case r != nil && r.now == nil, d.lower == nil:
		return "", store.ENOENT
	}
	return d.lower.Readlink(name)
}

func (d *dir) create(name string, kind store.Kind) store.Errno {
	r, errno := d.layer.touch(d.join(name))
	if errno != store.OK {
		return errno
	} else if r.now != nil {
		return store.EEXIST
	}
	d.layer.change(d.join(name), r, d.layer.newNode(kind))
	return store.OK
}

// change is set for what the guest can see.
func (l *Layer) change(name string, r *record, now *node) {
	l.set(name, r, now)
	l.changed = time.Now().UnixNano()
}

func (d *dir) Mkdir(name string) store.Errno { return d.create(name, store.Directory) }

func (*dir) Symlink(string, string) store.Errno { return store.EPERM }

func (*dir) Link(string, store.Dir, string) store.Errno { return store.EPERM }

// removable returns the record of an entry that can be removed.
func (d *dir) removable(name string, isDir bool) (*record, store.Errno) {
	st, errno := d.Lookup(name)
	switch {
	case errno != store.OK:
		return nil, errno
	case isDir && st.Kind != store.Directory:
		return nil, store.ENOTDIR
	case !isDir && st.Kind == store.Directory:
		return nil, store.EISDIR
	case isDir:
		inner, _, errno := d.Enter(name)
		if errno != store.OK {
			return nil, errno
		}
		defer inner.Close()
		empty := true
		if errno := inner.Names(func(string) bool { empty = false; return false }); errno != store.OK {
			return nil, errno
		} else if !empty {
			return nil, store.ENOTEMPTY
		}
	}
	return d.layer.touch(d.join(name))
}

func (d *dir) Remove(name string, isDir bool) store.Errno {
	r, errno := d.removable(name, isDir)
	if errno != store.OK {
		return errno
	} else if r.now != nil {
		r.now.gone = true
	}
	d.layer.change(d.join(name), r, nil)
	return store.OK
}

// move is one path's part in a rename.
type move struct {
	from, to       string
	source, target *record
}

// Rename prepares every path first, in ways that the guest cannot see, and then cannot fail.
func (d *dir) Rename(name string, to store.Dir, toName string) store.Errno {
	other, ok := to.(*dir)
	if !ok || other.layer != d.layer {
		return store.EXDEV
	}
	st, errno := d.Lookup(name)
	from, target := d.join(name), other.join(toName)
	switch {
	case errno != store.OK || from == target:
		return errno
	case strings.HasPrefix(target, from+"/"):
		return store.EINVAL
	}
	if _, errno := other.removable(toName, st.Kind == store.Directory); errno != store.OK && errno != store.ENOENT {
		return errno
	}
	var moves []move
	if errno := d.prepare(name, target, &moves); errno != store.OK {
		return errno
	}
	for _, m := range moves {
		if m.target.now != nil {
			m.target.now.gone = true
		}
		moved := m.source.now
		d.layer.change(m.from, m.source, nil)
		d.layer.change(m.to, m.target, moved)
	}
	return store.OK
}

// maxPath is the longest path that a rename may make, as the resolver would find no longer one.
const maxPath = 4096

func (d *dir) prepare(name, to string, moves *[]move) store.Errno {
	l, m := d.layer, move{from: d.join(name), to: to}
	st, errno := d.Lookup(name)
	switch {
	case !l.host.Alive():
		return store.EINTR
	case len(to) > maxPath:
		return store.ENAMETOOLONG
	case errno == store.OK && st.Kind != store.Regular && st.Kind != store.Directory:
		return store.EXDEV // a link cannot be staged; programs take this to mean that they should copy
	}
	if m.source, errno = l.touch(m.from); errno == store.OK {
		m.target, errno = l.touch(to)
	}
	if errno != store.OK {
		return errno
	} else if m.source.now == nil {
		return store.ENOENT
	}
	if *moves = append(*moves, m); st.Kind == store.Regular {
		f, errno := d.Open(name, store.Read)
		if errno != store.OK {
			return errno
		}
		defer f.Close()
		return f.(*file).Stage(math.MaxInt64)
	}

	inner, _, errno := d.Enter(name)
	if errno != store.OK {
		return errno
	}
	defer inner.Close()
	var names []string
	errno = inner.Names(func(name string) bool { names = append(names, name); return true })
	for _, name := range names {
		if errno == store.OK {
			errno = inner.(*dir).prepare(name, to+"/"+name, moves)
		}
	}
	return errno
}

// SetTimes changes only what the guest has written. Times are not staged.
func (d *dir) SetTimes(name string, times store.Times) store.Errno {
	if r := d.record(name); r != nil && r.now != nil && r.now.data != nil {
		return r.now.data.SetTimes(times)
	}
	_, errno := d.Lookup(name)
	return errno
}

func (d *dir) Close() {
	if d.lower != nil {
		d.lower.Close()
	}
}
