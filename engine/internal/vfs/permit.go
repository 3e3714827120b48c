package vfs

import (
	"fmt"
	"strings"

	"github.com/belljar/belljar/engine/internal/guard"
	"github.com/belljar/belljar/engine/internal/store"
	"github.com/belljar/belljar/policy"
)

// refusal is a reason to say no. The zero refusal says yes.
type refusal struct {
	errno        store.Errno
	rule, reason string
}

// builtIn is the rule behind the refusals that no policy can lift.
const builtIn = "built-in"

var (
	leavesMount = refusal{store.EACCES, builtIn, "the link is absolute or leads out of its mount"}
	notAFile    = refusal{store.EACCES, builtIn, "only regular files and folders can be opened, not devices, pipes, sockets or the kernel's state"}
	hidden      = refusal{store.EACCES, builtIn, "belljar's own state is out of every guest's reach"}
	sealed      = refusal{store.EACCES, builtIn, "belljar trusts this path, so no guest can change it"}
	pinned      = refusal{store.EACCES, builtIn, "a mount or a file that belljar trusts is reached through this path, so it cannot be moved, removed or replaced"}
	fixed       = refusal{store.EBUSY, builtIn, "a mount cannot be moved, removed or replaced; write to it in place"}
	otherMount  = refusal{store.EXDEV, builtIn, "files cannot be moved or linked between mounts; copy them instead"}
)

func (fs *FS) refuse(op, path string, why refusal) store.Errno {
	if why.errno != store.OK {
		fs.Observer.Denied(op, path, why.rule, why.reason)
	}
	return why.errno
}

func decided(d policy.Decision, errno store.Errno) refusal {
	if d.Allowed {
		return refusal{}
	}
	return refusal{errno, d.Rule, d.Reason}
}

// mayRead says whether the guest may learn anything of a site, even that it exists.
func (fs *FS) mayRead(at site) refusal {
	switch {
	case at.mount == nil && at.point == nil:
		return fs.outside(policy.Read, store.ENOENT)
	case !at.onHost():
		return refusal{}
	case at.guard.Level == guard.Hidden:
		return hidden
	}
	return decided(fs.Policy.Decide(policy.Read, at.path), store.EACCES)
}

// outside explains a path that is in no mount.
func (fs *FS) outside(want policy.Access, errno store.Errno) refusal {
	return refusal{errno, "", "nothing grants this path; " + fs.Policy.Granted(want) + fs.scratchHint()}
}

func (fs *FS) scratchHint() string {
	if len(fs.Scratch) == 0 {
		return ""
	}
	return fmt.Sprintf("; use %s for new files", strings.Join(fs.Scratch, " or "))
}

// mayWrite says whether the contents or times of what is at a site may change.
func (fs *FS) mayWrite(at site) refusal {
	switch {
	case at.mount == nil:
		return fs.outside(policy.Write, store.EACCES)
	case at.mount.origin == builtin:
		return refusal{store.EROFS, builtIn, "the runtime's own files are read-only" + fs.scratchHint()}
	case at.mount.origin == scratch:
		return refusal{}
	}
	if why := decided(fs.Policy.Decide(policy.Write, at.path), store.EROFS); why.errno != store.OK {
		why.reason += fs.scratchHint()
		return why
	}
	if at.guard.Level >= guard.Sealed {
		return sealed
	}
	return refusal{}
}

// mayRelink says whether a name may be made to mean another file, or none.
func (fs *FS) mayRelink(p *place) refusal {
	switch why := fs.mayWrite(p.site); {
	case why.errno != store.OK:
		return why
	case p.point != nil:
		return fixed
	case p.guard.Level == guard.Pinned:
		return pinned
	}
	return refusal{}
}

func (fs *FS) mayLink(p *place) refusal {
	if why := fs.mayRelink(p); why.errno != store.OK || p.mount.links {
		return why
	}
	return refusal{store.EPERM, fs.Policy.Decide(policy.Write, p.path).Rule, "links cannot be made in this mount unless it has links: true; copy the file instead"}
}

// maxScan bounds the search of a folder that is about to be renamed.
const maxScan = 200_000

// mayMove looks through a folder of the host's for anything that must stay where it is.
func (fs *FS) mayMove(parent store.Dir, name string, at site, budget *int, depth int) refusal {
	unknown := refusal{store.EACCES, builtIn, "the folder cannot be renamed, as it is too large to check for protected files or cannot be read"}
	if depth > maxDepth {
		return unknown
	}
	dir, _, errno := parent.Enter(name)
	if errno != store.OK {
		return unknown
	}
	defer dir.Close()
	var why refusal
	errno = dir.Names(func(name string) bool {
		child := at.child(name)
		st, errno := dir.Lookup(name)
		switch *budget--; {
		case *budget < 0 || !fs.Alive() || errno != store.OK && errno != store.ENOENT:
			why = unknown
		case child.guard.Identify(st.ID).Level != guard.Free:
			why = pinned
		case st.Kind == store.Directory:
			why = fs.mayMove(dir, name, child, budget, depth+1)
		}
		return why.errno == store.OK
	})
	if errno != store.OK {
		return unknown
	}
	return why
}

// accessed reports an operation that succeeded on the host.
func (fs *FS) accessed(op string, at site, errno store.Errno) store.Errno {
	if errno == store.OK && at.onHost() {
		fs.Observer.Accessed(op, at.path)
	}
	return errno
}
