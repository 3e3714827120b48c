package vfs

import (
	"fmt"
	"strings"

	"github.com/belljar/belljar/engine/internal/guard"
	"github.com/belljar/belljar/engine/internal/store"
	"github.com/belljar/belljar/internal/trusted"
	"github.com/belljar/belljar/policy"
)

// refusal is a reason to say no. The zero refusal says yes.
type refusal struct {
	errno        store.Errno
	rule, reason string
}

// builtIn is the rule behind the refusals that no policy can lift.
const builtIn = trusted.Rule

var (
	leavesMount = refusal{store.EACCES, builtIn, "the link is absolute or leads out of its mount"}
	notAFile    = refusal{store.EACCES, builtIn, "only regular files and folders can be opened, not devices, pipes, sockets or the kernel's state"}
	hidden      = refusal{store.EACCES, builtIn, "belljar's own state is out of every guest's reach"}
	sealed      = refusal{store.EACCES, builtIn, trusted.Reason}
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

func (fs *FS) decided(d policy.Decision) refusal {
	switch {
	case d.Allowed:
		return refusal{}
	case d.Cause == policy.ReadOnly:
		return refusal{store.EROFS, d.Rule, d.Reason + fs.scratchHint()}
	}
	return refusal{store.EACCES, d.Rule, d.Reason}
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
	return fs.decided(fs.Policy.Decide(policy.Read, at.question()))
}

// maySee is mayRead for a site whose file has been found, and adds to the site what that tells.
func (fs *FS) maySee(at *site, st store.Stat) refusal {
	at.isFolder, at.guard = st.Kind == store.Directory, at.guard.Identify(st.ID)
	if why := fs.mayRead(*at); why.errno != store.OK {
		return why
	}
	return fs.mayAlias(*at, st)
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
	if why := fs.decided(fs.Policy.Decide(policy.Write, at.question())); why.errno != store.OK {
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
	case p.onHost() && p.exists && p.isFolder:
		return fs.decided(fs.Policy.DecideMove(p.path))
	}
	return refusal{}
}

func (fs *FS) mayLink(p *place) refusal {
	if why := fs.mayRelink(p); why.errno != store.OK || p.mount.links {
		return why
	}
	return refusal{store.EPERM, fs.Policy.Decide(policy.Write, p.path).Rule, "links cannot be made in this mount unless it has links: true; copy the file instead"}
}

// used reports an operation on the host, if it succeeded.
func (fs *FS) used(op string, at site, errno store.Errno) store.Errno {
	if errno == store.OK && at.onHost() {
		fs.Observer.Used(policy.Use{Op: op, Path: at.path, Folder: at.isFolder})
	}
	return errno
}
