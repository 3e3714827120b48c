package toolkit

import (
	"context"
	"errors"
	"sync"
	"time"

	"go.uber.org/zap"
)

const (
	// pollTime is how soon a kit notices what another process has done.
	pollTime = 100 * time.Millisecond
	// headStart is how long an approved call is left to its Home.
	headStart = 2 * time.Second
)

// Wait waits for a call to end, through its approval. If the call is approved and nobody has claimed it,
// this kit runs it, once among all that share the store. When ctx ends, Wait returns the outcome so far,
// and the call goes on.
func (k *Kit) Wait(ctx context.Context, id string) (Outcome, error) {
	return k.await(ctx, id, func(o Outcome) bool { return o.Status.Final() })
}

// Resume is Wait, but returns as soon as the call needs a person.
func (k *Kit) Resume(ctx context.Context, id string) (Outcome, error) {
	return k.await(ctx, id, func(o Outcome) bool { return o.Status != Running })
}

func (k *Kit) await(ctx context.Context, id string, enough func(Outcome) bool) (Outcome, error) {
	lasting := context.WithoutCancel(ctx)
	var started *flight
	for {
		changed := k.changes()
		if started.hasEnded() {
			return started.outcome, started.err
		}
		r, err := k.current(lasting, id)
		outcome := r.outcome()
		if err == nil && r.Awaiting != "" && k.decided(lasting, r.Awaiting) { // the script is about to go on
			r.Awaiting = ""
			outcome = r.outcome()
		}
		if err == nil && r.State == Approved && !r.Tethered && started == nil {
			if started, outcome, err = k.claim(ctx, &request{record: r}); started != nil {
				go started.fly()
			}
		}
		if err != nil || enough(outcome) || ctx.Err() != nil {
			return outcome, err
		}
		select {
		case <-changed:
		case <-time.After(pollTime):
		case <-ctx.Done():
		}
	}
}

func (k *Kit) decided(ctx context.Context, id string) bool {
	r, err := k.store.Get(ctx, id)
	return err == nil && r.State != Pending
}

func (f *flight) hasEnded() bool {
	if f == nil {
		return false
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.ended
}

// claim makes an approved call this kit's, if all that it was approved under still holds. Without a
// flight, the outcome says why not.
func (k *Kit) claim(ctx context.Context, q *request) (*flight, Outcome, error) {
	r, lasting := q.record, context.WithoutCancel(ctx)
	notHere := func(status Status, message string) (*flight, Outcome, error) {
		return nil, Outcome{ID: r.ID, Tool: r.Tool, Status: status, Error: message}, nil
	}
	if r.Scope != k.options.Scope {
		return notHere(NotFound, "the call is approved, but belongs to another configuration; resume it with that one")
	}
	release := func() {}
	if r.Home != "" && r.Home != k.id && time.Since(r.Decided) < headStart || time.Now().Before(r.Later) {
		return nil, r.outcome(), nil
	} else if !r.Tethered {
		if release = k.admission.admit(ctx, r.Agent); release == nil && ctx.Err() != nil {
			return nil, r.outcome(), nil //nolint:nilerr // the wait is over, and the call is as it was
		} else if release == nil {
			return notHere(Busy, "too many calls are running; this one is still approved, so ask for its outcome again shortly")
		}
	}
	v, err := k.view(lasting, r.Agent, r.Subject)
	if no := v.obsolete(&r); err != nil || no != nil {
		if release(); v.loading != nil {
			return notHere(Busy, v.loading())
		} else if err == nil {
			r, err = k.end(lasting, r, unlessClaimed(no))
		}
		return nil, r.outcome(), err
	}

	q.Call, q.entry = Call{Agent: r.Agent, Subject: r.Subject, Tool: r.Tool, Arguments: r.Arguments, Trial: r.Trial}, v.find(r.Tool)
	if q.all, _, err = q.entry.validate(q.Call); err != nil {
		release()
		r, err = k.end(lasting, r, unlessClaimed(&Error{Status: InvalidArguments, Message: "invalid arguments: " + err.Error()}))
		return nil, r.outcome(), err
	}
	_, q.secrets = v.redact(r.Tool, r.Arguments, true)
	f := k.newFlight(ctx, q, release)
	if f == nil && !k.flying(r.ID) && k.isClosed() {
		return notHere(Busy, errClosing.Error()+"; the call is still approved")
	} else if f == nil {
		return nil, r.outcome(), nil
	}
	won := false
	q.record, err = k.update(lasting, r, func(r *Record) bool {
		if won = r.State == Approved && time.Now().Before(r.Expires); won {
			r.State, r.Owner, r.Lease = Claimed, k.id, time.Now().Add(k.options.Lease).UTC()
		}
		return won
	})
	if !won || err != nil {
		f.land()
		f = nil
	}
	return f, q.record.outcome(), err
}

func (k *Kit) isClosed() bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.closed
}

