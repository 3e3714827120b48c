package vfs

import (
	"cmp"
	"io"

	"github.com/belljar/belljar/engine/internal/hostfs"
	"github.com/belljar/belljar/engine/internal/memfs"
	"github.com/belljar/belljar/engine/internal/overlay"
	"github.com/belljar/belljar/engine/internal/store"
	"github.com/belljar/belljar/policy"
)

// This file has what the host itself asks of the resolver, by absolute guest path and under the same
// rules as a guest.

// LastDenial is an Observer that remembers one refusal.
type LastDenial struct{ Path, Rule, Reason string }

// Denied replaces what is remembered.
func (l *LastDenial) Denied(_, path, rule, reason string) { *l = LastDenial{path, rule, reason} }

// Used does nothing.
func (*LastDenial) Used(policy.Use) {}

// Explain says why an operation gave errno, and forgets the refusal.
func (l *LastDenial) Explain(errno store.Errno) string {
	defer l.Denied("", "", "", "")
	return cmp.Or(l.Reason, errno.String())
}

func rootHandle() *Handle { return &Handle{site: site{path: "/"}, kind: store.Directory} }

// imaginary stands in for a folder that a path passes through, and that is not there yet.
var imaginary = func() store.Dir {
	empty := memfs.New(imaginaryNumber)
	empty.Freeze()
	return empty.Root()
}()

// Try says whether a guest could read or write a path, making the folders on the way if need be.
// It changes nothing. It returns the path after links, with a slash at the end of a folder's.
func (fs *FS) Try(want policy.Access, path string) (resolved string, errno store.Errno) {
	p := &place{fs: fs, op: opRead, imagines: true}
	if want != policy.Read {
		p.op = opWrite
	}
	defer p.close()
	errno = p.resolve(rootHandle(), "."+path, true)
	var why refusal
	switch {
	case errno != store.OK:
		return "", errno
	case p.exists && p.stat.Kind == store.Special:
		why = notAFile
	case want == policy.Read && p.mount == nil:
		why = fs.outside(want, store.EACCES)
	case want == policy.Read:
	case p.exists:
		why = fs.mayWrite(p.site)
	default:
		why = fs.mayRelink(p)
	}
	return p.question(), fs.refuse(p.op, p.path, why)
}

// Target is a path that the host may change on a guest's behalf.
type Target struct{ *place }

// Reach resolves a path that has no link in it, and checks that it may be changed. With relink, it
// must also be free to be made, removed or replaced. A missing folder on the way is no error.
func (fs *FS) Reach(path string, isFolder, relink bool) (Target, store.Errno) {
	p := &place{fs: fs, op: opWrite, imagines: true, wantsFolder: isFolder}
	errno := p.resolve(rootHandle(), "."+path, false)
	switch {
	case errno != store.OK:
	case p.path != path || p.links > 0:
		errno = fs.refuse(p.op, path, refusal{store.ELOOP, builtIn, "a folder on the way to it has become a link"})
	case relink:
		errno = fs.refuse(p.op, path, fs.mayRelink(p))
	default:
		errno = fs.refuse(p.op, path, fs.mayWrite(p.site))
	}
	return Target{p}, errno
}

// Close must follow every Reach, even one that failed.
func (t Target) Close() { t.close() }

// Mount returns the guest path of the target's mount.
func (t Target) Mount() string { return t.mount.guest }

// HasParent reports whether the folder that holds the target is there.
func (t Target) HasParent() bool { return t.dir != imaginary }

// Examine describes what is at the target now.
func (t Target) Examine() (overlay.Before, store.Errno) {
	if !t.exists {
		return overlay.Before{}, store.OK
	}
	return overlay.Examine(t.dir, t.name, func(int64) bool { return false }, t.fs.Alive)
}

// Names calls yield with every name in a target that is a folder, those hidden from guests included.
func (t Target) Names(yield func(string) bool) store.Errno {
	folder, _, errno := t.dir.Enter(t.name)
	if errno != store.OK {
		return errno
	}
	defer folder.Close()
	return folder.Names(yield)
}

func (t Target) settled(change func() store.Errno) store.Errno {
	if !t.HasParent() {
		return store.ENOENT
	}
	if errno := change(); errno != store.OK {
		return errno
	}
	return hostfs.Settle(t.dir)
}

// Remove removes a file, a link or an empty folder.
func (t Target) Remove() store.Errno {
	return t.settled(func() store.Errno { return t.dir.Remove(t.name, t.stat.Kind == store.Directory) })
}

// MayChange says whether the host's own permissions let the target be made, replaced or removed.
func (t Target) MayChange() store.Errno {
	if !t.HasParent() {
		return store.OK
	}
	return hostfs.MayChange(t.dir)
}

// Mkdir is hostfs.Mkdir.
func (t Target) Mkdir(owner *store.Owner) store.Errno {
	return t.settled(func() store.Errno { return hostfs.Mkdir(t.dir, t.name, owner) })
}

// Replace is hostfs.Replace.
func (t Target) Replace(temp string, contents io.Reader, owner *store.Owner) store.Errno {
	return t.settled(func() store.Errno { return hostfs.Replace(t.dir, t.name, temp, contents, owner) })
}

// Owner returns whose the target is.
func (t Target) Owner() *store.Owner { return &t.stat.Owner }
