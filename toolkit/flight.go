package toolkit

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/belljar/belljar/toolkit/internal/tree"
)

// keptDenials is how many a record holds. The log has them all.
const keptDenials = 20

// flight is a call that this kit has claimed and is running.
type flight struct {
	*request
	ID      string
	kit     *Kit
	depth   int
	running context.Context
	cancel  context.CancelCauseFunc
	// users counts the flight itself, and attempts that have not returned. The last gives up the turn.
	users   atomic.Int32
	release func()

	paused atomic.Bool
	// risky is set once it has started a call that is not idempotent.
	risky atomic.Bool
	// postponed is set, before it ends, if it was approved and could not start.
	postponed bool
	// news gets a value when it pauses, and is closed when it has ended.
	news chan struct{}

	mu      sync.Mutex // over the rest, and request.record
	renewal *time.Timer
	report  Report
	ended   bool
	outcome Outcome
	err     error
}

// begin runs a call that needs no approval.
func (k *Kit) begin(ctx context.Context, q *request, release func()) (Outcome, error) {
	r := &q.record
	r.State, r.Owner, r.Lease = Claimed, k.id, time.Now().Add(k.options.Lease).UTC()
	f := k.newFlight(ctx, q, release)
	if f == nil {
		return k.refuse(context.WithoutCancel(ctx), q, &Error{Status: Busy, Message: errClosing.Error() + "; nothing was started"})
	}
	if outcome, created, err := k.create(ctx, r); !created {
		f.land()
		return outcome, err
	}
	return f.follow(ctx)
}

// newFlight returns nil, and gives up the turn, if the kit is closing or is running the call already.
func (k *Kit) newFlight(ctx context.Context, q *request, release func()) *flight {
	f := &flight{request: q, ID: q.record.ID, kit: k, release: release, news: make(chan struct{}, 1)}
	if q.parent != nil {
		f.depth = q.parent.depth + 1
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.closed && q.parent == nil || k.flights[f.ID] != nil {
		release()
		return nil
	}
	f.running, f.cancel = context.WithCancelCause(context.WithoutCancel(ctx))
	f.users.Store(1)
	k.flights[f.ID] = f
	return f
}

func (f *flight) leave() {
	if f.users.Add(-1) == 0 {
		f.release()
	}
}

func (f *flight) land() {
	f.cancel(nil)
	f.leave()
	f.kit.mu.Lock()
	delete(f.kit.flights, f.ID)
	f.kit.mu.Unlock()
	close(f.news)
	f.kit.notify()
}

// follow runs a flight, and cancels it if ctx ends before it has ended or paused. A script's own calls
// are followed to their end.
func (f *flight) follow(ctx context.Context) (Outcome, error) {
	first, finish := f.takeOff()
	// A first attempt that simply succeeds is finished here, which saves waking a goroutine.
	var returned, late <-chan struct{}
	detach := sync.OnceFunc(func() { returned, late = nil, nil; go finish() })
	if first == nil {
		detach()
	} else {
		returned, late = first.returned, first.ctx.Done()
	}
	for done := ctx.Done(); ; {
		select {
		case <-returned:
			if first.err == nil {
				finish()
				return f.outcome, f.err
			}
			detach()
			continue
		case <-late:
			detach()
			continue
		case <-done:
			f.cancel(context.Cause(ctx))
			done = nil
			continue
		case <-f.news:
			detach()
		}
		f.mu.Lock()
		outcome, err, ended := f.outcome, f.err, f.ended
		if !ended {
			outcome = f.record.outcome()
		}
		f.mu.Unlock()
		if ended || outcome.Status == PendingApproval && f.parent == nil && ctx.Err() == nil {
			return outcome, err
		}
	}
}

// save changes the flight's record, unless it is no longer this kit's. The caller holds f.mu.
func (f *flight) save(ctx context.Context, change func(*Record)) error {
	saved, err := f.kit.update(ctx, f.record, func(r *Record) bool {
		// An outcome that was given up as unknown can still be told.
		mine := r.Owner == f.kit.id && (r.State == Claimed || f.ended && r.Status == UnknownOutcome)
		if mine {
			change(r)
		}
		return mine
	})
	if err == nil {
		f.record = saved
	}
	return err
}

func (f *flight) renew() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.ended {
		return
	}
	lease := f.kit.options.Lease
	if err := f.save(context.Background(), func(r *Record) { r.Lease = time.Now().Add(lease).UTC() }); err != nil {
		f.kit.logger.Error("a claim cannot be renewed", zap.String("id", f.ID), zap.Error(err))
	} else if f.record.Stop {
		f.cancel(errGaveUp)
	}
	f.renewal.Reset(lease / 4)
}

