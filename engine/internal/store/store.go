// Package store is the contract between the resolver and the places where files live.
//
// A store knows nothing of paths or permissions. Every name it is given is one component, never ".."
// and never with a slash, and it follows no link: that is left to the resolver.
package store

// Kind is a file's type, numbered as in WASI.
type Kind uint8

// The kinds of file.
const (
	Special   Kind = 0 // a FIFO, socket or device of the host's, which is never opened
	Device    Kind = 2 // one of the engine's own streams, such as /dev/null
	Directory Kind = 3
	Regular   Kind = 4
	Symlink   Kind = 7
)

// ID tells files apart, whatever they are called.
type ID struct{ Device, Inode uint64 }

// Stat describes a file. Times are nanoseconds since 1970.
type Stat struct {
	ID
	Kind                        Kind
	Links                       uint64
	Size                        int64
	Accessed, Modified, Changed int64
	Owner                       Owner // never shown to a guest
}

// Owner is whose a file of the host's is, and its permission bits.
type Owner struct {
	User  int    `json:"user"`
	Group int    `json:"group"`
	Mode  uint32 `json:"mode"`
}

// Times are new times for a file. A nil one stays as it is.
type Times struct{ Accessed, Modified *int64 }

// Mode says how to open a file.
type Mode uint8

// The bits of a Mode.
const (
	Read Mode = 1 << iota
	Write
	CreateNew // fail with EEXIST if the name is taken
)

// Self is the name by which Lookup and SetTimes reach a folder itself.
const Self = "."

// Dir is an open folder.
type Dir interface {
	Lookup(name string) (Stat, Errno)
	// Enter opens a folder in this one. A link gives ENOTDIR, as a file does.
	Enter(name string) (Dir, ID, Errno)
	// Names calls yield with each name until that returns false.
	Names(yield func(string) bool) Errno
	// Open opens a regular file without ever waiting.
	Open(name string, mode Mode) (File, Errno)
	Readlink(name string) (string, Errno)
	Mkdir(name string) Errno
	Symlink(name, target string) Errno
	Link(name string, to Dir, toName string) Errno
	Rename(name string, to Dir, toName string) Errno
	Remove(name string, isDir bool) Errno
	SetTimes(name string, times Times) Errno
	Close()
}

// Stager is a File that shows one of the host's until it is changed, and then a copy.
type Stager interface {
	// Stage must come before any change. The first time, it copies up to keep bytes and drops the rest.
	Stage(keep int64) Errno
}

// File is an open regular file.
type File interface {
	Stat() (Stat, Errno)
	// ReadAt returns 0 at the end of the file.
	ReadAt(p []byte, offset int64) (int, Errno)
	WriteAt(p []byte, offset int64) (int, Errno)
	// Append writes at the end, even if another process has just moved it.
	Append(p []byte) (int, Errno)
	Truncate(size int64) Errno
	SetTimes(times Times) Errno
	// Sync sends one answer to done, perhaps after it has returned and the file has been closed.
	Sync(done chan<- Errno)
	Close()
}
