package engine

import (
	"cmp"
	"context"
	"errors"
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

// budget admits calls by what their limits would let them take.
type budget struct {
	memory, descriptors pool
	wait                time.Duration
}

type pool struct {
	*semaphore.Weighted
	size int64
}

func newPool(size int64) pool { return pool{semaphore.NewWeighted(size), size} }

func newBudget(memory int64) *budget {
	return &budget{newPool(cmp.Or(max(memory, 0), machineMemory())), newPool(descriptorLimit() * 3 / 4), queueTime}
}

// admit waits for room. A call that is larger than the whole budget runs alone.
func (b *budget) admit(ctx context.Context, pol *policy.Policy) (release func(), err error) {
	limits := pol.Limits()
	memory := min(limits.Memory+max(limits.Disk, 0)+2*max(limits.Output, 0)+nativeStack, b.memory.size)
	var descriptors int64
	if mounts := len(pol.Mounts()); mounts > 0 {
		descriptors = min(max(limits.OpenFiles, 0)+int64(mounts), b.descriptors.size)
	}
	if err := b.take(ctx, b.memory, memory); err != nil {
		return nil, err
	}
	if err := b.take(ctx, b.descriptors, descriptors); err != nil {
		b.memory.Release(memory)
		return nil, err
	}
	return func() {
		b.descriptors.Release(descriptors)
		b.memory.Release(memory)
	}, nil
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
