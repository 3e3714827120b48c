package toolkit

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.uber.org/zap"

	"github.com/belljar/belljar/internal/visible"
	"github.com/belljar/belljar/toolkit/internal/tree"
)

// ErrDecided means that a call does not await a decision, or no longer does.
var ErrDecided = errors.New("the call does not await a decision")

// Approval is a call that awaits a decision. Its ID is the call's.
type Approval struct {
	ID      string `json:"id"`
	Agent   string `json:"agent"`
	Subject string `json:"subject"`
	Tool    string `json:"tool"`
	// Arguments are exactly what the tool will get, besides its presets. Secrets are not redacted.
	Arguments json.RawMessage `json:"arguments"`
	Risk      Risk            `json:"risk"`
	Parent    string          `json:"parent,omitempty"` // the call whose code made this one
	Trial     bool            `json:"trial,omitempty"`
	Created   time.Time       `json:"created"`
	Expires   time.Time       `json:"expires"`
}

// Text lays the arguments out for a person, one to a line. Nothing in them can steer a terminal, hide, or
// pass for another line.
func (a Approval) Text() string {
	parsed, _ := tree.Parse(a.Arguments)
	arguments, ok := parsed.(tree.Object)
	if !ok || len(arguments) == 0 {
		return visible.Line(string(a.Arguments))
	}
	var lines []string
	for _, m := range arguments {
		name, value := m.Key, " "+visible.Line(string(tree.Encode(m.Value)))
		if !validName.MatchString(name) {
			name = visible.Line(string(tree.Encode(name)))
		}
		if text, _ := m.Value.(string); strings.Contains(text, "\n") {
			value = strings.ReplaceAll("\n"+visible.Text(text), "\n", "\n  | ")
		}
		lines = append(lines, name+":"+value)
	}
	return strings.Join(lines, "\n")
}

// Decision is a person's answer. The zero Decision rejects.
type Decision struct {
	Approve  bool
	Approver string // for the log
	Reason   string // of a rejection, it reaches the model
}

func (r *Record) approval() Approval {
	return Approval{r.ID, r.Agent, r.Subject, r.Tool, r.Arguments, r.Risk, r.Parent, r.Trial, r.Created, r.Expires}
}

// ask stores a call for a person to decide.
func (k *Kit) ask(ctx context.Context, q *request) (Outcome, error) {
	r, lasting := &q.record, context.WithoutCancel(ctx)
	r.State, r.Arguments, r.Durable, r.Expires = Pending, q.Arguments, true, time.Now().Add(k.options.ApprovalTTL).UTC()
	if r.Size = len(r.Arguments); r.Tethered {
		r.Owner, r.Lease = k.id, time.Now().Add(k.options.Lease).UTC()
	} else if k.serving.Load() {
		r.Home = k.id
	}
	k.asking.Lock()
	full, err := k.tooManyPending(lasting, r)
	created := false
	if !full && err == nil {
		// Logged first, so that nothing can be approved that the log does not know of.
		event := r.event(ApprovalRequested)
		whole := *event
		whole.Arguments = q.redacted
		if err = k.log(lasting, &whole, true); err == nil {
			if created, err = k.store.Create(lasting, *r); created {
				k.publish(event)
			}
			if created && k.serving.Load() {
				k.asked = append(k.asked, r.ID)
			}
		}
	}
	k.asking.Unlock()
	switch {
	case err != nil:
		return Outcome{}, err
	case full:
		return k.refuse(lasting, q, &Error{Status: Busy, Message: "too many calls await approval; nothing was asked, so try again once some are decided"})
	case !created:
		twin, _ := k.refuse(lasting, &request{record: *r}, &Error{Status: Busy, Message: "another call had the same key; nothing was asked, so try again"})
		if outcome, repeated, err := k.repeat(ctx, r); repeated || err != nil {
			return outcome, err
		}
		return twin, nil
	case k.options.Approver == nil || r.Tethered:
		return r.outcome(), nil
	}
	k.consult(ctx, r)
	return k.Resume(ctx, r.ID)
}

// maxPendingBytes bounds the arguments that one agent has waiting.
const maxPendingBytes = 32 << 20

