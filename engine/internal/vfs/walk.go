package vfs

import (
	"path"
	"strings"

	"github.com/belljar/belljar/engine/internal/guard"
	"github.com/belljar/belljar/engine/internal/memfs"
	"github.com/belljar/belljar/engine/internal/store"
)

// MaxPath is the longest path, before or after links are followed.
const MaxPath = 4096

const (
	maxName  = 255
	maxDepth = 256 // each level holds a descriptor of the host's during a walk
	maxLinks = 40
)

// site is a position in the guest's tree, and what governs it.
type site struct {
	path     string
	mount    *mount // nil outside every mount
	point    *point // nil unless this is a mount's own path, or is above one
	guard    guard.Cursor
	isFolder bool
}

// question is the path as the policy is asked about it.
func (s site) question() string {
	if s.isFolder && s.path != "/" {
		return s.path + "/"
	}
	return s.path
}

func (s site) child(name string) site {
	child := site{path: join(s.path, name), mount: s.mount, guard: s.guard.Step(name)}
	if s.point != nil {
		child.point = s.point.children[name]
	}
	if child.point != nil && child.point.mount != nil {
		m := child.point.mount
		if child.mount, child.guard = m, m.guard(); m.file != "" {
			child.guard = child.guard.Step(m.file)
		}
	}
	return child
}

func (s site) isMountRoot() bool { return s.point != nil && s.point.mount != nil }

func (s site) onHost() bool { return s.mount != nil && s.mount.origin == onHost }

// folder is one open folder on a walk's trail.
type folder struct {
	site
	dir   store.Dir
	id    store.ID
	owned bool // by the walk, which closes it
}

// nothing stands in for the folders that exist only to hold mounts.
var nothing = func() store.Dir {
	empty := memfs.New(virtualNumber)
	empty.Freeze()
	return empty.Root()
}()

func virtual(at site) folder {
	st, _ := nothing.Lookup(store.Self)
	return folder{site: site{path: at.path, point: at.point, isFolder: true}, dir: nothing, id: store.ID{Device: st.Device, Inode: at.point.number + 1}}
}

// step is a component that has yet to be walked.
type step struct {
	name  string
	floor int    // how much of the trail ".." must leave
	link  string // the guest path of the link that it came from, if any
}

// place is where a path led: the entry called name in dir, which may not exist.
type place struct {
	site
	dir    store.Dir
	name   string // store.Self for a folder that has no name in dir, as with "." or a mount's root
	stat   store.Stat
	exists bool
	slash  bool // the path ended in one, so it must name a folder

	fs      *FS
	op      string
	trail   []folder
	pending []step
	links   int
	sealed  bool // the path ended in a sealed link, so what that leads to is sealed too

	wantsFolder bool // what is to be put here is one
	imagines    bool // a missing folder on the way is taken for an empty one
}

// resolve walks a path from an open folder. With follow, a link at its end is followed too.
// The place must be closed, even after an error.
func (fs *FS) resolve(op string, base *Handle, name string, follow bool) (*place, store.Errno) {
	p := &place{fs: fs, op: op}
	return p, p.resolve(base, name, follow)
}

func (p *place) resolve(base *Handle, name string, follow bool) store.Errno {
	fs := p.fs
	p.trail = make([]folder, 1, 8)
	p.trail[0] = virtual(site{path: "/", point: &fs.root})
	if m := fs.root.mount; m != nil {
		p.trail[0] = folder{site: site{"/", m, &fs.root, m.guard(), true}, dir: m.root, id: m.id}
	}
	switch {
	case base.kind != store.Directory:
		return store.ENOTDIR
	case len(name) > MaxPath:
		return store.ENAMETOOLONG
	case strings.Contains(name, "\x00"):
		return store.EINVAL
	case name == "":
		return store.ENOENT
	case name[0] == '/':
		return fs.refuse(p.op, name, refusal{store.ENOTCAPABLE, "", "a path must be relative to the folder it is looked up in"})
	}
	if errno := p.rewalk(base); errno != store.OK {
		return errno
	}
	p.push(name, len(p.trail), "")
	p.slash = strings.HasSuffix(name, "/")
	return p.walk(follow)
}

