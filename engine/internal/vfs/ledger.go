package vfs

import (
	"fmt"
	"maps"

	"github.com/belljar/belljar/engine/internal/overlay"
	"github.com/belljar/belljar/engine/internal/store"
)

// ledger counts what the guest has added, in memory and on the host alike. Removing something gives
// back only what the guest was charged for it, and only once the space really is free.
type ledger struct {
	bytes, entries int64
	files          map[account]usage
}

// account is what a charge is for. A staged copy keeps the ID of the host's file, and is not that file.
type account struct {
	store.ID
	layer *overlay.Layer
}

func (s site) account(id store.ID) account { return account{id, s.mount.layer} }

type usage struct {
	bytes, entries int64
	opens          int
	unlinked       bool
}

func (l ledger) clone() ledger {
	l.files = maps.Clone(l.files)
	for id, u := range l.files {
		u.opens = 0
		l.files[id] = u
	}
	return l
}

func (l *ledger) update(id account, change func(*usage)) {
	before := l.files[id]
	u := before
	if change(&u); u.unlinked && u.opens == 0 {
		u = usage{}
	}
	l.bytes += u.bytes - before.bytes
	l.entries += u.entries - before.entries
	if u == (usage{}) {
		delete(l.files, id)
		return
	}
	if l.files == nil {
		l.files = map[account]usage{}
	}
	l.files[id] = u
}

func (l *ledger) added(id account, bytes int64) {
	l.update(id, func(u *usage) { u.entries++; u.bytes += bytes })
}

func (l *ledger) resized(id account, by int64) {
	if by != 0 {
		l.update(id, func(u *usage) { u.bytes = max(0, u.bytes+by) })
	}
}

// removed takes the file as it was before it lost a name.
func (l *ledger) removed(id account, st store.Stat) {
	l.update(id, func(u *usage) {
		u.entries = max(0, u.entries-1)
		u.unlinked = st.Kind == store.Directory || st.Links <= 1
	})
}

func (fs *FS) mayGrow(bytes int64) refusal {
	if limit := max(fs.Policy.Limits().Disk, 0); bytes > 0 && bytes > limit-fs.ledger.bytes {
		return refusal{store.ENOSPC, "limits.disk", fmt.Sprintf("files may grow by %d bytes in all; write less, or remove files that this run made", limit)}
	}
	return refusal{}
}

func (fs *FS) mayAdd(bytes int64) refusal {
	if limit := max(fs.Policy.Limits().Files, 0); fs.ledger.entries >= limit {
		return refusal{store.ENOSPC, "limits.files", fmt.Sprintf("a run may add %d files and folders; make fewer, or remove some", limit)}
	}
	return fs.mayGrow(bytes)
}

func (fs *FS) mayOpen() refusal {
	if limit := max(fs.Policy.Limits().OpenFiles, 0); int64(len(fs.handles)-fs.preopened) >= limit {
		return refusal{store.EMFILE, "limits.open_files", fmt.Sprintf("%d files may be open at once; close some", limit)}
	}
	return refusal{}
}
