package wasi

import (
	"path"

	"github.com/belljar/belljar/engine/internal/store"
	"github.com/belljar/belljar/engine/internal/vfs"
)

func (a args) follows() bool { return a.values[1]&1 != 0 }

func open(s *System, base *descriptor, a args) store.Errno {
	const create, directory, exclusive, truncate = 1, 2, 4, 8
	how, rights := a.values[4], a.values[5]
	flags := vfs.Flags{
		Read: rights&rightRead != 0, Write: rights&rightWrite != 0, Follow: a.follows(),
		Create: how&create != 0, Directory: how&directory != 0, Exclusive: how&exclusive != 0, Truncate: how&truncate != 0,
	}
	if flags.Truncate && base.rights&rightPathTruncate == 0 {
		return store.ENOTCAPABLE
	}
	a.at(8, 4) // fault before any effect
	h, errno := s.FS.Open(base.handle, a.path(2), flags)
	if errno != store.OK {
		return errno
	}
	d := &descriptor{h, attributes{rights: rights & fileRights, flags: uint16(a.values[7] & allFlags)}}
	switch h.Kind() {
	case store.Directory:
		// Whatever was asked for: libc takes its requests from here, and the resolver decides anyway.
		d.rights, d.inheriting = folderRights, allRights
	case store.Device:
		d.stream = path.Base(h.Path())
		d.rights &= streamRights(d.stream)
	}
	a.put32(8, s.insert(d))
	return store.OK
}

func makeFolder(s *System, d *descriptor, a args) store.Errno { return s.FS.Mkdir(d.handle, a.path(1)) }

func removeFolder(s *System, d *descriptor, a args) store.Errno {
	return s.FS.Remove(d.handle, a.path(1), true)
}

func unlink(s *System, d *descriptor, a args) store.Errno {
	return s.FS.Remove(d.handle, a.path(1), false)
}

func statPath(s *System, d *descriptor, a args) store.Errno {
	st, errno := s.FS.Stat(d.handle, a.path(2), a.follows())
	if errno == store.OK {
		a.putStat(4, st)
	}
	return errno
}

func setPathTimes(s *System, d *descriptor, a args) store.Errno {
	times, errno := a.times(4)
	if errno != store.OK {
		return errno
	}
	return s.FS.SetTimes(d.handle, a.path(2), a.follows(), times)
}

func link(s *System, d *descriptor, a args) store.Errno {
	to, errno := s.folder(a.values[4])
	if errno != store.OK {
		return errno
	}
	return s.FS.Link(d.handle, a.path(2), a.follows(), to.handle, a.path(5))
}

func rename(s *System, d *descriptor, a args) store.Errno {
	to, errno := s.folder(a.values[3])
	if errno != store.OK {
		return errno
	}
	return s.FS.Rename(d.handle, a.path(1), to.handle, a.path(4))
}

func (s *System) symlink(a args) store.Errno {
	d, errno := s.folder(a.values[2])
	if errno != store.OK {
		return errno
	}
	return s.FS.Symlink(d.handle, a.path(3), a.path(0))
}

func readLink(s *System, d *descriptor, a args) store.Errno {
	target, errno := s.FS.Readlink(d.handle, a.path(1))
	if errno == store.OK {
		a.put32(5, copy(a.buffer(3), target))
	}
	return errno
}

// readFolder fills the buffer to its last byte, cutting an entry short if need be: a buffer that is
// not full means the end.
func readFolder(_ *System, d *descriptor, a args) store.Errno {
	buffer, cookie, used := a.buffer(1), a.values[3], 0
	entries, errno := d.handle.List(cookie == 0)
	if errno != store.OK {
		return errno
	}
	for ; cookie < uint64(len(entries)) && used < len(buffer); cookie++ {
		entry := entries[cookie]
		var header [24]byte
		le.PutUint64(header[0:], cookie+1)
		le.PutUint64(header[8:], entry.Inode)
		le.PutUint32(header[16:], uint32(len(entry.Name)))
		header[20] = byte(entry.Kind)
		used += copy(buffer[used:], header[:])
		used += copy(buffer[used:], entry.Name)
	}
	a.put32(4, used)
	return store.OK
}
