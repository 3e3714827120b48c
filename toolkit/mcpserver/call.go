package mcpserver

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/belljar/belljar/internal/visible"
	"github.com/belljar/belljar/toolkit"
	"github.com/belljar/belljar/toolkit/internal/relay"
	"github.com/belljar/belljar/toolkit/internal/schema"
	"github.com/belljar/belljar/toolkit/internal/tree"
)

const resumeParameters = `{"type":"object","properties":{
	"id":{"type":"string","description":"The id of the call."},
	"wait":{"type":"number","minimum":0,"maximum":50,"description":"Seconds to wait for a person to decide."}
},"required":["id"]}`

var (
	resumeSchema, _ = schema.Compile([]byte(resumeParameters), nil, nil)
	resumeTool      = &mcp.Tool{
		Name:        "resume_call",
		Description: "Get the outcome of a call that was pending_approval or running. If a person has approved it, it runs, once. This cannot approve a call.",
		InputSchema: tree.Encode(resumeSchema.Portable),
		Annotations: &mcp.ToolAnnotations{IdempotentHint: true, DestructiveHint: new(false), OpenWorldHint: new(false)},
	}
)

func (s *Server) call(ctx context.Context, caller Caller, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	ctx, stop := reportProgress(ctx, request)
	defer stop()
	x := exchange{s, caller, request}
	var outcome toolkit.Outcome
	var err error
	asks := s.options.Elicit && canElicit(request)
	switch p := request.Params; {
	case p.RequestState != "":
		outcome, asks, err = x.answered(ctx)
	case p.Name == resumeTool.Name:
		outcome, err = x.resume(ctx)
	default:
		outcome, err = s.kit.Call(ctx, toolkit.Call{Agent: caller.Agent, Subject: caller.Subject, Tool: p.Name, Arguments: p.Arguments})
	}
	for err == nil && asks && outcome.Status == toolkit.PendingApproval {
		question := x.question(ctx, outcome)
		if question == nil {
			break
		} else if request.ProtocolVersion() >= statelessRevision {
			return &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{questionKey: question}, RequestState: s.states.issue(x.binding(), outcome)}, nil
		}
		answer, _ := request.Session.Elicit(ctx, question) // without one, the call stays pending
		outcome, asks, err = x.decide(ctx, outcome.ID, outcome.Approval, answer)
	}
	if errors.Is(err, toolkit.ErrUnavailable) {
		outcome = x.refusal(toolkit.Failed, err.Error())
	} else if err != nil {
		return nil, err
	}
	return render(outcome), nil
}

// exchange is one tools/call.
type exchange struct {
	*Server
	Caller
	request *mcp.CallToolRequest
}

func (x exchange) refusal(status toolkit.Status, message string) toolkit.Outcome {
	return toolkit.Outcome{ID: uuid.NewString(), Tool: visible.Clip(x.request.Params.Name, 80), Status: status, Error: message}
}

func (x exchange) resume(ctx context.Context) (toolkit.Outcome, error) {
	arguments, err := resumeSchema.Check(x.request.Params.Arguments, nil)
	if err != nil {
		return x.refusal(toolkit.InvalidArguments, "invalid arguments: "+err.Error()), nil
	}
	id := tree.At[string](arguments, "id")
	record, _, err := x.kit.Lookup(ctx, id)
	if errors.Is(err, toolkit.ErrUnknown) || err == nil && (Caller{record.Agent, record.Subject}) != x.Caller {
		return x.refusal(toolkit.NotFound, "you have no call with that id, or its outcome is no longer kept"), nil
	} else if err != nil {
		return toolkit.Outcome{}, err
	}
	if seconds, _ := tree.At[json.Number](arguments, "wait").Float64(); seconds > 0 {
		brief, cancel := context.WithTimeout(ctx, time.Duration(seconds*float64(time.Second)))
		defer cancel()
		if outcome, err := x.kit.Wait(brief, id); err != nil || outcome.Status != toolkit.Running {
			return outcome, err
		}
	}
	return x.kit.Resume(ctx, id)
}

const progressTime = time.Second

// reportProgress tells a client that asked for it what the call prints, or else that it is alive, until stop returns.
func reportProgress(ctx context.Context, request *mcp.CallToolRequest) (_ context.Context, stop func()) {
	token := request.Params.GetProgressToken()
	if token == nil {
		return ctx, func() {}
	}
	ended, stopped, output := make(chan struct{}), make(chan struct{}), relay.NewBuffer()
	go func() {
		defer close(stopped)
		for n, began := 0, time.Now(); ; n++ {
			var printed strings.Builder
			for _, piece := range output.Take() {
				printed.WriteString(piece.Text)
			}
			message := cmp.Or(visible.Clip(printed.String(), 64<<10), fmt.Sprintf("running for %.0f s", time.Since(began).Seconds()))
			_ = request.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: token, Progress: float64(n), Message: message})
			select {
			case <-time.After(progressTime):
			case <-ended:
				return
			}
		}
	}()
	return relay.WithOutput(ctx, output.Add), func() {
		close(ended)
		<-stopped
	}
}
