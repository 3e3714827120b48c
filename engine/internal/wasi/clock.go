package wasi

import (
	"math"
	"slices"
	"time"

	"github.com/belljar/belljar/engine/internal/store"
)

const (
	clockReal = iota
	clockMonotonic
	clockProcess
	clockThread
)

// The monotonic clock counts from a fixed date, so that it does not run backwards for a guest whose
// snapshot another process made.
var (
	processStart   = time.Now()
	monotonicStart = processStart.Sub(time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)).Abs()
)

func (s *System) now(clock uint64) (int64, store.Errno) {
	switch clock {
	case clockReal:
		return time.Now().UnixNano(), store.OK
	case clockMonotonic:
		return int64(monotonicStart + time.Since(processStart)), store.OK
	case clockProcess, clockThread:
		return int64(time.Since(s.started)), store.OK
	}
	return 0, store.EINVAL
}

func (s *System) clockResolution(a args) store.Errno {
	_, errno := s.now(a.values[0])
	if errno == store.OK {
		a.put64(1, 1)
	}
	return errno
}

func (s *System) clockTime(a args) store.Errno {
	now, errno := s.now(a.values[0])
	if errno == store.OK {
		a.put64(2, now)
	}
	return errno
}

const (
	maxSubscriptions = 4096
	subscriptionSize = 48
	eventSize        = 32

	eventClock = 0
	eventRead  = 1
	eventWrite = 2

	forever = time.Duration(math.MaxInt64)
)

// subscription is one thing that poll_oneoff waits for.
type subscription struct {
	userData uint64
	kind     byte
	errno    store.Errno
	after    time.Duration // until it is due
	stdin    bool
}

func (s *System) subscribe(b []byte) subscription {
	sub := subscription{userData: le.Uint64(b), kind: b[8]}
	target := uint64(le.Uint32(b[16:]))
	switch d := s.descriptor(target); {
	case sub.kind == eventClock:
		var now int64
		now, sub.errno = s.now(target)
		sub.after = time.Duration(min(le.Uint64(b[24:]), math.MaxInt64))
		if absolute := b[40]&1 != 0; absolute {
			sub.after -= time.Duration(now)
		}
	case sub.kind != eventRead && sub.kind != eventWrite:
		sub.errno = store.EINVAL
	case d == nil:
		sub.errno = store.EBADF
	case sub.kind == eventRead && d.stream == "stdin":
		sub.stdin, sub.after = true, forever
	}
	if sub.errno != store.OK {
		sub.after = 0
	}
	return sub
}

func (s *System) poll(a args) store.Errno {
	count := a.values[2]
	if count == 0 || count > maxSubscriptions {
		return store.EINVAL
	}
	events := a.at(1, count*eventSize)
	subs := make([]subscription, 0, count)
	first := forever
	var stdin <-chan struct{}
	for b := range slices.Chunk(a.at(0, count*subscriptionSize), subscriptionSize) {
		sub := s.subscribe(b)
		if subs, first = append(subs, sub), min(first, sub.after); sub.stdin {
			stdin = s.stdin.ready()
		}
	}

	start := time.Now()
	if first > 0 {
		timer := time.NewTimer(first)
		defer timer.Stop()
		select {
		case <-timer.C:
		case <-stdin:
		case <-s.Deadline.Done():
			return store.EINTR
		}
		s.started = s.started.Add(time.Since(start)) // waiting is not processor time
	}
	waited, n := time.Since(start), 0
	for _, sub := range subs {
		if sub.after <= waited || sub.stdin && isClosed(stdin) {
			event := events[n*eventSize:][:eventSize]
			clear(event)
			le.PutUint64(event, sub.userData)
			le.PutUint16(event[8:], uint16(sub.errno))
			event[10] = sub.kind
			n++
		}
	}
	a.put32(3, n)
	return store.OK
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
