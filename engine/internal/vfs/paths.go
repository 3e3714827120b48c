package vfs

import (
	"cmp"

	"github.com/belljar/belljar/engine/internal/store"
)

// find resolves a path that has to exist.
func (fs *FS) find(op string, base *Handle, name string, follow bool) (*place, store.Errno) {
	p, errno := fs.resolve(op, base, name, follow)
	switch {
	case errno != store.OK:
	case !p.exists:
		errno = store.ENOENT
	case p.slash && p.stat.Kind != store.Directory:
		errno = store.ENOTDIR
	}
	return p, errno
}

// vacancy resolves a path that must not exist yet.
func (fs *FS) vacancy(op string, base *Handle, name string, forFolder bool) (*place, store.Errno) {
	p := &place{fs: fs, op: op, wantsFolder: forFolder}
	errno := p.resolve(base, name, false)
	switch {
	case errno != store.OK:
	case p.exists:
		errno = store.EEXIST
	case p.slash && !forFolder:
		errno = store.ENOENT
	}
	return p, errno
}

// Stat describes what is at a path.
func (fs *FS) Stat(base *Handle, name string, follow bool) (store.Stat, store.Errno) {
	p, errno := fs.find(opStat, base, name, follow || hasSlash(name))
	defer p.close()
	if errno != store.OK {
		return store.Stat{}, errno
	}
	if fs.narrows && p.stat.Kind == store.Directory { // both would tell of entries that are hidden
		p.stat.Links, p.stat.Size = 1, 0
	}
	return p.stat, fs.used(opStat, p.site, store.OK)
}

// SetTimes changes the times of what is at a path.
func (fs *FS) SetTimes(base *Handle, name string, follow bool, times store.Times) store.Errno {
	p, errno := fs.find(opWrite, base, name, follow || hasSlash(name))
	defer p.close()
	if errno == store.OK {
		errno = fs.refuse(opWrite, p.path, fs.mayWrite(p.site))
	}
	if errno != store.OK {
		return errno
	}
	return fs.used(opWrite, p.site, p.dir.SetTimes(p.name, times))
}

// Mkdir makes a folder.
func (fs *FS) Mkdir(base *Handle, name string) store.Errno {
	p, errno := fs.vacancy(opMkdir, base, name, true)
	defer p.close()
	if errno != store.OK {
		return errno
	}
	// A pinned name may become a real folder: the guard still knows what lies beneath it.
	return fs.add(p, fs.mayWrite(p.site), 0, func() store.Errno { return p.dir.Mkdir(p.name) })
}

// add makes a new entry unless there is a reason not to, and charges for it.
func (fs *FS) add(p *place, why refusal, bytes int64, create func() store.Errno) store.Errno {
	if errno := fs.refuse(p.op, p.path, cmp.Or(why, fs.mayAdd(bytes))); errno != store.OK {
		return errno
	}
	errno := create()
	if errno == store.OK {
		st, _ := p.dir.Lookup(p.name) // if it is gone already, the charge stays under the zero ID
		fs.ledger.added(p.account(st.ID), bytes)
	}
	return fs.used(p.op, p.site, errno)
}

func apart(a, b *place) refusal {
	if a.mount == b.mount || a.mount != nil && b.mount != nil && a.mount.origin == scratch && b.mount.origin == scratch {
		return refusal{}
	}
	return otherMount
}

// Remove removes an empty folder if isDir, and otherwise a file or link.
func (fs *FS) Remove(base *Handle, name string, isDir bool) store.Errno {
	p, errno := fs.find(opRemove, base, name, false)
	defer p.close()
	if errno == store.OK {
		errno = fs.refuse(opRemove, p.path, fs.mayRelink(p))
	}
	switch {
	case errno != store.OK:
		return errno
	case !isDir && p.stat.Kind == store.Directory:
		return store.EISDIR
	case p.name == store.Self:
		return store.EINVAL
	}
	if errno = p.dir.Remove(p.name, isDir); errno == store.OK {
		fs.ledger.removed(p.account(p.stat.ID), p.stat)
	}
	return fs.used(opRemove, p.site, errno)
}

// Rename moves an entry within one mount, replacing what is there.
func (fs *FS) Rename(base *Handle, name string, toBase *Handle, toName string) store.Errno {
	from, errno := fs.find(opRename, base, name, false)
	defer from.close()
	if errno != store.OK {
		return errno
	}
	to := &place{fs: fs, op: opRename, wantsFolder: from.isFolder}
	defer to.close()
	if errno = to.resolve(toBase, toName, false); errno == store.OK {
		errno = fs.mayRename(from, to)
	}
	if errno != store.OK || to.exists && to.stat.ID == from.stat.ID && min(from.stat.Links, to.stat.Links) > 1 && from.stat.Kind != store.Directory {
		return errno // two names of one file: POSIX does nothing
	}
	if errno = from.dir.Rename(from.name, to.dir, to.name); errno == store.EXDEV {
		return fs.refuse(opRename, from.path, refusal{errno, builtIn, "this cannot be renamed where it is; copy it instead"})
	} else if errno != store.OK {
		return errno
	}
	if to.exists && to.stat.ID != from.stat.ID {
		fs.ledger.removed(to.account(to.stat.ID), to.stat)
	}
	for h := range fs.handles {
		if within(h.path, from.path) && len(h.path)-len(from.path)+len(to.path) <= MaxPath {
			h.path = to.path + h.path[len(from.path):]
		}
	}
	fs.used(opRemove, from.site, store.OK)
	return fs.used(opWrite, to.site, store.OK)
}

func (fs *FS) mayRename(from, to *place) store.Errno {
	if why := fs.mayRelink(from); why.errno != store.OK {
		return fs.refuse(opRename, from.path, why)
	}
	if why := cmp.Or(fs.mayRelink(to), apart(from, to)); why.errno != store.OK {
		return fs.refuse(opRename, to.path, why)
	}
	switch isDir := from.isFolder; {
	case from.name == store.Self || to.name == store.Self:
		return store.EINVAL
	case to.slash && !isDir:
		return store.ENOTDIR
	case isDir && from.onHost():
		return fs.refuse(opRename, from.path, fs.mayMove(from, to))
	}
	return fs.refuse(opRename, to.path, mayCarry(from, to))
}