func (f *flight) fly() {
	_, finish := f.takeOff()
	finish()
}

// takeOff logs the start and, unless that fails, starts the first attempt. finish does all the rest.
func (f *flight) takeOff() (first *attempt, finish func()) {
	start := time.Now()
	f.mu.Lock()
	f.renewal = time.AfterFunc(f.kit.options.Lease/4, f.renew)
	event, durable := f.record.event(ToolStarted), f.record.Durable
	f.mu.Unlock()
	unlogged := f.kit.emit(context.WithoutCancel(f.running), event, durable)
	if unlogged == nil {
		first = f.try(1)
	}
	return first, func() { f.finish(first, start, unlogged) }
}

func (f *flight) finish(first *attempt, start time.Time, unlogged error) {
	k, lasting := f.kit, context.WithoutCancel(f.running)
	defer f.land()
	f.mu.Lock()
	final := f.record
	f.mu.Unlock()
	var end *Error
	if unlogged == nil {
		end, final.Attempts = f.attempts(first)
	} else {
		end = &Error{Status: Busy, Message: "the call could not be logged, so nothing was started; tell the operator"}
	}
	if end.Value != nil || end.Status == OK {
		var err error
		if final.Value, err = marshal(end.Value); err != nil {
			end = &Error{Status: Failed, Message: "the tool ran, but its result cannot be returned: " + err.Error()}
		}
	}
	if f.postponed = end.Status == Busy && final.Arguments != nil && !final.Tethered; f.postponed {
		end.Message += ". The call is still approved: do not make it again, but ask for its outcome by its id"
	}
	k.conclude(&final, end.Status, end.Message)

	f.mu.Lock()
	defer f.mu.Unlock()
	f.renewal.Stop()
	f.ended, f.outcome = true, final.outcome()
	event := final.event(ToolFinished)
	event.DurationMS, event.Report = float64(time.Since(start).Microseconds())/1000, f.report
	event.scrub(f.secrets)
	if !f.postponed {
		_ = k.emit(lasting, event, final.Durable) // the tool has run, and its outcome must not be lost over this
	}
	f.err = unlogged
	store := func() error { return f.save(lasting, func(r *Record) { f.store(r, &final) }) }
	stored := store()
	if stored != nil {
		k.logger.Error("an outcome cannot be stored", zap.String("id", f.ID), zap.Error(stored))
	}
	k.persist(stored, func() error {
		f.mu.Lock()
		defer f.mu.Unlock()
		return store()
	})
	k.tidy(lasting, &final)
}

// store puts the end of the flight in its record. One that did not start keeps its approval, or else frees its key.
func (f *flight) store(r, final *Record) {
	if f.postponed && r.State == Claimed {
		if r.State, r.Owner, r.Lease = Approved, "", (time.Time{}); f.err == nil {
			r.Later = time.Now().Add(headStart).UTC()
		}
		return
	} else if final.Status == Busy || final.Status == SignatureDrift && !f.risky.Load() {
		r.Key = ""
	}
	f.kit.conclude(r, final.Status, final.Error)
	r.Error, r.Value, r.Attempts, r.Denials = final.Error, final.Value, final.Attempts, f.report.Denials[:min(len(f.report.Denials), keptDenials)]
}

func marshal(value any) (text []byte, err error) {
	defer func() {
		if recover() != nil {
			text, err = nil, errors.New("marshalling it panicked")
		}
	}()
	if text, err = tree.Marshal(value); err != nil {
		return nil, err
	} else if len(text) > MaxValue {
		return nil, fmt.Errorf("it is larger than %d MiB", MaxValue>>20)
	}
	return text, nil
}
