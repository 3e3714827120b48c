// Package output bounds what a guest prints, and passes it on without ever making the guest wait.
package output

import (
	"fmt"
	"unicode/utf8"
)

// Capture keeps the head and the tail of one stream.
type Capture struct {
	limit      int
	head, tail []byte
	total      int64
	emit       func([]byte)
}

// NewCapture keeps up to limit bytes. It passes them to emit, if that is not nil: the head as it
// comes, and the rest at Finish, when it is known what the tail is.
func NewCapture(limit int64, emit func([]byte)) *Capture {
	if emit == nil {
		emit = func([]byte) {}
	}
	return &Capture{limit: int(max(limit, 0)), emit: emit}
}

func (c *Capture) Write(p []byte) (int, error) {
	c.total += int64(len(p))
	rest := p
	if int64(len(c.head)) == c.total-int64(len(p)) { // nothing has gone to the tail yet
		n := max(0, min(len(p), c.limit/2-len(c.head)))
		c.head, rest = append(c.head, p[:n]...), p[n:]
		c.emit(p[:n])
		// A character that has begun in the head ends there.
		for len(rest) > 0 && len(c.head) < min(c.limit/2+utf8.UTFMax-1, c.limit) && !utf8.RuneStart(rest[0]) {
			c.head = append(c.head, rest[0])
			c.emit(rest[:1])
			rest = rest[1:]
		}
	}
	room := c.limit - len(c.head)
	rest = rest[max(0, len(rest)-room):]
	if len(c.tail)+len(rest) > 2*room {
		c.tail = append(c.tail[:0], c.tail[len(c.tail)-(room-len(rest)):]...)
	}
	c.tail = append(c.tail, rest...)
	return len(p), nil
}

// Finish returns what was kept, and how many bytes were not. A note stands in their place; it counts
// towards the limit, unless that is too small to hold it.
func (c *Capture) Finish() (kept []byte, dropped int64) {
	const noteRoom = 48
	rest := c.tail
	if c.total > int64(c.limit) {
		room := c.limit - len(c.head)
		if room >= 2*noteRoom {
			room -= noteRoom
		}
		tail := c.tail[len(c.tail)-room:]
		for i := 1; i < utf8.UTFMax && len(tail) > 0 && !utf8.RuneStart(tail[0]); i++ {
			tail = tail[1:]
		}
		dropped = c.total - int64(len(c.head)+len(tail))
		rest = append(fmt.Appendf(nil, "\n[... %d bytes dropped ...]\n", dropped), tail...)
	}
	c.emit(rest)
	return append(c.head, rest...), dropped
}
