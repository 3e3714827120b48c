package toolkit

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/belljar/belljar/internal/visible"
)

// ErrKeyReused means that a call's Key was used before, for another tool or other arguments.
var ErrKeyReused = errors.New("the idempotency key was already used for a different call")

const tooBusy = "too many calls are running or waiting; nothing was started, so try again shortly"

// request is a call on its way through the gate.
type request struct {
	Call
	record Record
	entry  *entry
	all    json.RawMessage // the handler's arguments
	// redacted is the arguments without the secrets, and whole.
	redacted json.RawMessage
	secrets  []string
	decoded  *decoded
	parent   *flight
	// only narrows the view of a call from a script, if the record is tethered.
	only []string
}

// Call passes a call through the gate, and waits for the tool. It does not wait for a person: the outcome
// is then PendingApproval, and [Kit.Decide] and [Kit.Wait] take it from there. Ending ctx cancels the
// tool, unless its script has paused.
func (k *Kit) Call(ctx context.Context, call Call) (Outcome, error) {
	q := &request{Call: call}
	if in := InvocationOf(ctx); in != nil && in.flight != nil && in.flight.kit == k {
		q.parent = in.flight
	}
	return k.pass(ctx, q)
}

func (k *Kit) pass(ctx context.Context, q *request) (Outcome, error) {
	if err := checkNames(q.Agent, q.Subject, q.Key); err != nil {
		return Outcome{}, err
	}
	lasting := context.WithoutCancel(ctx)
	r := &q.record
	r.ID, r.Created, r.Scope, r.Writer = uuid.NewString(), time.Now().UTC(), k.options.Scope, k.id
	r.Agent, r.Subject, r.Tool, r.Trial = q.Agent, q.Subject, visible.Clip(q.Tool, 80), q.Trial
	if q.parent != nil {
		r.Parent = q.parent.ID
	}
	if q.Key != "" {
		r.Key = digest(fmt.Appendf(nil, "%q %q %q", q.Agent, q.Subject, q.Key))
		asked := canonical(q.Arguments)
		if asked == nil {
			asked = q.Arguments
		}
		r.Request, r.Durable = digest(fmt.Appendf(nil, "%q %s", q.Tool, asked)), true
		if outcome, repeated, err := k.repeat(ctx, r); repeated || err != nil {
			return outcome, err
		}
	}

	v, err := k.view(lasting, q.Agent, q.Subject)
	if err != nil {
		return Outcome{}, err
	}
	if v.entries[q.Tool] == nil && v.loading != nil {
		v.loading() // which may find that the rest of the tools have come
		v.catalog = k.catalog.Load()
	}
	if no := q.screen(v); no != nil {
		return k.refuse(lasting, q, no)
	}
	release := func() {}
	if q.parent == nil { // a nested call runs in its parent's turn, so it never waits for one
		if release = k.admission.admit(ctx, q.Agent); release == nil {
			return k.refuse(lasting, q, unlessCanceled(ctx, &Error{Status: Busy, Message: tooBusy}))
		}
	}
	if no := unlessCanceled(ctx, k.check(ctx, q)); no != nil {
		release()
		return k.refuse(lasting, q, no)
	}
	for above := q.parent; above != nil && !q.entry.Idempotent; above = above.parent {
		above.risky.Store(true)
	}
	if !q.entry.ApprovalRequired {
		return k.begin(ctx, q, release)
	}
	release()
	return k.ask(ctx, q)
}

func unlessCanceled(ctx context.Context, no *Error) *Error {
	if ctx.Err() != nil {
		return &Error{Status: Canceled, Message: "the caller canceled the call before it started"}
	}
	return no
}

// repeat answers a call whose key has been seen.
func (k *Kit) repeat(ctx context.Context, r *Record) (_ Outcome, repeated bool, _ error) {
	earlier, err := k.store.List(context.WithoutCancel(ctx), Query{Key: r.Key, Brief: true})
	if err != nil || len(earlier) == 0 {
		return Outcome{}, false, err
	} else if old := earlier[0]; old.State == Done && time.Now().After(old.Expires) { // and not yet trimmed
		return Outcome{}, false, k.store.Trim(context.WithoutCancel(ctx), time.Now().Add(time.Millisecond), k.options.Room)
	} else if old.Request != r.Request {
		return Outcome{}, true, ErrKeyReused
	}
	outcome, err := k.Resume(ctx, earlier[0].ID)
	return outcome, true, err
}

// create stores a request's record. If the same key got there first, it gives that call's outcome.
func (k *Kit) create(ctx context.Context, r *Record) (_ Outcome, created bool, err error) {
	for {
		if created, err = k.store.Create(context.WithoutCancel(ctx), *r); created || err != nil {
			return Outcome{}, created, err
		}
		if outcome, repeated, err := k.repeat(ctx, r); repeated || err != nil {
			return outcome, false, err
		}
	}
}

