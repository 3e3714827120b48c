package vfs

import (
	"cmp"
	"path"
	"strings"

	"github.com/belljar/belljar/engine/internal/store"
)

// A guest can never follow a link out of a mount, but the host's programs can. So it may not leave
// such a link behind, by making one or by moving one.
var wouldLeave = refusal{store.EPERM, builtIn, "the link would be absolute, or could lead out of its mount"}

// escapes reports whether a link at this site could lead out of a mount of the host's. A ".." after
// a name could, since that name may itself be a link.
func (s site) escapes(target string) bool {
	if !s.onHost() {
		return false
	}
	depth, descended := len(components(s.path))-len(components(s.mount.guest))-1, false
	for _, name := range components(target) {
		switch name {
		case ".":
		case "..":
			if depth--; depth < 0 || descended {
				return true
			}
		default:
			descended = true
		}
	}
	return path.IsAbs(target)
}

// mayCarry says whether what is at from may have a name at to, if it is a link.
func mayCarry(from, to *place) refusal {
	if from.stat.Kind == store.Symlink {
		if target, errno := from.dir.Readlink(from.name); errno != store.OK || to.escapes(target) {
			return wouldLeave
		}
	}
	return refusal{}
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
	if errno == store.OK && p.escapes(path.Clean(target)) {
		return "", fs.refuse(opRead, p.path, leavesMount)
	}
	return target, fs.used(opStat, p.site, errno)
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
		why = wouldLeave
	}
	return fs.add(p, why, int64(len(target)), func() store.Errno { return p.dir.Symlink(p.name, target) })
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
	why := cmp.Or(fs.mayRelink(to), apart(from, to), fs.mayRelink(from), fs.mayLink(to), mayCarry(from, to))
	switch {
	case why.errno != store.OK:
	case from.stat.Kind == store.Directory:
		return store.EPERM
	case from.stat.Kind == store.Special:
		why = notAFile
	}
	return fs.used(opLink, from.site, fs.add(to, why, 0, func() store.Errno { return from.dir.Link(from.name, to.dir, to.name) }))
}
