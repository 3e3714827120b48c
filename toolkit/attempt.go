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

// attempts runs the tool until it ends in a way that is not retried. Success is an Error too, with OK.
func (f *flight) attempts(ctx context.Context) (end *Error, attempts int) {
	e := f.entry
	run := func(ctx context.Context, in *Invocation) (any, error) {
		next := e.Run
		for _, wrap := range slices.Backward(f.kit.options.Middleware) {
			next = wrap(next)
		}
		return next(ctx, in)
	}
	for backoff := firstBackoff; ; backoff = min(2*backoff, lastBackoff) {
		attempts++
		value, err := f.kit.guarded(ctx, e, f.invocation(f.ID, attempts, f), f, run)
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

// guarded runs a handler so that neither a panic nor a refusal to return is the kit's problem.
// One that never returns keeps its flight's turn, which bounds how many there can be.
func (k *Kit) guarded(ctx context.Context, e *entry, in *Invocation, f *flight, run Handler) (any, error) {
	in.logger = k.logger
	ctx, patience := context.WithValue(ctx, invocationKey{}, in), sandboxedGrace
	if e.Sandbox == nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, e.Timeout)
		patience = grace
		defer cancel()
	}
	var value any
	var err error = &Error{Status: Failed, Message: "the tool crashed; tell the operator, whose log has the details"}
	returned := make(chan struct{})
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
			close(returned)
		}()
		v, failure := run(ctx, in)
		if failure != nil {
			_ = failure.Error() // here, where a nil pointer in it can be survived
		}
		value, err = v, failure
	}()
	select {
	case <-returned:
	case <-ctx.Done():
		select {
		case <-returned:
		case <-time.After(patience):
			return nil, errInterrupted
		}
	}
	if _, typed := errors.AsType[*Error](err); err != nil && !typed && ctx.Err() != nil {
		return nil, errInterrupted
	}
	return value, err
}
