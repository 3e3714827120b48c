package vfs

import (
	"fmt"
	"path/filepath"
	"sync"

	"github.com/belljar/belljar/engine/internal/guard"
	"github.com/belljar/belljar/engine/internal/hostfs"
	"github.com/belljar/belljar/engine/internal/overlay"
	"github.com/belljar/belljar/engine/internal/store"
	"github.com/belljar/belljar/policy"
)

func (fs *FS) mountHost(m policy.Mount) error {
	for reserved := range fs.Builtin {
		if within(m.Guest, reserved) {
			return fmt.Errorf("cannot mount at %s: %s belongs to the runtime; choose another guest path", m.Guest, reserved)
		}
	}
	_, path := m.HostPaths()
	mounted, opened := &mount{origin: onHost, guest: m.Guest, links: m.Links}, false
	if mounted.root, mounted.id, opened = hostfs.OpenAtOnce(path); !opened {
		st, errno := hostfs.Lookup(path)
		if errno == store.OK && st.Kind != store.Directory {
			path, mounted.file = filepath.Split(path)
		}
		if errno == store.OK {
			mounted.root, errno = hostfs.Open(path, func(string, store.ID) {})
		}
		switch {
		case errno == store.ENOTCAPABLE:
			return fmt.Errorf("cannot mount %s: it shows the state of the kernel or of processes, not files", m.Host)
		case errno == store.ENOTSUP:
			return fmt.Errorf("cannot mount %s: belljar cannot confine a guest to a folder on this system; pass the files with the call", m.Host)
		case errno != store.OK:
			return fmt.Errorf("cannot mount %s at %s: %v; restore it, or load the policy again", m.Host, m.Guest, errno)
		}
		st, _ = mounted.root.Lookup(store.Self)
		mounted.id = st.ID
	}
	mounted.host, mounted.guard = mounted.root, sync.OnceValue(func() guard.Cursor { return fs.guardAt(path, mounted.id) })
	if m.Access == policy.Review {
		mounted.layer = overlay.New(mounted.host, len(fs.mounts), reviewer{fs, mounted})
		mounted.root = mounted.layer.Root()
	}
	fs.attach(mounted)
	return nil
}

// guardAt walks to a mounted folder. If the path no longer leads to it, nothing is known of where it is, and all of it is hidden.
func (fs *FS) guardAt(path string, id store.ID) guard.Cursor {
	at := fs.guard().Root()
	dir, errno := hostfs.Open(path, func(name string, id store.ID) { at = at.Step(name).Identify(id) })
	if errno == store.OK {
		defer dir.Close()
		if st, _ := dir.Lookup(store.Self); st.ID == id {
			return at
		}
	}
	at.Level = guard.Hidden
	return at
}