// Serve runs approved calls without anyone waiting for them, ends overdue ones, and tells subscribers
// what other processes do to waiting calls. It returns when ctx ends.
func (k *Kit) Serve(ctx context.Context) {
	var before map[string]State
	var claiming sync.Map
	k.serving.Store(true)
	defer k.serving.Store(false)
	for tick := time.Tick(2 * pollTime); ctx.Err() == nil; {
		before = k.withAsked(before)
		open, err := k.open(ctx)
		if err != nil && !errors.Is(err, ctx.Err()) && !k.unavailable(err) {
			k.logger.Error("the store cannot be read", zap.Error(err))
		} else if err == nil {
			before = k.announce(ctx, before, open)
		}
		for _, r := range open {
			if f := k.flight(r.ID); f != nil && r.Stop {
				f.cancel(errGaveUp)
			}
			if r.State != Approved || r.Tethered || r.Scope != k.options.Scope {
				continue
			}
			if _, already := claiming.LoadOrStore(r.ID, true); !already {
				go func() {
					defer claiming.Delete(r.ID)
					k.volunteer(ctx, r)
				}()
			}
		}
		select {
		case <-tick:
		case <-k.decisions:
		case <-ctx.Done():
		}
	}
}

// withAsked adds the calls that this kit has made pending, since another may decide one between two looks.
func (k *Kit) withAsked(states map[string]State) map[string]State {
	k.asking.Lock()
	defer k.asking.Unlock()
	if states != nil {
		for _, id := range k.asked {
			states[id] = Pending
		}
		k.asked = nil
	}
	return states
}

// volunteer runs an approved call if this kit has its tool as it was. If not, it may be this kit that is
// out of date, so the call is left for another.
func (k *Kit) volunteer(ctx context.Context, r Record) {
	v, err := k.view(ctx, r.Agent, r.Subject)
	if err != nil || v.obsolete(&r) != nil {
		return
	}
	if r, err = k.store.Get(ctx, r.ID); err == nil && r.State == Approved {
		if f, _, _ := k.claim(ctx, &request{record: r}); f != nil {
			f.fly()
		}
	}
}

// announce publishes the changes that other kits made to the open calls, and returns their states.
func (k *Kit) announce(ctx context.Context, before map[string]State, open []Record) map[string]State {
	now := map[string]State{}
	for _, r := range open {
		if r.Durable {
			now[r.ID] = r.State
		}
		if before != nil && before[r.ID] == "" && r.State == Pending && r.Writer != k.id {
			if whole, err := k.store.Get(ctx, r.ID); err == nil {
				r = whole
			}
			k.publish(r.event(ApprovalRequested))
		}
	}
	for id, was := range before {
		if was == now[id] {
			continue
		}
		r, err := k.store.Get(ctx, id)
		if r.Error = ""; err != nil { // the error may quote a secret
			continue
		}
		if was == Pending && r.Decider != k.id {
			k.publish(r.event(ApprovalResolved))
		}
		if r.State == Done && now[id] == "" && r.Writer != k.id {
			k.publish(r.event(ToolFinished))
		}
	}
	return now
}
