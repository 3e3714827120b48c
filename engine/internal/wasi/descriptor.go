package wasi

import (
	"slices"

	"github.com/belljar/belljar/engine/internal/store"
	"github.com/belljar/belljar/engine/internal/vfs"
)

// Rights are kept because libc derives a file's access mode from them. They are not what confines a
// guest, so only those that programs rely on are enforced.
const (
	rightRead         = 1 << 1
	rightSetFlags     = 1 << 3
	rightWrite        = 1 << 6
	rightPathTruncate = 1 << 19
	rightStat         = 1 << 21
	rightPoll         = 1 << 27

	allRights    = 1<<28 - 1
	fileRights   = 1<<9 - 1 | 7<<21 | rightPoll
	folderRights = allRights&^fileRights | rightSetFlags | 1<<4 | rightStat | 1<<23

	flagAppend = 1
	allFlags   = 1<<5 - 1
)

func streamRights(name string) uint64 {
	switch name {
	case "stdin":
		return rightRead | rightSetFlags | rightStat | rightPoll
	case "stdout", "stderr":
		return rightWrite | rightSetFlags | rightStat | rightPoll
	}
	return fileRights // seekable, so that libc does not take /dev/null for a terminal
}

type descriptor struct {
	handle *vfs.Handle // nil for the three standard streams
	attributes
}

type attributes struct {
	stream             string // one of Devices, unless this is a file or folder
	preopen            string
	offset             int64
	rights, inheriting uint64
	flags              uint16
}

func (d *descriptor) kind() store.Kind {
	switch d.stream {
	case "":
		return d.handle.Kind()
	case "stdin", "stdout", "stderr":
		return store.Special // as a pipe is; a character device would pass for a terminal
	}
	return store.Device
}

func (s *System) descriptor(fd uint64) *descriptor {
	if fd >= uint64(len(s.table)) {
		return nil
	}
	return s.table[fd]
}

// insert takes the lowest free number. The resolver limits how many there can be.
func (s *System) insert(d *descriptor) int {
	fd := slices.Index(s.table, nil)
	if fd < 0 {
		fd, s.table = len(s.table), append(s.table, nil)
	}
	s.table[fd] = d
	return fd
}

type operation func(*System, *descriptor, args) store.Errno

// onDescriptor adapts an operation whose first argument is any open descriptor.
func onDescriptor(op operation) func(*System, args) store.Errno {
	return func(s *System, a args) store.Errno {
		d := s.descriptor(a.values[0])
		if d == nil {
			return store.EBADF
		}
		return op(s, d, a)
	}
}

// onFile is onDescriptor for what has positions.
func onFile(op operation) func(*System, args) store.Errno {
	return onDescriptor(func(s *System, d *descriptor, a args) store.Errno {
		switch d.kind() {
		case store.Directory:
			return store.EISDIR
		case store.Special:
			return store.ESPIPE
		}
		return op(s, d, a)
	})
}

// onFolder is onDescriptor for a folder.
func onFolder(op operation) func(*System, args) store.Errno {
	return func(s *System, a args) store.Errno {
		d, errno := s.folder(a.values[0])
		if errno != store.OK {
			return errno
		}
		return op(s, d, a)
	}
}

func (s *System) folder(fd uint64) (*descriptor, store.Errno) {
	switch d := s.descriptor(fd); {
	case d == nil:
		return nil, store.EBADF
	case d.kind() != store.Directory:
		return nil, store.ENOTDIR
	default:
		return d, store.OK
	}
}

func (s *System) release(fd uint64) {
	if h := s.table[fd].handle; h != nil {
		h.Close()
	}
	s.table[fd] = nil
}

func (s *System) close(a args) store.Errno {
	if s.descriptor(a.values[0]) == nil {
		return store.EBADF
	}
	s.release(a.values[0])
	return store.OK
}

func (s *System) renumber(a args) store.Errno {
	from, to := a.values[0], a.values[1]
	if s.descriptor(from) == nil || s.descriptor(to) == nil {
		return store.EBADF
	}
	if from != to {
		s.release(to)
		s.table[to], s.table[from] = s.table[from], nil
	}
	return store.OK
}

func getAttributes(_ *System, d *descriptor, a args) store.Errno {
	b := a.at(1, 24)
	le.PutUint64(b, uint64(d.kind())|uint64(d.flags)<<16)
	le.PutUint64(b[8:], d.rights)
	le.PutUint64(b[16:], d.inheriting)
	return store.OK
}

func setFlags(_ *System, d *descriptor, a args) store.Errno {
	if a.values[1] > allFlags {
		return store.EINVAL
	}
	d.flags = uint16(a.values[1])
	return store.OK
}

func setRights(_ *System, d *descriptor, a args) store.Errno {
	if a.values[1]&^d.rights != 0 || a.values[2]&^d.inheriting != 0 {
		return store.ENOTCAPABLE
	}
	d.rights, d.inheriting = a.values[1], a.values[2]
	return store.OK
}

func prestat(_ *System, d *descriptor, a args) store.Errno {
	if d.preopen == "" {
		return store.EBADF
	}
	a.put64(1, int64(len(d.preopen))<<32)
	return store.OK
}

func prestatName(_ *System, d *descriptor, a args) store.Errno {
	switch {
	case d.preopen == "":
		return store.EBADF
	case copy(a.buffer(1), d.preopen) < len(d.preopen):
		return store.ENAMETOOLONG
	}
	return store.OK
}

// Table is a guest's descriptors, saved. It never changes.
type Table []*savedDescriptor

type savedDescriptor struct {
	bookmark *vfs.Bookmark
	attributes
}

// Save captures the descriptors, for Config.From.
func (s *System) Save() Table {
	table := make(Table, len(s.table))
	for fd, d := range s.table {
		if d == nil {
			continue
		}
		if table[fd] = (&savedDescriptor{attributes: d.attributes}); d.handle != nil {
			table[fd].bookmark = new(d.handle.Bookmark())
		}
	}
	return table
}

// restore keeps the number of a file that cannot be reopened, without any rights. Were the number
// free, the guest's old file object would reach whichever file took it next.
func (s *System) restore(table Table) {
	s.table = make([]*descriptor, len(table))
	for fd, saved := range table {
		if saved == nil {
			continue
		}
		d := &descriptor{attributes: saved.attributes}
		if saved.bookmark != nil {
			if d.handle = s.FS.Reopen(*saved.bookmark); d.handle == nil {
				d = &descriptor{s.FS.Placeholder(), attributes{stream: "null"}}
			}
		}
		s.table[fd] = d
	}
}
