package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/nats-io/nats.go"

	"github.com/belljar/belljar/internal/visible"
	"github.com/belljar/belljar/policy"
	"github.com/belljar/belljar/toolkit"
)

const (
	// mostRefusals is how many workers' copies must differ before none is thought to match.
	mostRefusals = 20
	// mostRuns bounds the workers that one idempotent call is lost with.
	mostRuns = 3
)

// Remote says how a tool is run on workers.
type Remote struct {
	Policy *policy.Policy // the replica's own copy, by which it limits what the tool's code may call
	Checks bool           // its Check runs a guest too
	// Sessions is true if its argument "session" names one.
	Sessions bool
}

type remote struct {
	Remote
	*Conn
	name, signature string
}

// Delegate replaces a tool's code with calls to workers. Its Spec must not change afterwards.
func (c *Conn) Delegate(tool *toolkit.Tool, how Remote) {
	r := &remote{how, c, tool.Name, signature(tool)}
	if tool.Run = r.run; how.Checks {
		tool.Check = func(ctx context.Context, in *toolkit.Invocation) error {
			_, err := r.run(ctx, in)
			return err
		}
	}
}

func (c *Conn) request(ctx context.Context, to string, q request, limit time.Duration) (r reply, _ error) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	q.Protocol = protocol
	data, _ := json.Marshal(q)
	m, err := c.RequestWithContext(ctx, c.subject(to), data)
	if err == nil {
		err = json.Unmarshal(m.Data, &r)
	}
	return r, err
}

// Describe returns the Description of a worker whose Catalog has the digest.
func (c *Conn) Describe(ctx context.Context, digest string) (text []byte, _ error) {
	for to, refusals := describeQueue, 0; ; {
		r, err := c.request(ctx, to, request{Describe: digest, From: len(text)}, answerTime)
		switch {
		case !c.IsConnected():
			return nil, errors.New("NATS cannot be reached")
		case errors.Is(err, nats.ErrNoResponders):
			return nil, errors.New("no worker is running")
		case err != nil:
			return nil, errors.New("a worker did not answer")
		case r.Refused != "":
			if refusals++; refusals == mostRefusals {
				return nil, errors.New("the workers are set up otherwise: " + visible.Clip(r.Refused, 200))
			}
		case len(text) > maxLine || !validWorker(r.Worker):
			return nil, errors.New("a worker's answer cannot be read")
		default:
			if to, text = oneWorker+r.Worker, append(text, r.Piece.Data...); !r.Piece.More || len(r.Piece.Data) == 0 {
				return text, nil
			}
		}
	}
}

func validWorker(id string) bool {
	return len(id) == 12 && strings.Trim(id, "abcdefghijklmnopqrstuvwxyz234567") == ""
}

// home returns the worker that has a call's session, or "" if any will do.
func (r *remote) home(in *toolkit.Invocation) string {
	var arguments struct{ Session string }
	if r.Sessions {
		_ = json.Unmarshal(in.Arguments, &arguments) // the gate has checked them
	}
	if id, _, found := strings.Cut(arguments.Session, "."); found && validWorker(id) {
		return id
	}
	return ""
}

const lostSession = `The session was lost with it: pass session "new", and run your earlier code again`

func (r *remote) run(ctx context.Context, in *toolkit.Invocation) (any, error) {
	home := r.home(in)
	for runs := 1; ; runs++ {
		t := &trip{remote: r, in: in, id: uuid.NewString()}
		if no := t.place(ctx, home); no != nil && runs == 1 {
			return nil, no
		} else if no != nil {
			return nil, &toolkit.Error{Message: "the worker that was running this call stopped, and no other has taken it; it is safe to try again"}
		}
		e, err := t.follow(ctx)
		if err == nil {
			return e.result()
		}
		in.Report(toolkit.Report{Fault: fmt.Sprintf("the worker %s was lost: %v", t.worker, err)})
		lost := &toolkit.Error{Status: toolkit.UnknownOutcome, Message: "contact with the worker that was running this call was lost, so it may have taken effect; find out whether it did before you try again"}
		switch repeatable := (in.Idempotent || in.Attempt == 0) && !t.risky.Load(); {
		case home != "" && errors.Is(err, nats.ErrNoResponders):
			lost.Message += ". " + lostSession
		case home != "":
			lost.Message += ". The session may still exist"
		case repeatable && runs < mostRuns && ctx.Err() == nil:
			continue
		case repeatable:
			lost = &toolkit.Error{Status: toolkit.Failed, Message: "the workers that were running this call stopped"}
		}
		return nil, lost
	}
}
