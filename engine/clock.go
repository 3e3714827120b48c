package engine

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

var errTimeout = errors.New("the time limit was reached")

// turn is how long a guest computes before it lets other goroutines run. Go's own slice is 10 ms,
// and with that a few spinning guests would make each other late for their deadlines.
const turn = time.Millisecond

// clock is a call's time limit. Its context ends when the guest has to stop, for whatever reason.
type clock struct {
	context.Context
	cancel context.CancelCauseFunc
	origin time.Time
	// due is when time runs out, from origin. A running guest compares it with the time itself, so
	// that it does not depend on the timer's goroutine getting a processor.
	due      atomic.Int64
	lastTurn time.Duration

	// parent is the clock of the guest whose message to the host led to this call.
	parent *clock
	depth  int
	ticket *ticket

	mu    sync.Mutex
	timer *time.Timer
	left  time.Duration // while stopped
	stops int
}

type clockKey struct{}

// newClock returns a stopped clock.
func newClock(ctx context.Context, limit time.Duration) *clock {
	c := &clock{origin: time.Now(), left: limit, stops: 1}
	if c.parent, _ = ctx.Value(clockKey{}).(*clock); c.parent != nil {
		c.depth = c.parent.depth + 1
	}
	c.Context, c.cancel = context.WithCancelCause(context.WithValue(ctx, clockKey{}, c))
	c.due.Store(never)
	return c
}

const never = 1<<63 - 1

func (c *clock) start() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.stops--; c.stops == 0 && c.Err() == nil {
		c.due.Store(int64(time.Since(c.origin) + c.left))
		c.timer = time.AfterFunc(c.left, func() { c.cancel(errTimeout) })
	}
}

func (c *clock) stop() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.stops++; c.stops == 1 && c.timer != nil {
		c.timer.Stop()
		c.left = time.Duration(c.due.Swap(never)) - time.Since(c.origin)
	}
}

// Alive reports whether the guest may go on. Only the guest's goroutine calls it.
func (c *clock) Alive() bool {
	now := time.Since(c.origin)
	if now-c.lastTurn > turn {
		runtime.Gosched()
		now = time.Since(c.origin)
		c.lastTurn = now
	}
	if int64(now) >= c.due.Load() {
		c.cancel(errTimeout)
	}
	return c.Err() == nil
}

// StopClock takes the context of a [Call.Host], and keeps the time until resume is called from counting
// against the guest. The host must bound how often and for how long it does so.
func StopClock(ctx context.Context) (resume func()) {
	c, ok := ctx.Value(clockKey{}).(*clock)
	if !ok {
		return func() {}
	}
	c.stop()
	return sync.OnceFunc(c.start)
}

// Rest takes the context of a [Call.Host] that is about to wait a long time, and gives back to the budget
// the memory that the guest and those above it have not used. The host must bound how many rest at once.
func Rest(ctx context.Context) (wake func()) {
	c, ok := ctx.Value(clockKey{}).(*clock)
	if !ok {
		return func() {}
	}
	for above := c; above != nil; above = above.parent {
		above.ticket.rest()
	}
	return func() {
		for above := c; above != nil; above = above.parent {
			above.ticket.wake(ctx)
		}
	}
}
