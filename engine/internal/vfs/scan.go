package vfs

import (
	"github.com/belljar/belljar/engine/internal/guard"
	"github.com/belljar/belljar/engine/internal/store"
	"github.com/belljar/belljar/policy"
)

// maxScan bounds one search through the host's folders, in entries.
const maxScan = 200_000

// scan visits everything beneath a folder, whether or not the guest may see it.
type scan struct {
	fs    *FS
	left  int
	visit func(folder store.Dir, name, rest string, st store.Stat) bool
}

// everything is false if visit was, or if something could not be visited.
func (fs *FS) everything(parent store.Dir, name string, visit func(folder store.Dir, name, rest string, st store.Stat) bool) bool {
	return (&scan{fs, maxScan, visit}).descend(parent, name, "", 0)
}

func (s *scan) descend(parent store.Dir, name, rest string, depth int) bool {
	dir, _, errno := parent.Enter(name)
	if errno != store.OK {
		return errno == store.ENOENT
	}
	defer dir.Close()
	whole := depth < maxDepth
	errno = dir.Names(func(name string) bool {
		st, errno := dir.Lookup(name)
		if s.left--; errno != store.ENOENT {
			below := rest + "/" + name
			whole = whole && errno == store.OK && s.left >= 0 && s.fs.Alive() && s.visit(dir, name, below, st) &&
				(st.Kind != store.Directory || s.descend(dir, name, below, depth+1))
		}
		return whole
	})
	return whole && errno == store.OK
}

// mayMove looks through a folder of the host's for anything that may not leave, or may not arrive.
// The refusal does not name it, as the guest may not know of it.
func (fs *FS) mayMove(from, to *place) refusal {
	why := refusal{store.EACCES, builtIn, "the folder cannot be renamed, as it is too large to check for protected files or cannot be read"}
	if fs.everything(from.dir, from.name, func(folder store.Dir, name, rest string, st store.Stat) bool {
		old, moved := from.site, to.site
		for _, step := range components(rest) {
			old, moved = old.child(step), moved.child(step)
		}
		old.isFolder, moved.isFolder = st.Kind == store.Directory, st.Kind == store.Directory
		for _, at := range []site{old, moved} {
			if refused := fs.mayWrite(at); refused.errno != store.OK {
				why = refusal{store.EACCES, refused.rule, "the folder holds something that may not be moved there: " + refused.reason}
				return false
			}
		}
		if old.guard.Identify(st.ID).Level != guard.Free {
			why = pinned
			return false
		}
		if st.Kind == store.Symlink {
			target, _ := folder.Readlink(name)
			if inFolder := (site{path: rest, mount: &mount{guest: "/"}}); target != "" && target[0] != '/' && inFolder.escapes(target) && moved.escapes(target) {
				why = wouldLeave
				return false
			}
		}
		return true
	}) {
		return refusal{}
	}
	return why
}

// mayAlias refuses a file of the host's that has another name, a hard link, which a deny rule matches.
// The mounts are searched for such names once, and only when a file with several is met.
func (fs *FS) mayAlias(at site, st store.Stat) refusal {
	if !fs.denies || !at.onHost() || st.Kind != store.Regular || st.Links < 2 {
		return refusal{}
	}
	if fs.deniedFiles == nil {
		fs.deniedFiles, fs.searchedAll = map[store.ID]string{}, true
		for _, m := range fs.mounts {
			if m.origin == onHost {
				fs.searchedAll = fs.findDenied(m) && fs.searchedAll
			}
		}
	}
	if rule, denied := fs.deniedFiles[st.ID]; denied {
		return refusal{store.EACCES, rule, "this is a hard link to a file that a deny rule matches"}
	} else if !fs.searchedAll {
		return refusal{store.EACCES, builtIn, "this file has other names, and the mounts are too large, or hold a folder that cannot be read, to search for one that is denied"}
	}
	return refusal{}
}

func (fs *FS) findDenied(m *mount) bool {
	note := func(path string, st store.Stat) bool {
		if st.Kind == store.Regular && st.Links > 1 {
			if d := fs.Policy.Decide(policy.Read, path); d.Cause == policy.Denied {
				fs.deniedFiles[st.ID] = d.Rule
			}
		}
		return true
	}
	if m.file != "" {
		st, _ := m.root.Lookup(m.file)
		return note(m.guest, st)
	}
	return fs.everything(m.host, store.Self, func(_ store.Dir, _, rest string, st store.Stat) bool { return note(join(m.guest, rest[1:]), st) })
}
