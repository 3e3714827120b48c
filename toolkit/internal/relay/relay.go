// Package relay is what a sandboxed run says to the gate and to its caller, who may be on another machine.
package relay

import (
	"context"
	"encoding/json"
	"slices"
	"sync/atomic"

	"github.com/belljar/belljar/policy"
	"github.com/belljar/belljar/toolkit"
)

// Gate is a kit, as one run sees it.
type Gate interface {
	Report(toolkit.Report)
	// Tools and Call are as in toolkit.Inner, and paused is its Paused.
	Tools(ctx context.Context, only []string) ([]toolkit.Info, error)
	Call(ctx context.Context, only []string, tool string, arguments json.RawMessage, paused func() (resume func())) (toolkit.Outcome, error)
	// Place goes before the ID of a new session, so that its later calls can find it.
	Place() string
}

type (
	gateKey   struct{}
	outputKey struct{}
	budgetKey struct{}
)

// WithGate is for a run that no kit of this process has started.
func WithGate(ctx context.Context, gate Gate) context.Context {
	return context.WithValue(ctx, gateKey{}, gate)
}

// GateOf returns an invocation's gate.
func GateOf(ctx context.Context, in *toolkit.Invocation) Gate {
	if gate, ok := ctx.Value(gateKey{}).(Gate); ok {
		return gate
	}
	return local{in}
}

type local struct{ *toolkit.Invocation }

func (local) Place() string { return "" }

func (l local) Tools(ctx context.Context, only []string) ([]toolkit.Info, error) {
	return l.Inner(only).Tools(ctx)
}

func (l local) Call(ctx context.Context, only []string, tool string, arguments json.RawMessage, paused func() func()) (toolkit.Outcome, error) {
	inner := l.Inner(only)
	inner.Paused = paused
	return inner.Call(WithOutput(ctx, nil), tool, arguments)
}

// Sandbox is what the gate is told of a policy.
func Sandbox(pol *policy.Policy) *toolkit.Sandbox {
	writes := slices.ContainsFunc(pol.Mounts(), func(m policy.Mount) bool { return m.Access == policy.Write })
	return &toolkit.Sandbox{Policy: pol.Digest(), Writes: writes, CallsTools: len(pol.Spec().Tools) > 0}
}

// Output hears text that a run writes to "stdout" or "stderr", as it is written. It must not block.
type Output func(stream, text string)

// WithOutput asks for the output of the call that is made with the returned context.
func WithOutput(ctx context.Context, output Output) context.Context {
	return context.WithValue(ctx, outputKey{}, output)
}

// OutputOf is nil if nobody has asked.
func OutputOf(ctx context.Context) Output {
	output, _ := ctx.Value(outputKey{}).(Output)
	return output
}

// Budget counts a run's tool calls, and those of the runs that it causes.
type Budget struct {
	left  atomic.Int64
	above *Budget
}

// NewBudget returns one within that of ctx, if it has any.
func NewBudget(ctx context.Context, calls int64) *Budget {
	b := new(Budget)
	b.left.Store(calls)
	b.above, _ = ctx.Value(budgetKey{}).(*Budget)
	return b
}

// Spend returns the context for one more call, or false if there may be none.
func (b *Budget) Spend(ctx context.Context) (context.Context, bool) {
	for at := b; at != nil; at = at.above {
		if at.left.Add(-1) < 0 {
			return ctx, false
		}
	}
	return context.WithValue(ctx, budgetKey{}, b), true
}