// rewalk finds an open folder again from the root. A folder that another process has moved out of
// its mount is thereby gone, and does not take the guest along.
func (p *place) rewalk(base *Handle) store.Errno {
	for _, name := range components(base.path) {
		if errno := p.enter(name); errno != store.OK {
			return store.ENOENT
		}
	}
	if base.id != (store.ID{}) && p.top().id != base.id {
		return store.ENOENT
	}
	return store.OK
}

func (p *place) top() *folder { return &p.trail[len(p.trail)-1] }

func (p *place) push(name string, floor int, link string) {
	names := components(name)
	for i := len(names) - 1; i >= 0; i-- {
		p.pending = append(p.pending, step{names[i], floor, link})
	}
}

func (p *place) popTo(depth int) {
	for ; len(p.trail) > depth; p.trail = p.trail[:len(p.trail)-1] {
		if p.top().owned {
			p.top().dir.Close()
		}
	}
}

func (p *place) close() { p.popTo(0) }

// refuse reports a refusal on the way, with the rest of the path that was asked for.
func (p *place) refuse(at string, why refusal) store.Errno {
	if why.errno == store.OK {
		return store.OK
	}
	asked := []byte(at)
	for i := len(p.pending) - 1; i >= 0 && len(asked) < MaxPath; i-- {
		asked = append(append(asked, '/'), p.pending[i].name...)
	}
	return p.fs.refuse(p.op, string(asked), why)
}

func (p *place) walk(follow bool) store.Errno {
	for steps := 1; len(p.pending) > 0; steps++ {
		if steps%64 == 0 && !p.fs.Alive() {
			return store.EINTR
		}
		next := p.pending[len(p.pending)-1]
		p.pending = p.pending[:len(p.pending)-1]
		last := len(p.pending) == 0

		var errno store.Errno
		switch {
		case next.name == ".":
		case next.name == "..":
			errno = p.up(next)
		case len(next.name) > maxName || len(p.top().path)+len(next.name) >= MaxPath:
			errno = store.ENAMETOOLONG
		case last:
			if errno = p.look(next.name); errno != store.OK || !follow || p.stat.Kind != store.Symlink {
				return errno
			}
			p.sealed = p.guard.Level == guard.Sealed
			errno = p.follow()
		default:
			errno = p.enter(next.name)
			if inMount := p.top().mount != nil; errno == store.ENOTDIR || errno == store.ENOENT && inMount {
				errno = p.pass(next.name)
			}
		}
		if errno != store.OK {
			return errno
		}
	}
	return p.settle()
}

// settle makes the folder at the top of the trail the place itself.
func (p *place) settle() (errno store.Errno) {
	top := p.top()
	if why := p.fs.mayRead(top.site); why.errno != store.OK {
		return p.refuse(top.path, why)
	}
	p.site, p.dir, p.name, p.exists = top.site, top.dir, store.Self, true
	if p.stat, errno = top.dir.Lookup(store.Self); top.mount == nil {
		p.stat.ID = top.id
	}
	return errno
}

func (p *place) up(s step) store.Errno {
	switch {
	case len(p.trail) > s.floor:
		p.popTo(len(p.trail) - 1)
		return store.OK
	case s.link != "":
		return p.fs.refuse(p.op, s.link, leavesMount)
	}
	return p.refuse(join(p.top().path, ".."), refusal{store.ENOTCAPABLE, "", "the path climbs out of the folder it is looked up in"})
}

