// Package wasi is WASI preview 1, written against a slice of guest memory and the resolver, and so
// independent of any back end. It has no sockets: the calls exist, and no descriptor is ever one.
package wasi

import (
	"io"
	"time"

	"github.com/belljar/belljar/engine/internal/store"
	"github.com/belljar/belljar/engine/internal/vfs"
)

// Deadline is how a long or waiting call learns that the guest has to stop.
type Deadline interface {
	Alive() bool
	// Done is closed soon after Alive turns false.
	Done() <-chan struct{}
}

// Config is what a guest is given.
type Config struct {
	FS             *vfs.FS
	Args, Env      []string
	Preopens       []string
	Stdin          io.Reader // nil is empty
	Stdout, Stderr io.Writer // must not block
	Deadline       Deadline
	Memory         func() []byte
	From           Table // replaces the initial descriptors
}

// System is the state behind one guest's WASI calls.
type System struct {
	Config
	table   []*descriptor
	stdin   input
	started time.Time
}

// New sets up the standard streams and the preopened folders.
func New(config Config) *System {
	s := &System{Config: config, stdin: input{from: config.Stdin}, started: time.Now()}
	if config.From != nil {
		s.restore(config.From)
		return s
	}
	for _, name := range []string{"stdin", "stdout", "stderr"} {
		s.table = append(s.table, &descriptor{attributes: attributes{stream: name, rights: streamRights(name)}})
	}
	for _, path := range config.Preopens {
		s.table = append(s.table, &descriptor{config.FS.Preopen(path), attributes{preopen: path, rights: folderRights, inheriting: allRights}})
	}
	return s
}

// Exit is the error that proc_exit ends the guest with.
type Exit uint32

func (Exit) Error() string { return "the guest exited" }

// Function is one of the module's functions. Params has an i for each i32 and an I for each i64.
type Function struct {
	Name, Params string
	run          func(*System, args) store.Errno
}

// Module is the name that guests import from.
const Module = "wasi_snapshot_preview1"

// HasResult is false for the one function that does not return an error number.
func (f *Function) HasResult() bool { return f.run != nil }

// Call runs the function on stack, whose i32 values must have clean upper halves, and leaves its
// result there. An error ends the guest: it is an Exit or a Fault.
func (f *Function) Call(s *System, stack []uint64) (err error) {
	if f.run == nil {
		return Exit(stack[0])
	}
	defer func() {
		switch r := recover().(type) {
		case nil:
		case outOfBounds:
			err = Fault{f.Name}
		default:
			panic(r)
		}
	}()
	stack[0] = uint64(f.run(s, args{stack, s.Memory()}))
	return nil
}

// Functions is all of preview 1.
var Functions = []Function{
	{"args_get", "ii", func(s *System, a args) store.Errno { return a.putStrings(s.Args) }},
	{"args_sizes_get", "ii", func(s *System, a args) store.Errno { return a.putSizes(s.Args) }},
	{"environ_get", "ii", func(s *System, a args) store.Errno { return a.putStrings(s.Env) }},
	{"environ_sizes_get", "ii", func(s *System, a args) store.Errno { return a.putSizes(s.Env) }},
	{"clock_res_get", "ii", (*System).clockResolution},
	{"clock_time_get", "iIi", (*System).clockTime},
	{"fd_advise", "iIIi", onFile(advise)},
	{"fd_allocate", "iII", onFile(allocate)},
	{"fd_close", "i", (*System).close},
	{"fd_datasync", "i", onDescriptor(sync)},
	{"fd_fdstat_get", "ii", onDescriptor(getAttributes)},
	{"fd_fdstat_set_flags", "ii", onDescriptor(setFlags)},
	{"fd_fdstat_set_rights", "iII", onDescriptor(setRights)},
	{"fd_filestat_get", "ii", onDescriptor(statDescriptor)},
	{"fd_filestat_set_size", "iI", onFile(setSize)},
	{"fd_filestat_set_times", "iIIi", onDescriptor(setDescriptorTimes)},
	{"fd_pread", "iiiIi", onFile(pread)},
	{"fd_prestat_get", "ii", onDescriptor(prestat)},
	{"fd_prestat_dir_name", "iii", onDescriptor(prestatName)},
	{"fd_pwrite", "iiiIi", onFile(pwrite)},
	{"fd_read", "iiii", onDescriptor(read)},
	{"fd_readdir", "iiiIi", onFolder(readFolder)},
	{"fd_renumber", "ii", (*System).renumber},
	{"fd_seek", "iIii", onFile(seek)},
	{"fd_sync", "i", onDescriptor(sync)},
	{"fd_tell", "ii", onFile(tell)},
	{"fd_write", "iiii", onDescriptor(write)},
	{"path_create_directory", "iii", onFolder(makeFolder)},
	{"path_filestat_get", "iiiii", onFolder(statPath)},
	{"path_filestat_set_times", "iiiiIIi", onFolder(setPathTimes)},
	{"path_link", "iiiiiii", onFolder(link)},
	{"path_open", "iiiiiIIii", onFolder(open)},
	{"path_readlink", "iiiiii", onFolder(readLink)},
	{"path_remove_directory", "iii", onFolder(removeFolder)},
	{"path_rename", "iiiiii", onFolder(rename)},
	{"path_symlink", "iiiii", (*System).symlink},
	{"path_unlink_file", "iii", onFolder(unlink)},
	{"poll_oneoff", "iiii", (*System).poll},
	{"proc_exit", "i", nil},
	{"proc_raise", "i", func(*System, args) store.Errno { return store.ENOSYS }},
	{"random_get", "ii", (*System).random},
	{"sched_yield", "", func(*System, args) store.Errno { return store.OK }},
	{"sock_accept", "iii", onDescriptor(notASocket)},
	{"sock_recv", "iiiiii", onDescriptor(notASocket)},
	{"sock_send", "iiiii", onDescriptor(notASocket)},
	{"sock_shutdown", "ii", onDescriptor(notASocket)},
}

func notASocket(*System, *descriptor, args) store.Errno { return store.ENOTSOCK }
