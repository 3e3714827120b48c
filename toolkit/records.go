package toolkit

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
)

// update changes a record by compare-and-set, reading it again whenever another writer came first.
// If change is false, nothing is written. It returns the record as it then is.
func (k *Kit) update(ctx context.Context, r Record, change func(*Record) bool) (Record, error) {
	for {
		next := r
		if !change(&next) {
			return r, nil
		}
		if next.Revision++; next.State != r.State {
			next.Writer = k.id
		}
		swapped, err := k.store.Swap(ctx, next)
		if swapped || err != nil {
			return next, err
		}
		if r, err = k.store.Get(ctx, r.ID); err != nil {
			return r, err
		}
	}
}

// end concludes a call that is not running here, if why still gives a reason to.
func (k *Kit) end(ctx context.Context, r Record, why func(*Record) *Error) (Record, error) {
	if why(&r) == nil || r.State == Done {
		return r, nil
	}
	r, err := k.store.Get(ctx, r.ID) // it may have been brief
	if err != nil {
		return r, err
	}
	var was State
	r, err = k.update(ctx, r, func(r *Record) bool {
		was = ""
		if no := why(r); no != nil && r.State != Done {
			if was = r.State; was == Pending {
				r.Decision, r.Decider = "none", k.id
			}
			k.conclude(r, no.Status, no.Message)
		}
		return was != ""
	})
	if was == "" || err != nil {
		return r, err
	}
	defer k.notify()
	if was == Pending {
		err = k.emit(ctx, r.event(ApprovalResolved), false)
	}
	return r, errors.Join(err, k.emit(ctx, r.event(ToolFinished), false))
}

// unlessClaimed is a reason for end that spares a call which has started.
func unlessClaimed(no *Error) func(*Record) *Error {
	return func(r *Record) *Error {
		if r.State == Claimed {
			return nil
		}
		return no
	}
}

// overdue is the reason to end a call whose time has run out.
func (k *Kit) overdue(r *Record) *Error {
	now := time.Now()
	lapsed := now.After(r.Lease) && !k.recovering() && !k.flying(r.ID) && (!r.Tethered || !k.flying(r.Parent))
	switch {
	case r.State == Done:
	case r.State == Claimed && lapsed:
		return &Error{Status: UnknownOutcome, Message: "the process that was running this call stopped, so it may have taken effect, and it will not be run again; " + checkFirst}
	case r.State == Claimed:
	case r.Tethered && lapsed:
		return &Error{Status: Expired, Message: "the script that made this call has ended, so the call did not run"}
	case now.After(r.Expires):
		return &Error{Status: Expired, Message: "the call was not approved and run in time, so it did not run; make it again if it is still wanted"}
	}
	return nil
}

func (k *Kit) flying(id string) bool { return k.flight(id) != nil }

func (k *Kit) flight(id string) *flight {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.flights[id]
}

// current returns a record, once what time has done to it has been done.
func (k *Kit) current(ctx context.Context, id string) (Record, error) {
	r, err := k.store.Get(ctx, id)
	if err == nil && r.State == Done && time.Now().After(r.Expires) {
		err = ErrUnknown
	}
	if errors.Is(err, ErrUnknown) {
		return r, fmt.Errorf("the call %.40q is %w; check the ID, and that this is the same configuration", id, err)
	} else if err != nil {
		return r, err
	}
	return k.end(ctx, r, k.overdue)
}

// open is current for all the calls that have not ended, the newest first. The records are brief.
func (k *Kit) open(ctx context.Context) ([]Record, error) {
	records, err := k.store.List(ctx, Query{States: []State{Pending, Approved, Claimed}, Brief: true})
	for i := 0; i < len(records) && err == nil; i++ {
		if records[i], err = k.end(ctx, records[i], k.overdue); errors.Is(err, ErrUnknown) {
			records[i].State, err = Done, nil
		}
	}
	return slices.DeleteFunc(records, func(r Record) bool { return r.State == Done }), err
}

// obsolete is the reason not to run a call that was made earlier, if there is one.
func (v view) obsolete(r *Record) *Error {
	switch e := v.find(r.Tool); {
	case e == nil:
		return &Error{Status: NotFound, Message: "the tool was withdrawn while the call waited, so it did not run"}
	case e.signature != r.Signature:
		return &Error{Status: SignatureDrift, Message: "the tool, its code or its policy changed while the call waited, so it did not run; make the call again"}
	case v.drift[r.Tool] != "":
		return &Error{Status: SignatureDrift, Message: v.drift[r.Tool]}
	}
	return nil
}

// prune ends those of the chosen calls that are waiting or paused, and could not now be made.
func (k *Kit) prune(ctx context.Context, chosen func(*Record) bool) error {
	open, err := k.open(ctx)
	for _, r := range open {
		if err != nil || r.Scope != k.options.Scope || !chosen(&r) {
			continue
		}
		var v view
		if v, err = k.view(ctx, r.Agent, r.Subject); err != nil {
			break
		}
		if no, f := v.obsolete(&r), k.flight(r.ID); no != nil && f != nil && f.paused.Load() {
			f.cancel(errScriptObsolete)
		} else if no != nil {
			_, err = k.end(ctx, r, unlessClaimed(no))
		}
	}
	return err
}

// Lookup returns a call as the store has it, and its outcome so far. It neither runs nor waits. The
// record holds secret arguments while the call waits.
func (k *Kit) Lookup(ctx context.Context, id string) (Record, Outcome, error) {
	r, err := k.current(ctx, id)
	return r, r.outcome(), err
}

// Recent returns the last calls to end, the newest first, as their ToolFinished events had them but
// without the error, which may quote a secret, and the files.
func (k *Kit) Recent(ctx context.Context, limit int) ([]Event, error) {
	records, err := k.store.List(ctx, Query{States: []State{Done}, Limit: max(limit, 1)})
	events := []Event{}
	for _, r := range records {
		event := r.event(ToolFinished)
		event.Time, event.Denials, event.Error = r.Created, r.Denials, ""
		events = append(events, *event)
	}
	return events, err
}

var errGaveUp = errors.New("its caller gave up")

// Cancel ends a call that is waiting, and tells one that is running to stop, whichever kit runs it.
func (k *Kit) Cancel(ctx context.Context, id string) error {
	r, err := k.current(ctx, id)
	if err == nil {
		r, err = k.end(ctx, r, unlessClaimed(&Error{Status: Canceled, Message: "the call was canceled before it ran"}))
	}
	if f := k.flight(id); f != nil {
		f.cancel(errGaveUp)
	} else if err == nil {
		_, err = k.update(ctx, r, func(r *Record) bool { r.Stop = true; return r.State == Claimed })
	}
	return err
}