// enter adds a folder to the trail. It gives ENOTDIR for anything else, links included.
func (p *place) enter(name string) store.Errno {
	parent := p.top()
	at := parent.child(name)
	at.isFolder = true
	switch {
	case len(p.trail) >= maxDepth:
		return store.ENAMETOOLONG
	case at.isMountRoot() && at.mount.file != "" && len(at.point.children) == 0:
		return store.ENOTDIR
	case at.isMountRoot() && at.mount.file == "":
		p.trail = append(p.trail, folder{site: at, dir: at.mount.root, id: at.mount.id})
		return store.OK
	}
	next := folder{site: at, owned: true}
	why := p.fs.mayRead(at)
	errno := why.errno
	if errno == store.OK && !at.isMountRoot() {
		if next.dir, next.id, errno = parent.dir.Enter(name); errno == store.OK {
			next.guard = at.guard.Identify(next.id)
		} else if errno == store.ENOTCAPABLE {
			why = notAFile
		}
	}
	switch {
	case next.dir != nil:
	case at.point != nil: // a mount lies beyond, whatever is here
		next = virtual(at)
	case why.errno != store.OK:
		return p.refuse(at.path, why)
	default:
		return errno
	}
	p.trail = append(p.trail, next)
	return store.OK
}

// look makes an entry of the top folder the place. That it does not exist is no error, unless the
// guest could not have seen it either way: then the two are refused alike.
func (p *place) look(name string) store.Errno {
	p.site, p.dir, p.name, p.stat = p.top().child(name), p.top().dir, name, store.Stat{}
	if p.isMountRoot() && p.mount.file != "" {
		p.dir, p.name = p.mount.root, p.mount.file
	} else if p.point != nil {
		if errno := p.enter(name); errno != store.OK {
			return errno
		}
		return p.settle()
	}
	if p.sealed {
		p.guard.Level = max(p.guard.Level, guard.Sealed)
	}
	p.isFolder = true // whatever is refused to a folder is refused to a file
	why := p.fs.mayRead(p.site)
	if p.mount == nil && p.op != opRead && p.op != opStat {
		why = p.fs.mayWrite(p.site)
	}
	if why.errno != store.OK {
		return p.refuse(p.path, why)
	}

	st, errno := p.dir.Lookup(p.name)
	switch p.exists = errno == store.OK; {
	case p.exists && p.isMountRoot() && st.Kind != store.Regular:
		why = notAFile
	case p.exists:
		p.stat, why = st, p.fs.maySee(&p.site, st)
	case errno != store.ENOENT:
		return errno
	default:
		// Making a folder shows whether its name was free, so in a mount with an include list it may
		// not have a name like those of the files that are hidden.
		p.isFolder = p.wantsFolder && !strings.Contains(name, ".") || p.imagines && (p.slash || len(p.pending) > 0)
		why = p.fs.mayRead(p.site)
		p.isFolder = p.isFolder || p.wantsFolder
		p.fs.used(opMiss, p.site, why.errno)
	}
	return p.refuse(p.path, why)
}

// pass goes through a name that is not a folder: a link, or else the end of the walk.
func (p *place) pass(name string) store.Errno {
	switch errno := p.look(name); {
	case errno != store.OK:
		return errno
	case p.stat.Kind == store.Symlink:
		return p.follow()
	case p.imagines && len(p.trail) < maxDepth:
		p.isFolder = true
		p.trail = append(p.trail, folder{site: p.site, dir: imaginary})
		return store.OK
	case p.exists && !p.isFolder:
		return store.ENOTDIR
	}
	return store.ENOENT
}

// follow goes on with the target of the link that is the current place.
func (p *place) follow() store.Errno {
	if p.links++; p.links > maxLinks {
		return store.ELOOP
	}
	target, errno := p.dir.Readlink(p.name)
	switch {
	case errno == store.EINVAL: // another process has just replaced it
		return store.ENOENT
	case errno != store.OK:
		return errno
	case target == "":
		return store.ENOENT
	case path.IsAbs(target) && p.onHost():
		return p.fs.refuse(p.op, p.path, leavesMount)
	case path.IsAbs(target):
		p.popTo(1)
	}
	floor := 1 // a link in memory is the guest's own, and may lead anywhere in its tree
	if p.onHost() {
		floor += len(components(p.mount.guest))
	}
	p.slash = p.slash || len(p.pending) == 0 && strings.HasSuffix(target, "/")
	p.push(target, floor, p.path)
	return p.fs.used(opStat, p.site, store.OK)
}
