package sandboxed

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"sync/atomic"

	"github.com/belljar/belljar/engine"
	"github.com/belljar/belljar/internal/visible"
	"github.com/belljar/belljar/policy"
	"github.com/belljar/belljar/runtimes/python"
	"github.com/belljar/belljar/toolkit"
	"github.com/belljar/belljar/toolkit/internal/relay"
)

// InnerCall is a call that code in the sandbox made.
type InnerCall struct {
	ID     string         `json:"id"`
	Tool   string         `json:"tool"`
	Status toolkit.Status `json:"status"`
}

const maxListedCalls = 1000

// bridge is the python.Tools of one run.
type bridge struct {
	gate relay.Gate
	only []string
	// above is the bridge of the run that called this one's tool.
	above     *bridge
	budget    *relay.Budget
	limit     int64
	exhausted bool
	calls     []InnerCall
	// paused, if not nil, is true while the run waits for a person.
	paused *atomic.Bool
}

type bridgeKey struct{}

func newBridge(ctx context.Context, gate relay.Gate, pol *policy.Policy) *bridge {
	limit := max(pol.Limits().ToolCalls, 0)
	above, _ := ctx.Value(bridgeKey{}).(*bridge)
	return &bridge{gate: gate, only: pol.Spec().Tools, above: above, budget: relay.NewBudget(ctx, limit), limit: limit}
}

func (b *bridge) List(ctx context.Context) (tools []python.Tool) {
	infos, _ := b.gate.Tools(ctx, b.only) // a store that fails will fail the call too
	for _, info := range infos {
		tools = append(tools, python.Tool{Name: info.Name, Description: info.Description, Parameters: info.Parameters})
	}
	return tools
}

func (b *bridge) Call(ctx context.Context, name string, arguments []byte) json.RawMessage {
	outcome := toolkit.Outcome{Tool: name, Status: toolkit.Failed}
	if ctx, allowed := b.budget.Spend(ctx); allowed {
		outcome = b.pass(ctx, name, bytes.Clone(arguments[:min(len(arguments), toolkit.MaxArguments+1)]))
	} else {
		b.exhausted, outcome.Error = true, b.refusal().Reason
	}
	text, _ := json.Marshal(outcome) // its value has been marshalled before
	return text
}

func (b *bridge) pass(ctx context.Context, name string, arguments []byte) toolkit.Outcome {
	defer engine.StopClock(ctx)()
	paused := func() func() {
		b.setPaused(true)
		wake := engine.Rest(ctx)
		return func() {
			wake()
			b.setPaused(false)
		}
	}
	outcome, err := b.gate.Call(context.WithValue(ctx, bridgeKey{}, b), b.only, name, arguments, paused)
	if err != nil {
		b.gate.Report(toolkit.Report{Fault: err.Error()})
		outcome.Status, outcome.Error = toolkit.Failed, "the call could not be recorded; tell the operator"
	}
	if len(b.calls) < maxListedCalls {
		b.calls = append(b.calls, InnerCall{outcome.ID, visible.Clip(name, 80), outcome.Status})
	}
	return outcome
}

func (b *bridge) setPaused(paused bool) {
	for at := b; at != nil; at = at.above {
		if at.paused != nil {
			at.paused.Store(paused)
		}
	}
}

func (b *bridge) refusal() engine.Denial {
	return engine.Denial{Op: "call", Rule: "limits.tool_calls", Reason: fmt.Sprintf("a run may make %d tool calls, counting those that its tools make; make fewer", b.limit)}
}

// finish reports a run.
func (b *bridge) finish(result *engine.Result) {
	if b.exhausted {
		result.Denials = append(result.Denials, b.refusal())
	}
	report(b.gate, result)
}
