package toolkit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"time"

	"go.uber.org/zap"
)

const (
	firstBackoff = 100 * time.Millisecond
	lastBackoff  = 5 * time.Second
	// grace is how long a tool has to return once it has been told to stop.
	grace          = 200 * time.Millisecond
	sandboxedGrace = 10 * time.Second
)

func (f *flight) try(number int) *attempt {
	return f.kit.launch(f.running, f.entry, f.invocation(f.ID, number, f), func(ctx context.Context, in *Invocation) (any, error) {
		next := f.entry.Run
		for _, wrap := range slices.Backward(f.kit.options.Middleware) {
			next = wrap(next)
		}
		return next(ctx, in)
	})
}

// attempts goes on from the first until one ends in a way that is not retried. Success is an Error too, with OK.
func (f *flight) attempts(current *attempt) (end *Error, attempts int) {
	ctx, e := f.running, f.entry
	for backoff := firstBackoff; ; backoff = min(2*backoff, lastBackoff) {
		attempts++
		value, err := current.wait()
		end, retry := f.judge(ctx, value, err)
		if end.Status == Busy && attempts == 1 && !f.risky.Load() {
			return end, 0
		} else if end.Status == Busy {
			end.Status = Failed
		}
		if !retry || attempts > e.MaxRetries || f.risky.Load() || ctx.Err() != nil {
			return end, attempts
		}
		select {
		case <-time.After(backoff/2 + rand.N(backoff/2)):
			current = f.try(attempts + 1)
		case <-ctx.Done():
			return end, attempts
		}
	}
}

func (f *flight) judge(ctx context.Context, value any, err error) (end *Error, retry bool) {
	chosen, typed := errors.AsType[*Error](err)
	switch e := f.entry; {
	case err == nil:
		return &Error{Status: OK, Value: value}, false
	case typed:
		end = &Error{Status: cmp.Or(chosen.Status, Failed), Message: cmp.Or(err.Error(), "the tool refused"), Value: chosen.Value}
		if end.Status == OK || !end.Status.Final() {
			end.Status = Failed
		}
		if end.Status == Canceled && ctx.Err() != nil {
			end.Message = "the call was canceled: " + context.Cause(ctx).Error()
		}
		return end, chosen.Retry
	case !errors.Is(err, errInterrupted):
		return &Error{Status: Failed, Message: cmp.Or(err.Error(), "the tool failed")}, true
	case !e.Idempotent && e.Sandbox == nil:
		return &Error{Status: UnknownOutcome, Message: "the tool timed out or was canceled after it had started, and may have taken effect; " + checkFirst}, false
	case ctx.Err() != nil:
		return &Error{Status: Canceled, Message: "the call was canceled: " + context.Cause(ctx).Error()}, false
	}
	return &Error{Status: Timeout, Message: fmt.Sprintf("the tool did not answer within %v", f.entry.Timeout)}, true
}

const checkFirst = "find out whether it did before you try again"

// errInterrupted means that a handler failed or did not return, after it was told to stop.
var errInterrupted = errors.New("interrupted")

var errCrashed = &Error{Status: Failed, Message: "the tool crashed; tell the operator, whose log has the details"}

// attempt is a handler that runs so that neither a panic nor a refusal to return is the kit's problem.
type attempt struct {
	ctx      context.Context
	cancel   context.CancelFunc
	patience time.Duration
	returned chan struct{}
	value    any
	err      error
}

// launch starts a handler. One that never returns keeps its flight's turn, which bounds how many there can be.
func (k *Kit) launch(ctx context.Context, e *entry, in *Invocation, run Handler) *attempt {
	in.logger = k.logger
	a := &attempt{ctx: context.WithValue(ctx, invocationKey{}, in), cancel: func() {}, patience: sandboxedGrace, returned: make(chan struct{}), err: errCrashed}
	if e.Sandbox == nil {
		a.ctx, a.cancel = context.WithTimeout(a.ctx, e.Timeout)
		a.patience = grace
	}
	f := in.flight
	if f != nil {
		f.users.Add(1)
	}
	go func() {
		defer func() {
			if r := recover(); r != nil {
				k.logger.Error("a tool panicked", zap.String("tool", e.Name), zap.String("id", in.ID), zap.Any("panic", r), zap.ByteString("stack", debug.Stack()))
			}
			if f != nil {
				f.leave()
			}
			close(a.returned)
		}()
		value, err := run(a.ctx, in)
		if err != nil {
			_ = err.Error() // here, where a nil pointer in it can be survived
		}
		a.value, a.err = value, err
	}()
	return a
}

func (a *attempt) wait() (any, error) {
	defer a.cancel()
	select {
	case <-a.returned:
	case <-a.ctx.Done():
		select {
		case <-a.returned:
		case <-time.After(a.patience):
			return nil, errInterrupted
		}
	}
	if _, typed := errors.AsType[*Error](a.err); a.err != nil && !typed && a.ctx.Err() != nil {
		return nil, errInterrupted
	}
	return a.value, a.err
}