func (k *Kit) tooManyPending(ctx context.Context, r *Record) (bool, error) {
	open, err := k.open(ctx)
	var all, own, size int
	for _, other := range open {
		if other.State != Claimed {
			if all++; other.Agent == r.Agent {
				own, size = own+1, size+other.Size
			}
		}
	}
	return all >= k.options.Total.Pending || own >= k.options.PerAgent.Pending || size > maxPendingBytes, err
}

// consult asks the callback. Whatever goes wrong, the call stays pending.
func (k *Kit) consult(ctx context.Context, r *Record) {
	defer func() {
		if p := recover(); p != nil {
			k.logger.Error("the approver panicked", zap.Any("panic", p))
		}
	}()
	ctx, cancel := context.WithDeadline(ctx, r.Expires)
	defer cancel()
	approval := r.approval()
	approval.Arguments = slices.Clone(approval.Arguments)
	decision, err := k.options.Approver(ctx, approval)
	if err == nil && decision != nil {
		err = k.Decide(ctx, r.ID, *decision)
	}
	if err != nil {
		k.logger.Warn("the approver gave no decision", zap.String("id", r.ID), zap.Error(err))
	}
}

// Approvals lists the calls that await a decision, the oldest first.
func (k *Kit) Approvals(ctx context.Context) ([]Approval, error) {
	open, err := k.open(ctx)
	approvals := []Approval{}
	for _, r := range slices.Backward(open) {
		if r.State != Pending || err != nil {
			continue
		}
		if r, err = k.store.Get(ctx, r.ID); err == nil && r.State == Pending {
			approvals = append(approvals, r.approval())
		}
	}
	return approvals, err
}

// Backlog is the number of Approvals, without reading their arguments.
func (k *Kit) Backlog(ctx context.Context) (int, error) {
	pending, err := k.store.List(ctx, Query{States: []State{Pending}, Brief: true})
	return len(pending), err
}

// Decide approves or rejects a pending call, once. It does not run it: [Kit.Wait] does, in this process or
// another. The error wraps ErrUnknown or ErrDecided if there is nothing to decide.
func (k *Kit) Decide(ctx context.Context, id string, d Decision) error {
	r, err := k.current(ctx, id)
	if err = cmp.Or(err, checkNames(d.Approver)); err != nil {
		return err
	}
	decided, reason := false, visible.Clip(d.Reason, 2000)
	r, err = k.update(ctx, r, func(r *Record) bool {
		if decided = r.State == Pending; !decided {
			return false
		}
		r.State, r.Approver, r.Decided, r.Expires = Approved, d.Approver, time.Now().UTC(), time.Now().Add(k.options.ApprovalTTL).UTC()
		if r.Decision, r.Decider = "approve", k.id; !d.Approve {
			r.Decision = "reject"
			k.conclude(r, Rejected, "a person rejected this call, and it did not run; do not try it again unasked. Their reason: "+cmp.Or(reason, "none given"))
		}
		return true
	})
	switch {
	case err != nil:
		return err
	case !decided && r.Awaiting != "":
		return fmt.Errorf("%w: it is a paused script, and what awaits one is its call %s", ErrDecided, r.Awaiting)
	case !decided && r.State == Done:
		return fmt.Errorf("%w: it has ended as %s", ErrDecided, r.Status)
	case !decided:
		return fmt.Errorf("%w: it is already %s", ErrDecided, r.State)
	}
	defer k.notify()
	event := r.event(ApprovalResolved)
	event.Reason = reason
	ctx = context.WithoutCancel(ctx)
	if err = k.emit(ctx, event, true); err == nil && !d.Approve {
		err = k.emit(ctx, r.event(ToolFinished), false)
	} else if err != nil { // an approval that the log lacks is taken back
		_, stands := k.update(ctx, r, func(r *Record) bool {
			approved := r.State == Approved
			r.State, r.Approver, r.Decision, r.Decider = Pending, "", "", ""
			return approved
		})
		if stands != nil { // it still cannot run before its start is logged, with its approver
			k.persist(stands, func() error { return k.audit.Append(ctx, *event, true) })
			return fmt.Errorf("%w; the decision has been recorded", err)
		}
		return err
	}
	select {
	case k.decisions <- struct{}{}:
	default:
	}
	return err
}
