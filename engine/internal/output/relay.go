package output

import (
	"context"
	"io"
	"sync"
)

// Relay writes to two writers, in order, on a goroutine of its own. Its queue needs no bound beyond
// that of the captures that feed it.
type Relay struct {
	writers [2]io.Writer
	mu      sync.Mutex
	queue   []byte
	second  []bool        // for each byte of queue, whether it is for the second writer
	idle    chan struct{} // nil, or closed once the goroutine has emptied the queue
}

// NewRelay returns a relay. A nil writer gets nothing.
func NewRelay(first, second io.Writer) *Relay { return &Relay{writers: [2]io.Writer{first, second}} }

// To returns a function that queues bytes for the first writer (0) or the second (1), or nil.
func (r *Relay) To(which int) func([]byte) {
	if r.writers[which] == nil {
		return nil
	}
	return func(p []byte) {
		r.mu.Lock()
		defer r.mu.Unlock()
		for range p {
			r.second = append(r.second, which == 1)
		}
		if r.queue = append(r.queue, p...); r.idle == nil && len(p) > 0 {
			r.idle = make(chan struct{})
			go r.drain()
		}
	}
}

// take removes the next run of bytes for one writer, or ends the goroutine's turn.
func (r *Relay) take() (w io.Writer, p []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.queue) == 0 {
		close(r.idle)
		r.idle = nil
		return nil, nil
	}
	n := 1
	for n < len(r.queue) && r.second[n] == r.second[0] {
		n++
	}
	if w = r.writers[0]; r.second[0] {
		w = r.writers[1]
	}
	p, r.queue, r.second = r.queue[:n:n], r.queue[n:], r.second[n:]
	return w, p
}

func (r *Relay) drain() {
	for w, p := r.take(); w != nil; w, p = r.take() {
		_, _ = w.Write(p) // the capture has the bytes whatever becomes of the copy
	}
}

// Wait reports whether everything was written before ctx ended.
func (r *Relay) Wait(ctx context.Context) bool {
	r.mu.Lock()
	idle := r.idle
	r.mu.Unlock()
	if idle == nil {
		return true
	}
	select {
	case <-idle:
		return true
	case <-ctx.Done():
		return false
	}
}

// Abandon drops what has not been written. A write that is under way is left to finish.
func (r *Relay) Abandon() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.queue, r.second = nil, nil
}
