package engine

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/belljar/belljar/policy"
)

// ErrBusy means that too many calls were running for this one to start. It can be tried again.
var ErrBusy = errors.New("too many calls are running; try again shortly")

const (
	queueTime = 10 * time.Second
	// nativeStack is about what a guest's call stack can reach, outside its memory limit.
	nativeStack = 128 << 20
)

// budget admits calls by what their limits would let them take. Calls that a guest causes have a smaller
// budget for each depth, so that they never wait for the calls that are waiting for them.
type budget struct {
	levels [6]struct{ memory, descriptors pool }
	wait   time.Duration
}

type pool struct {
	*semaphore.Weighted
	size int64
}

func newPool(size int64) pool { return pool{semaphore.NewWeighted(size), size} }

func newBudget(memory int64) *budget {
	b, memory := &budget{wait: queueTime}, cmp.Or(max(memory, 0), machineMemory())
	for depth := range b.levels {
		share := min(depth, 1) + depth // all, a quarter, an eighth...
		b.levels[depth].memory, b.levels[depth].descriptors = newPool(max(memory>>share, 1)), newPool(max(descriptorLimit()/2>>share, 1))
	}
	return b
}

// ticket is what one call has taken.
type ticket struct {
	budget              *budget
	memory, descriptors pool
	wanted, files       int64
	used                atomic.Int64 // of the memory, when the guest last called the host

	mu       sync.Mutex
	held     int64
	released bool
}

// admit waits for room. A call that is larger than the whole budget runs alone.
func (b *budget) admit(ctx context.Context, pol *policy.Policy, depth int) (*ticket, error) {
	limits, level := pol.Limits(), b.levels[min(depth, len(b.levels)-1)]
	t := &ticket{budget: b, memory: level.memory, descriptors: level.descriptors}
	t.wanted = min(limits.Memory+max(limits.Disk, 0)+2*max(limits.Output, 0)+nativeStack, t.memory.size)
	if mounts := len(pol.Mounts()); mounts > 0 {
		t.files = min(max(limits.OpenFiles, 0)+int64(mounts), t.descriptors.size)
	}
	if err := b.take(ctx, t.memory, t.wanted); err != nil {
		return nil, err
	}
	if err := b.take(ctx, t.descriptors, t.files); err != nil {
		t.memory.Release(t.wanted)
		return nil, err
	}
	t.held = t.wanted
	return t, nil
}

func (t *ticket) release() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.descriptors.Release(t.files)
	t.memory.Release(t.held)
	t.held, t.released = 0, true
}

func (t *ticket) rest() {
	t.mu.Lock()
	defer t.mu.Unlock()
	kept := min(t.held, t.used.Load())
	t.memory.Release(t.held - kept)
	t.held = kept
}

// wake goes over the budget rather than fail a guest that is half-way through its work.
func (t *ticket) wake(ctx context.Context) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.released && t.budget.take(ctx, t.memory, t.wanted-t.held) == nil {
		t.held = t.wanted
	}
}

func (b *budget) take(ctx context.Context, from pool, n int64) error {
	if n == 0 || from.TryAcquire(n) {
		return nil
	}
	ctx, cancel := context.WithTimeoutCause(ctx, b.wait, ErrBusy)
	defer cancel()
	if from.Acquire(ctx, n) != nil {
		return context.Cause(ctx)
	}
	return nil
}
