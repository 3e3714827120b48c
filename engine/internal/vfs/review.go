package vfs

import (
	"cmp"

	"github.com/belljar/belljar/engine/internal/overlay"
	"github.com/belljar/belljar/engine/internal/store"
)

// maxRetained bounds the old contents that are kept for diffs, as the disk limit also does.
const maxRetained = 256 << 20

// reviewer is the overlay.Host of one mount.
type reviewer struct {
	fs    *FS
	mount *mount
}

func (r reviewer) guestPath(name string) string {
	if r.mount.file != "" {
		return r.mount.guest
	}
	return join(r.mount.guest, name)
}

func (r reviewer) Charge(name string, id store.ID, bytes, entries int64) store.Errno {
	why := r.fs.mayGrow(bytes)
	if entries > 0 {
		why = cmp.Or(r.fs.mayAdd(0), why)
	}
	if why.errno == store.OK {
		r.fs.ledger.update(account{id, r.mount.layer}, func(u *usage) { u.bytes += bytes; u.entries += entries })
	}
	return r.fs.refuse(opWrite, r.guestPath(name), why)
}

func (r reviewer) Retain(bytes int64) bool {
	room := min(max(r.fs.Policy.Limits().Disk, 1<<20), maxRetained) - r.fs.retained
	if bytes <= room {
		r.fs.retained += bytes
	}
	return bytes <= room
}

func (r reviewer) Alive() bool { return r.fs.Alive() }

// stage comes before each change to an open file.
func (h *Handle) stage(keep int64) store.Errno {
	if stager, ok := h.file.(store.Stager); ok {
		return stager.Stage(keep)
	}
	return store.OK
}

// Staged returns what the guest has done in mounts that are under review, with guest paths.
func (fs *FS) Staged() (changes []overlay.Change) {
	for _, m := range fs.mounts {
		if m.layer == nil {
			continue
		}
		for _, c := range m.layer.Changes() {
			if c.Path = (reviewer{fs, m}).guestPath(c.Path); c.Origin != "" {
				c.Origin = reviewer{fs, m}.guestPath(c.Origin)
			}
			changes = append(changes, c)
		}
	}
	return changes
}
