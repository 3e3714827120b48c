package vfs

import (
	"cmp"

	"github.com/belljar/belljar/engine/internal/guard"
	"github.com/belljar/belljar/engine/internal/store"
)

// The operations, as denials and accesses name them.
const (
	opRead   = "read"
	opWrite  = "write"
	opStat   = "stat"
	opMiss   = "miss"
	opList   = "list"
	opMkdir  = "mkdir"
	opRemove = "remove"
	opRename = "rename"
	opLink   = "link"
)

// Flags say how to open a path.
type Flags struct {
	Read, Write                 bool
	Create, Exclusive, Truncate bool
	Directory, Follow           bool
}

// Preopen returns a handle for "/" or one of Folders, which does not count as an open file.
func (fs *FS) Preopen(path string) *Handle {
	fs.preopened++
	return fs.track(&Handle{site: site{path: path}, kind: store.Directory, preopened: true})
}

// Open opens a path relative to an open folder.
func (fs *FS) Open(base *Handle, name string, flags Flags) (h *Handle, errno store.Errno) {
	// Another process may create the file between the look and the creation.
	for range 4 {
		if h, errno = fs.open(base, name, flags); errno != store.EEXIST || flags.Exclusive {
			break
		}
	}
	return h, errno
}

func (fs *FS) open(base *Handle, name string, flags Flags) (*Handle, store.Errno) {
	op, changes := opRead, flags.Write || flags.Truncate
	if changes || flags.Create {
		op = opWrite
	}
	exclusive := flags.Create && flags.Exclusive
	p, errno := fs.resolve(op, base, name, (flags.Follow || hasSlash(name)) && !exclusive)
	defer p.close()
	switch kind := p.stat.Kind; {
	case errno != store.OK:
		return nil, errno
	case flags.Create && flags.Directory:
		return nil, store.EINVAL
	case !p.exists && !flags.Create:
		return nil, store.ENOENT
	case !p.exists && p.slash:
		return nil, store.EISDIR
	case !p.exists:
		return fs.create(p, flags)
	case exclusive:
		return nil, store.EEXIST
	case kind == store.Symlink:
		return nil, store.ELOOP
	case kind != store.Directory && (flags.Directory || p.slash):
		return nil, store.ENOTDIR
	case kind == store.Directory && (changes || flags.Create):
		return nil, store.EISDIR
	case kind == store.Special:
		return nil, fs.refuse(op, p.path, notAFile)
	case kind == store.Regular:
		return fs.openFile(p, flags)
	}
	if errno := fs.refuse(op, p.path, fs.mayOpen()); errno != store.OK {
		return nil, errno
	}
	return fs.track(&Handle{site: p.site, kind: p.stat.Kind, id: p.stat.ID}), fs.used(opStat, p.site, store.OK)
}

func hasSlash(name string) bool { return name != "" && name[len(name)-1] == '/' }

func (fs *FS) create(p *place, flags Flags) (*Handle, store.Errno) {
	if errno := fs.refuse(p.op, p.path, cmp.Or(fs.mayRelink(p), fs.mayOpen(), fs.mayAdd(0))); errno != store.OK {
		return nil, errno
	}
	h, errno := fs.openEntry(p, flags, store.CreateNew)
	if errno == store.OK {
		fs.ledger.added(h.account(h.id), 0)
	}
	return h, fs.used(opWrite, p.site, errno)
}

func (fs *FS) openFile(p *place, flags Flags) (*Handle, store.Errno) {
	changes := flags.Write || flags.Truncate
	why := fs.mayOpen()
	if changes {
		why = cmp.Or(fs.mayWrite(p.site), why)
	}
	if why.errno != store.OK {
		return nil, fs.refuse(p.op, p.path, why)
	}
	h, errno := fs.openEntry(p, flags, 0)
	if errno != store.OK {
		return nil, errno
	}
	// What was opened need not be what was looked at, so nothing is changed before this check.
	switch {
	case h.guard.Level == guard.Hidden:
		errno = fs.refuse(p.op, p.path, hidden)
	case h.guard.Level == guard.Sealed && changes:
		errno = fs.refuse(p.op, p.path, sealed)
	case flags.Truncate:
		errno = h.resize(0)
	}
	if errno != store.OK {
		h.Close()
		return nil, errno
	}
	if flags.Read {
		fs.used(opRead, p.site, store.OK)
	}
	if changes {
		fs.used(opWrite, p.site, store.OK)
	}
	return h, store.OK
}

func (fs *FS) openEntry(p *place, flags Flags, mode store.Mode) (*Handle, store.Errno) {
	if flags.Read {
		mode |= store.Read
	}
	if flags.Write || flags.Truncate {
		mode |= store.Write
	}
	file, errno := p.dir.Open(p.name, mode)
	if errno == store.ENOTCAPABLE {
		errno = fs.refuse(p.op, p.path, notAFile)
	}
	if errno != store.OK {
		return nil, errno
	}
	st, errno := file.Stat()
	if errno == store.OK {
		errno = fs.refuse(p.op, p.path, fs.mayAlias(p.site, st))
	}
	if errno != store.OK {
		file.Close()
		return nil, errno
	}
	h := &Handle{site: p.site, kind: store.Regular, id: st.ID, file: file, readable: flags.Read, writable: flags.Write}
	h.guard = h.guard.Identify(st.ID)
	return fs.track(h), store.OK
}
