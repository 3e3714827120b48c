package wasi

import (
	"io"
	"math"
	"time"

	"github.com/belljar/belljar/engine/internal/store"
	"github.com/belljar/belljar/engine/internal/vfs"
)

const (
	maxVectors = 1024
	// pieceSize is how much is moved between two looks at the deadline.
	pieceSize = 256 << 10
)

// transfer runs move over the buffers of arguments 1 and 2, and stores the total at argument result.
// It stops at a short count, and reports an error only if nothing was moved.
func (s *System) transfer(a args, result int, move func(piece []byte) (int, store.Errno)) store.Errno {
	if a.values[2] > maxVectors {
		return store.EINVAL
	}
	a.at(result, 4) // fault before any effect
	total := 0
	for vectors := a.at(1, 8*a.values[2]); len(vectors) > 0; vectors = vectors[8:] {
		for rest := a.bytes(uint64(le.Uint32(vectors)), uint64(le.Uint32(vectors[4:]))); len(rest) > 0; {
			piece := rest[:min(len(rest), pieceSize)]
			n, errno := move(piece)
			if total += n; errno != store.OK && total == 0 {
				return errno
			}
			if rest = rest[n:]; n < len(piece) || total > math.MaxInt32-pieceSize || !s.Deadline.Alive() {
				a.put32(result, total)
				return store.OK
			}
		}
	}
	a.put32(result, total)
	return store.OK
}

func (s *System) readAt(d *descriptor, a args, result int, offset *int64) store.Errno {
	if d.rights&rightRead == 0 && d.kind() == store.Directory {
		return store.EISDIR
	} else if d.rights&rightRead == 0 {
		return store.EBADF
	}
	waited := false
	return s.transfer(a, result, func(piece []byte) (int, store.Errno) {
		if d.stream != "" {
			defer func() { waited = true }()
			return s.readStream(d.stream, piece, !waited)
		}
		n, errno := d.handle.ReadAt(piece, *offset)
		*offset += int64(n)
		return n, errno
	})
}

func (s *System) writeAt(d *descriptor, a args, result int, offset *int64, appends bool) store.Errno {
	if d.rights&rightWrite == 0 {
		return store.EBADF
	}
	return s.transfer(a, result, func(piece []byte) (int, store.Errno) {
		if d.stream != "" {
			return s.writeStream(d.stream, piece)
		}
		at := *offset
		if appends {
			at = vfs.Append
		}
		n, end, errno := d.handle.WriteAt(piece, at)
		if n > 0 {
			*offset = end
		}
		return n, errno
	})
}

func read(s *System, d *descriptor, a args) store.Errno { return s.readAt(d, a, 3, &d.offset) }

func write(s *System, d *descriptor, a args) store.Errno {
	return s.writeAt(d, a, 3, &d.offset, d.flags&flagAppend != 0)
}

func pread(s *System, d *descriptor, a args) store.Errno {
	return s.readAt(d, a, 4, new(int64(a.values[3])))
}

func pwrite(s *System, d *descriptor, a args) store.Errno {
	if int64(a.values[3]) < 0 {
		return store.EINVAL
	}
	return s.writeAt(d, a, 4, new(int64(a.values[3])), false)
}

func (d *descriptor) stat() (store.Stat, store.Errno) {
	if d.stream != "" {
		return store.Stat{Kind: d.kind(), Links: 1}, store.OK
	}
	return d.handle.Stat()
}

func statDescriptor(_ *System, d *descriptor, a args) store.Errno {
	st, errno := d.stat()
	if errno == store.OK {
		a.putStat(1, st)
	}
	return errno
}

func seek(_ *System, d *descriptor, a args) store.Errno {
	var from int64
	switch a.values[2] {
	case io.SeekStart:
	case io.SeekCurrent:
		from = d.offset
	case io.SeekEnd:
		st, errno := d.stat()
		if errno != store.OK {
			return errno
		}
		from = st.Size
	default:
		return store.EINVAL
	}
	to := from + int64(a.values[1]) // an overflow is negative too
	if to < 0 {
		return store.EINVAL
	}
	a.put64(3, to)
	d.offset = to
	return store.OK
}

func tell(_ *System, d *descriptor, a args) store.Errno {
	a.put64(1, d.offset)
	return store.OK
}

func advise(_ *System, _ *descriptor, a args) store.Errno {
	const lastAdvice = 5
	if a.values[3] > lastAdvice {
		return store.EINVAL
	}
	return store.OK
}

func (d *descriptor) truncate(size int64) store.Errno {
	if d.stream != "" || d.rights&rightWrite == 0 {
		return store.EINVAL
	}
	return d.handle.Truncate(size)
}

func setSize(_ *System, d *descriptor, a args) store.Errno { return d.truncate(int64(a.values[1])) }

func allocate(_ *System, d *descriptor, a args) store.Errno {
	offset, length := int64(a.values[1]), int64(a.values[2])
	st, errno := d.stat()
	switch {
	case d.rights&rightWrite == 0:
		return store.EBADF
	case offset < 0 || length < 0 || offset+length < 0:
		return store.EINVAL
	case errno != store.OK || offset+length <= st.Size:
		return errno
	}
	return d.truncate(offset + length)
}

// sync can take as long as the disk does, so the guest waits for it only until its deadline.
func sync(s *System, d *descriptor, _ args) store.Errno {
	if d.stream != "" {
		return store.EINVAL
	}
	select {
	case errno := <-d.handle.Sync():
		return errno
	case <-s.Deadline.Done():
		return store.EINTR
	}
}

// times reads the access time, modification time and flags that start at argument i.
func (a args) times(i int) (times store.Times, errno store.Errno) {
	flags := a.values[i+2]
	for n, field := range []**int64{&times.Accessed, &times.Modified} {
		const given, now = 1, 2
		switch flags >> (2 * n) & 3 {
		case given:
			*field = new(int64(a.values[i+n]))
		case now:
			*field = new(time.Now().UnixNano())
		case given | now:
			errno = store.EINVAL
		}
	}
	return times, errno
}

func setDescriptorTimes(_ *System, d *descriptor, a args) store.Errno {
	times, errno := a.times(1)
	if errno != store.OK || d.stream != "" {
		return store.EINVAL
	}
	return d.handle.SetTimes(times)
}
