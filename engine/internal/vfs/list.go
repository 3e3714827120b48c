package vfs

import (
	"maps"
	"slices"

	"github.com/belljar/belljar/engine/internal/store"
)

// maxListed bounds the bytes held for all of a guest's open folders together.
const (
	maxListed = 64 << 20
	entryCost = 48
)

// Entry is one name in a folder.
type Entry struct {
	Name  string
	Kind  store.Kind
	Inode uint64
}

// List returns a folder's entries, "." and ".." first. It reads the folder again if fresh is true,
// and otherwise returns the same list, so that positions in it keep their meaning.
func (h *Handle) List(fresh bool) ([]Entry, store.Errno) {
	if h.listing != nil && !fresh {
		return h.listing, store.OK
	}
	fs := h.fs
	fs.listed, h.listing, h.listed = fs.listed-h.listed, nil, 0
	p, errno := fs.resolve(opList, h, store.Self, false)
	defer p.close()
	if errno != store.OK {
		return nil, errno
	}
	entries := []Entry{{".", store.Directory, p.stat.Inode}, {"..", store.Directory, p.trail[max(0, len(p.trail)-2)].id.Inode}}
	var stopped store.Errno
	size := 0
	errno = p.dir.Names(func(name string) bool {
		switch at := p.child(name); {
		case !fs.Alive():
			stopped = store.EINTR
		case fs.listed+size >= maxListed:
			stopped = fs.refuse(opList, p.path, refusal{store.ENOMEM, builtIn, "too many names are being listed at once; close some folders"})
		case at.point == nil:
			st, errno := p.dir.Lookup(name)
			if errno == store.OK && fs.maySee(&at, st).errno == store.OK {
				entries, size = append(entries, Entry{name, st.Kind, st.Inode}), size+entryCost+len(name)
			}
		}
		return stopped == store.OK
	})
	if errno != store.OK || stopped != store.OK {
		return nil, max(errno, stopped)
	}
	if p.point != nil {
		entries = append(entries, h.mountsIn(p)...)
	}
	fs.listed, h.listing, h.listed = fs.listed+size, entries, size
	return entries, fs.used(opList, p.site, store.OK)
}

// mountsIn lists the names that mounts add to a folder.
func (h *Handle) mountsIn(p *place) (entries []Entry) {
	// The guest did not ask for these by name, so a mount that is denied is left out in silence.
	defer func(observer Observer) { h.fs.Observer = observer }(h.fs.Observer)
	h.fs.Observer = new(LastDenial)
	for _, name := range slices.Sorted(maps.Keys(p.point.children)) {
		if st, errno := h.fs.Stat(h, name, false); errno == store.OK {
			entries = append(entries, Entry{name, st.Kind, st.Inode})
		}
	}
	return entries
}
