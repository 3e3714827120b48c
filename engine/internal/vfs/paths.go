package vfs

import (
	"cmp"
	"path"
	"strings"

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
	p, errno := fs.resolve(op, base, name, false)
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
	return p.stat, store.OK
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
	return fs.accessed(opWrite, p.site, p.dir.SetTimes(p.name, times))
}

// Readlink returns a link's target, unless that would tell of a host path.
func (fs *FS) Readlink(base *Handle, name string) (string, store.Errno) {
	p, errno := fs.find(opRead, base, name, hasSlash(name))
	defer p.close()
	if errno != store.OK {
		return "", errno
	} else if p.stat.Kind != store.Symlink {
		return "", store.EINVAL
	}
	target, errno := p.dir.Readlink(p.name)
	if errno == store.OK && p.escapes(target) {
		return "", fs.refuse(opRead, p.path, leavesMount)
	}
	return target, errno
}

// escapes reports whether a link at this place would, by its text alone, leave a mount of the host's.
func (p *place) escapes(target string) bool {
	if !p.onHost() {
		return false
	}
	inside := strings.TrimPrefix(strings.TrimPrefix(path.Dir(p.path), p.mount.guest), "/")
	resolved := path.Join(inside, target)
	return path.IsAbs(target) || resolved == ".." || strings.HasPrefix(resolved, "../")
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

// Symlink makes a symbolic link.
func (fs *FS) Symlink(base *Handle, name, target string) store.Errno {
	p, errno := fs.vacancy(opLink, base, name, false)
	defer p.close()
	switch {
	case errno != store.OK:
		return errno
	case len(target) >= MaxPath:
		return store.ENAMETOOLONG
	case target == "":
		return store.ENOENT
	case strings.Contains(target, "\x00"):
		return store.EINVAL
	}
	why := fs.mayLink(p)
	if why.errno == store.OK && p.escapes(target) {
		why = leavesMount
		why.errno = store.EPERM
	}
	return fs.add(p, why, int64(len(target)), func() store.Errno { return p.dir.Symlink(p.name, target) })
}

// add makes a new entry unless there is a reason not to, and charges for it.
func (fs *FS) add(p *place, why refusal, bytes int64, create func() store.Errno) store.Errno {
	if errno := fs.refuse(p.op, p.path, cmp.Or(why, fs.mayAdd(bytes))); errno != store.OK {
		return errno
	}
	errno := create()
	if errno == store.OK {
		st, _ := p.dir.Lookup(p.name) // if it is gone already, the charge stays under the zero ID
		fs.ledger.added(st.ID, bytes)
	}
	return fs.accessed(p.op, p.site, errno)
}

// Link gives a file a second name.
func (fs *FS) Link(base *Handle, name string, follow bool, toBase *Handle, toName string) store.Errno {
	from, errno := fs.find(opLink, base, name, follow)
	defer from.close()
	if errno != store.OK {
		return errno
	}
	to, errno := fs.vacancy(opLink, toBase, toName, false)
	defer to.close()
	if errno != store.OK {
		return errno
	}
	// Whatever can be linked can be written through its new name.
	why := cmp.Or(fs.mayRelink(to), apart(from, to), fs.mayRelink(from), fs.mayLink(to))
	switch {
	case why.errno != store.OK:
	case from.stat.Kind == store.Directory:
		return store.EPERM
	case from.stat.Kind == store.Special:
		why = notAFile
	}
	return fs.add(to, why, 0, func() store.Errno { return from.dir.Link(from.name, to.dir, to.name) })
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
		fs.ledger.removed(p.stat)
	}
	return fs.accessed(opRemove, p.site, errno)
}

// Rename moves an entry within one mount, replacing what is there.
func (fs *FS) Rename(base *Handle, name string, toBase *Handle, toName string) store.Errno {
	from, errno := fs.find(opRename, base, name, false)
	defer from.close()
	if errno != store.OK {
		return errno
	}
	to, errno := fs.resolve(opRename, toBase, toName, false)
	defer to.close()
	if errno == store.OK {
		errno = fs.mayRename(from, to)
	}
	if errno != store.OK || to.exists && to.stat.ID == from.stat.ID && from.stat.Links > 1 && from.stat.Kind != store.Directory {
		return errno // two names of one file: POSIX does nothing
	}
	if errno = from.dir.Rename(from.name, to.dir, to.name); errno != store.OK {
		return errno
	}
	if to.exists && to.stat.ID != from.stat.ID {
		fs.ledger.removed(to.stat)
	}
	for h := range fs.handles {
		if within(h.path, from.path) && len(h.path)-len(from.path)+len(to.path) <= MaxPath {
			h.path = to.path + h.path[len(from.path):]
		}
	}
	fs.accessed(opRemove, from.site, store.OK)
	return fs.accessed(opWrite, to.site, store.OK)
}

func (fs *FS) mayRename(from, to *place) store.Errno {
	if why := fs.mayRelink(from); why.errno != store.OK {
		return fs.refuse(opRename, from.path, why)
	}
	if why := cmp.Or(fs.mayRelink(to), apart(from, to)); why.errno != store.OK {
		return fs.refuse(opRename, to.path, why)
	}
	isDir, budget := from.stat.Kind == store.Directory, maxScan
	switch {
	case from.name == store.Self || to.name == store.Self:
		return store.EINVAL
	case to.slash && !isDir:
		return store.ENOTDIR
	case isDir && from.onHost():
		return fs.refuse(opRename, from.path, fs.mayMove(from.dir, from.name, from.site, &budget, len(from.trail)))
	}
	return store.OK
}
