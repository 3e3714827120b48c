package vfs

import (
	"maps"
	"slices"

	"github.com/belljar/belljar/engine/internal/guard"
	"github.com/belljar/belljar/engine/internal/store"
)

// maxListed bounds the names held for all of a guest's open folders together.
const maxListed = 1 << 20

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
	fs.listed, h.listing = fs.listed-len(h.listing), nil
	p, errno := fs.resolve(opList, h, store.Self, false)
	defer p.close()
	if errno != store.OK {
		return nil, errno
	}
	entries := []Entry{{".", store.Directory, p.stat.Inode}, {"..", store.Directory, p.trail[max(0, len(p.trail)-2)].id.Inode}}
	var stopped store.Errno
	errno = p.dir.Names(func(name string) bool {
		switch at := p.child(name); {
		case !fs.Alive():
			stopped = store.EINTR
		case fs.listed+len(entries) >= maxListed:
			stopped = fs.refuse(opList, p.path, refusal{store.ENOMEM, builtIn, "too many names are being listed at once; close some folders"})
		case at.point == nil && fs.mayRead(at).errno == store.OK:
			if st, errno := p.dir.Lookup(name); errno == store.OK && at.guard.Identify(st.ID).Level != guard.Hidden {
				entries = append(entries, Entry{name, st.Kind, st.Inode})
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
	fs.listed, h.listing = fs.listed+len(entries), entries
	return entries, fs.accessed(opList, p.site, store.OK)
}

// mountsIn lists the names that mounts add to a folder.
func (h *Handle) mountsIn(p *place) (entries []Entry) {
	for _, name := range slices.Sorted(maps.Keys(p.point.children)) {
		if at := p.child(name); at.isMountRoot() && h.fs.mayRead(at).errno != store.OK {
			continue
		}
		if st, errno := h.fs.Stat(h, name, false); errno == store.OK {
			entries = append(entries, Entry{name, st.Kind, st.Inode})
		}
	}
	return entries
}
