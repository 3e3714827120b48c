package vfs

import (
	"strings"
	"sync"

	"github.com/belljar/belljar/engine/internal/guard"
	"github.com/belljar/belljar/engine/internal/memfs"
	"github.com/belljar/belljar/engine/internal/overlay"
	"github.com/belljar/belljar/engine/internal/store"
	"github.com/belljar/belljar/policy"
)

// Observer hears what a guest did, by resolved guest path.
type Observer interface {
	Denied(op, path, rule, reason string)
	// Used is told of the host's files alone.
	Used(policy.Use)
}

// Config is what an FS is made of.
type Config struct {
	Policy *policy.Policy
	Guard  guard.Paths
	// Builtin are read-only trees by guest path. The policy may not mount anything in them.
	Builtin map[string]*memfs.FS
	// Scratch are private folders in memory, directly under /, unless the policy mounts over them.
	Scratch []string
	// Devices are the names in /dev, unless the policy mounts over it.
	Devices  *memfs.FS
	From     *State // continues where an earlier FS was saved
	Resume   bool   // see Reopen
	Observer Observer
	// Alive is asked during long operations, which give EINTR once it is false.
	Alive func() bool
}

// FS is the file system that one guest sees.
type FS struct {
	Config
	// guard is made when a walk first reaches a mount of the host's, which in many calls none does.
	guard     func() *guard.Guard
	root      point
	points    uint64
	mounts    []*mount
	scratch   *memfs.FS
	ledger    ledger
	handles   map[*Handle]struct{}
	listed    int   // bytes held by the listings of open folders
	preopened int   // handles that do not count as open files
	retained  int64 // bytes of old contents that are kept for diffs

	denies, narrows bool                // the policy has deny rules; it has those or include lists
	deniedFiles     map[store.ID]string // see mayAlias
	searchedAll     bool
}

// point is a mount's guest path, or a folder on the way to one.
type point struct {
	children map[string]*point
	mount    *mount
	number   uint64
}

type origin uint8

const (
	onHost origin = iota
	builtin
	scratch
)

type mount struct {
	origin origin
	guest  string
	root   store.Dir
	host   store.Dir      // root, or what lies under layer
	layer  *overlay.Layer // if the mount is under review
	id     store.ID
	file   string              // the name in root, if one file is mounted
	guard  func() guard.Cursor // of root
	links  bool
}

// New opens the policy's mounts. Its error is for the operator, and may hold a host path.
func New(config Config) (*FS, error) {
	fs := &FS{Config: config, handles: map[*Handle]struct{}{}}
	fs.guard = sync.OnceValue(func() *guard.Guard { return config.Guard.For(config.Policy) })
	if config.From != nil {
		fs.scratch, fs.ledger = config.From.scratch.Clone(), config.From.ledger.clone()
	} else {
		fs.scratch = memfs.New(scratchNumber)
	}
	spec := config.Policy.Spec()
	fs.denies = len(spec.Deny) > 0
	for _, m := range spec.Mounts {
		fs.narrows = fs.narrows || fs.denies || m.Include != nil
		if err := fs.mountHost(m); err != nil {
			fs.Close()
			return nil, err
		}
	}
	for guest, tree := range config.Builtin {
		fs.mountMemory(builtin, guest, tree.Root(), store.Self)
	}
	if config.Devices != nil {
		fs.mountMemory(builtin, "/dev", config.Devices.Root(), store.Self)
	}
	for _, guest := range config.Scratch {
		fs.scratch.Put(guest[1:], memfs.Entry{Kind: store.Directory})
		fs.mountMemory(scratch, guest, fs.scratch.Root(), guest[1:])
	}
	return fs, nil
}

// Numbers for memfs.New. Builtin trees take the others.
const (
	scratchNumber = 255
	// DevicesNumber is for Config.Devices.
	DevicesNumber   = 254
	virtualNumber   = 253
	imaginaryNumber = 252
)

func (fs *FS) mountMemory(from origin, guest string, parent store.Dir, name string) {
	if root, id, errno := parent.Enter(name); errno == store.OK {
		fs.attach(&mount{origin: from, guest: guest, root: root, id: id, links: true, guard: func() guard.Cursor { return guard.Cursor{} }})
	}
}

// attach leaves a mount that is already at the same path in place.
func (fs *FS) attach(m *mount) {
	at := &fs.root
	for _, name := range components(m.guest) {
		if at.children[name] == nil {
			if at.children == nil {
				at.children = map[string]*point{}
			}
			fs.points++
			at.children[name] = &point{number: fs.points}
		}
		at = at.children[name]
	}
	if at.mount == nil {
		at.mount, fs.mounts = m, append(fs.mounts, m)
	}
}

// Folders returns the guest paths of the mounted folders, the policy's first and in its order.
func (fs *FS) Folders() (paths []string) {
	for _, m := range fs.mounts {
		if m.file == "" && m.origin != builtin {
			paths = append(paths, m.guest)
		}
	}
	return paths
}

// ScratchTree returns the tree behind the scratch folders, in which /work is "work".
func (fs *FS) ScratchTree() *memfs.FS { return fs.scratch }

// Close releases everything that the guest left open.
func (fs *FS) Close() {
	for h := range fs.handles {
		h.Close()
	}
	for _, m := range fs.mounts {
		m.root.Close()
	}
}

func components(path string) []string {
	return strings.FieldsFunc(path, func(r rune) bool { return r == '/' })
}

func within(path, folder string) bool {
	rest, ok := strings.CutPrefix(path, folder)
	return ok && (rest == "" || rest[0] == '/' || folder == "/")
}

func join(folder, name string) string {
	if folder == "/" {
		return folder + name
	}
	return folder + "/" + name
}