// screen is the part of the gate that runs nobody's code.
func (q *request) screen(v view) *Error {
	r, e := &q.record, v.find(q.Tool)
	if r.Tethered && !slices.Contains(q.only, q.Tool) {
		e = nil
	}
	var no *Error
	switch {
	case q.parent != nil && q.parent.depth >= maxDepth:
		no = &Error{Status: Failed, Message: fmt.Sprintf("tools may call tools only %d deep", maxDepth)}
	case v.entries[q.Tool] == nil && v.loading != nil:
		no = &Error{Status: Busy, Message: v.loading()}
	case e == nil:
		names := slices.DeleteFunc(v.names(), func(name string) bool { return r.Tethered && !slices.Contains(q.only, name) })
		no = &Error{Status: NotFound, Message: missing(q.Tool, names)}
	case v.drift[q.Tool] != "":
		no = &Error{Status: SignatureDrift, Message: v.drift[q.Tool]}
	default:
		if all, shown, err := e.validate(q.Call); err == nil {
			q.all, q.Arguments = all, shown
		} else {
			no = &Error{Status: InvalidArguments, Message: "invalid arguments: " + err.Error()}
		}
	}
	q.redacted, q.secrets = v.redact(q.Tool, q.Arguments, no == nil)
	r.Logged = abridge(q.redacted, no == nil)
	if q.entry = e; e != nil {
		r.Risk, r.Signature, r.Policy = e.Risk, e.signature, e.pin.Policy
	}
	return no
}

// check runs a tool's own check of its arguments.
func (k *Kit) check(ctx context.Context, q *request) *Error {
	var err error
	if q.entry.decode != nil {
		q.decoded = &decoded{from: string(q.all)}
		q.decoded.value, err = q.entry.decode(q.all)
	}
	if q.entry.Check != nil && err == nil {
		_, err = k.launch(ctx, q.entry, q.invocation(q.record.ID, 0, nil), func(ctx context.Context, in *Invocation) (any, error) { return nil, q.entry.Check(ctx, in) }).wait()
	}
	no, typed := errors.AsType[*Error](err)
	switch {
	case err == nil:
		return nil
	case errors.Is(err, errInterrupted):
		return &Error{Status: Timeout, Message: "checking the arguments took too long; nothing was started"}
	case typed && no.Status != "":
		return no
	}
	return &Error{Status: InvalidArguments, Message: "invalid arguments: " + err.Error()}
}

func (q *request) invocation(id string, attempt int, f *flight) *Invocation {
	in := &Invocation{Call: q.Call, ID: id, Attempt: attempt, Timeout: q.entry.Timeout, Idempotent: q.entry.Idempotent, flight: f, decoded: q.decoded}
	in.Arguments = q.all
	return in
}

// refuse ends a call that did not start. Its key stays free for another try.
func (k *Kit) refuse(ctx context.Context, q *request, no *Error) (Outcome, error) {
	r := &q.record
	r.Key, r.Durable = "", false
	k.conclude(r, no.Status, no.Message)
	event := r.event(ToolFinished)
	event.scrub(q.secrets)
	if len(event.Arguments) > 2*maxLoggedRefused {
		r.Logged = abridge(r.Logged, false)
		event.Arguments = r.Logged
	}
	err := k.emit(ctx, event, false)
	if err == nil && r.Status != Busy {
		_, err = k.store.Create(ctx, *r)
		k.tidy(ctx, r)
	}
	return r.outcome(), err
}

func (k *Kit) conclude(r *Record, status Status, message string) {
	r.State, r.Status, r.Error, r.Expires = Done, status, visible.Clip(message, maxMessage), time.Now().Add(k.options.Retention).UTC()
	r.Arguments, r.Awaiting, r.Lease = nil, "", time.Time{}
}

func (r *Record) outcome() Outcome {
	o := Outcome{ID: r.ID, Tool: r.Tool, Success: r.Status == OK, Status: r.Status, Value: r.Value, Error: r.Error, Attempts: r.Attempts}
	const patience = "Do not call the tool again: tell the user, and ask for this call's outcome later by its id"
	switch {
	case r.State == Pending:
		o.Status, o.Approval, o.Error = PendingApproval, r.ID, "a person has to approve this call, and it has not run. "+patience
	case r.Awaiting != "":
		o.Status, o.Approval = PendingApproval, r.Awaiting
		o.Error = fmt.Sprintf("the code is paused until a person decides on its call %s, and will carry on from there. %s", r.Awaiting, patience)
	case r.Status == OK && r.Value == nil:
		o.Error = "the call succeeded, but its value is no longer kept"
	case r.State != Done:
		o.Status, o.Error = Running, "the call has not ended yet; ask for its outcome again by its id"
	}
	return o
}
