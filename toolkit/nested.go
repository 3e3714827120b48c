package toolkit

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"
)

// maxDepth is how many calls may stand above one.
const maxDepth = 4

var errScriptObsolete = errors.New("its tool or policy changed, or was withdrawn, while it was paused")

// Inner is the tools that a running call's code can use: those of its agent and subject that are also
// in a list.
type Inner struct {
	// Paused, if set, is called when a call starts to wait for a person, and resume when that is over.
	Paused func() (resume func())

	flight *flight
	only   []string
}

// Inner returns the way for a sandbox's code to call the named tools.
func (in *Invocation) Inner(only []string) *Inner { return &Inner{flight: in.flight, only: only} }

// Tools lists them.
func (n *Inner) Tools(ctx context.Context) ([]Info, error) {
	if n.flight == nil {
		return nil, nil
	}
	infos, err := n.flight.kit.Tools(ctx, n.flight.Agent, n.flight.Subject)
	return slices.DeleteFunc(infos, func(i Info) bool { return !slices.Contains(n.only, i.Name) }), err
}

// Call passes a call through the whole gate, and waits for its end. While it awaits approval, so does
// every call above it. Only this process can run it, and it ends with ctx.
func (n *Inner) Call(ctx context.Context, tool string, arguments json.RawMessage) (Outcome, error) {
	f := n.flight
	if f == nil {
		return Outcome{Tool: tool, Status: NotFound, Error: "no tool can be called while arguments are checked"}, nil
	}
	q := &request{Call: Call{Agent: f.Agent, Subject: f.Subject, Tool: tool, Arguments: arguments, Trial: f.Trial}, parent: f, only: n.only}
	q.record.Tethered = true
	outcome, err := f.kit.pass(ctx, q)
	if err != nil || outcome.Status != PendingApproval {
		return outcome, err
	}
	if q.record, err = n.pause(ctx, q.record); err != nil || q.record.State != Approved {
		return q.record.outcome(), err
	}
	inner, outcome, err := f.kit.claim(ctx, q)
	if inner != nil {
		return inner.follow(ctx)
	} else if err != nil || outcome.Status != Running && outcome.Status != Busy {
		return outcome, err
	}
	r, err := f.kit.end(context.WithoutCancel(ctx), q.record, unlessClaimed(&Error{Status: Expired, Message: "the call could not be run in time"}))
	return r.outcome(), err
}

// pause returns a call's record once it is no longer pending.
func (n *Inner) pause(ctx context.Context, r Record) (_ Record, err error) {
	f, k, lasting := n.flight, n.flight.kit, context.WithoutCancel(ctx)
	giveUp := func(status Status, message string) (Record, error) {
		return k.end(lasting, r, unlessClaimed(&Error{Status: status, Message: message}))
	}
	release := k.admission.pause(r.Agent)
	if release == nil {
		return giveUp(Busy, "too many scripts are paused for approval; nothing was started, so try again once some are decided")
	}
	defer release()
	if n.Paused != nil {
		defer n.Paused()()
	}
	if k.options.Approver != nil {
		answered := make(chan struct{})
		go func(r Record) { k.consult(ctx, &r); close(answered) }(r)
		for waiting := true; waiting && err == nil; {
			select {
			case <-answered:
				waiting = false
			case <-ctx.Done():
				waiting = false
			case <-time.After(k.options.Lease / 4):
			}
			r, err = k.hold(lasting, r)
		}
	}
	if err == nil && r.State == Pending {
		f.await(lasting, r.ID)
		defer f.await(lasting, "")
	}
	for err == nil && r.State == Pending && ctx.Err() == nil {
		changed := k.changes()
		if r, err = k.hold(lasting, r); err == nil && r.State == Pending {
			select {
			case <-changed:
			case <-time.After(pollTime):
			case <-ctx.Done():
			}
		}
	}
	if err == nil {
		err = f.checkCurrent(lasting)
	}
	if err == nil && (ctx.Err() != nil || f.stopped()) {
		return giveUp(Expired, "the script that made this call has ended, so the call did not run")
	}
	return r, err
}

// hold returns a tethered call's record, and renews its lease when that is due. While the store is out of
// reach, the call is as it was.
func (k *Kit) hold(ctx context.Context, was Record) (Record, error) {
	r, err := k.current(ctx, was.ID)
	if err == nil {
		r, err = k.update(ctx, r, func(r *Record) bool {
			due := r.State != Done && time.Until(r.Lease) < k.options.Lease*3/4
			r.Lease = time.Now().Add(k.options.Lease).UTC()
			return due
		})
	}
	if k.unavailable(err) {
		return was, nil
	}
	return r, err
}

// await marks a flight, and those above it, as paused for an approval, or with "" as going on.
func (f *flight) await(ctx context.Context, id string) {
	for above := f; above != nil; above = above.parent {
		above.mu.Lock()
		if !above.ended {
			above.paused.Store(id != "")
			if above.save(ctx, func(r *Record) { r.Awaiting = id }) != nil {
				above.record.Awaiting = id // its own caller can still be told
			}
			select {
			case above.news <- struct{}{}:
			default:
			}
		}
		above.mu.Unlock()
	}
	f.kit.notify()
}

// checkCurrent cancels the paused flights whose tools have changed or were withdrawn, perhaps by another process.
func (f *flight) checkCurrent(ctx context.Context) error {
	for above := f; above != nil; above = above.parent {
		v, err := f.kit.view(ctx, above.Agent, above.Subject)
		if err != nil {
			return err
		}
		if v.obsolete(&Record{Tool: above.Tool, Signature: above.entry.signature}) != nil {
			above.cancel(errScriptObsolete)
		}
	}
	return nil
}

// stopped is true once a flight or one above it has been canceled, which takes a moment to reach the ones below.
func (f *flight) stopped() bool {
	return f != nil && (f.running.Err() != nil || f.parent.stopped())
}
