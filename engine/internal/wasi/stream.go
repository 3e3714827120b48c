package wasi

import (
	"crypto/rand"
	"errors"
	"io"
	"slices"

	"github.com/belljar/belljar/engine/internal/store"
)

// Devices are the streams that can have a name in /dev.
var Devices = []string{"null", "zero", "random", "urandom", "stdin", "stdout", "stderr"}

func (s *System) readStream(name string, p []byte, mayWait bool) (int, store.Errno) {
	switch name {
	case "stdin":
		return s.stdin.read(p, mayWait, s.Deadline.Done())
	case "zero":
		clear(p)
	case "random", "urandom":
		rand.Read(p)
	default:
		return 0, store.OK
	}
	return len(p), store.OK
}

func (s *System) writeStream(name string, p []byte) (int, store.Errno) {
	var err error
	switch name {
	case "stdout":
		_, err = s.Stdout.Write(p)
	case "stderr":
		_, err = s.Stderr.Write(p)
	}
	if err != nil {
		return 0, store.EIO
	}
	return len(p), store.OK
}

func (s *System) random(a args) store.Errno {
	for piece := range slices.Chunk(a.buffer(0), pieceSize) {
		if !s.Deadline.Alive() {
			return store.EINTR
		}
		rand.Read(piece)
	}
	return store.OK
}

// input reads the host's reader on another goroutine, and only when asked, so that a deadline can
// end the wait.
type input struct {
	from    io.Reader
	pending chan struct{} // closed when the read under way has set the fields below
	data    []byte
	err     error
	buffer  []byte
}

var closed = func() chan struct{} {
	c := make(chan struct{})
	close(c)
	return c
}()

// ready returns a channel that is closed once a read would not wait.
func (in *input) ready() <-chan struct{} {
	if in.pending != nil {
		return in.pending
	}
	if in.from == nil || len(in.data) > 0 || in.err != nil {
		return closed
	}
	if in.buffer == nil {
		in.buffer = make([]byte, 32<<10)
	}
	done := make(chan struct{})
	in.pending = done
	go func() {
		n, err := io.ReadAtLeast(in.from, in.buffer, 1)
		in.data, in.err = in.buffer[:n], err
		close(done)
	}()
	return done
}

func (in *input) read(p []byte, mayWait bool, stop <-chan struct{}) (int, store.Errno) {
	if !mayWait && (in.pending != nil || len(in.data) == 0) {
		return 0, store.OK
	}
	select {
	case <-in.ready():
	case <-stop:
		return 0, store.EINTR
	}
	n := copy(p, in.data)
	in.pending, in.data = nil, in.data[n:]
	if n == 0 && in.err != nil && !errors.Is(in.err, io.EOF) {
		return 0, store.EIO
	}
	return n, store.OK
}
