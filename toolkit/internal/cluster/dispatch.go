package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/nats-io/nats.go"

	"github.com/belljar/belljar/policy"
	"github.com/belljar/belljar/toolkit"
)

const (
	// queueTime is how long a call waits for a worker with room.
	queueTime = 10 * time.Second
	// absentTime is how long it waits for any, or for its session's: enough for one to connect again.
	absentTime = 2 * time.Second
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
		case err != nil:
			return nil, errors.New("no worker is running")
		case r.Refused != "":
			if refusals++; refusals == mostRefusals {
				return nil, errors.New("the workers are set up otherwise: " + clip(r.Refused))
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

func clip(text string) string { return text[:min(len(text), 200)] }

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
		lost := &toolkit.Error{Status: toolkit.UnknownOutcome, Message: "the worker that was running this call stopped, so it may have taken effect; find out whether it did before you try again"}
		switch repeatable := (in.Idempotent || in.Attempt == 0) && !t.risky.Load(); {
		case home != "":
			lost.Message += ". " + lostSession
		case repeatable && runs < mostRuns && ctx.Err() == nil:
			continue
		case repeatable:
			lost = &toolkit.Error{Status: toolkit.Failed, Message: "the workers that were running this call stopped"}
		}
		return nil, lost
	}
}

// place finds a worker, one with a core to spare if there is any.
func (t *trip) place(ctx context.Context, home string) *toolkit.Error {
	subjects := []string{idleQueue, roomQueue}
	if home != "" {
		subjects = []string{oneWorker + home}
	}
	busy := func(why string) *toolkit.Error {
		return &toolkit.Error{Status: toolkit.Busy, Message: why + "; nothing was started, so try again shortly"}
	}
	began, heard, refusals := time.Now(), time.Now(), 0
	for pause := time.Millisecond; ; pause = min(2*pause, 20*time.Millisecond) {
		for _, to := range subjects {
			r, err := t.offer(ctx, to)
			if validWorker(r.Worker) {
				t.worker = r.Worker
				return nil
			} else if r.Refused != "" {
				if refusals++; home != "" || refusals >= mostRefusals {
					return refusal(r.Refused)
				}
			} else if err == nil && !r.Gone || home == "" && time.Since(heard) > absentTime/2 && errors.Is(err, nats.ErrNoResponders) && t.anyWorker(ctx) {
				heard = time.Now()
			}
		}
		switch absent := time.Since(heard) > absentTime; {
		case ctx.Err() != nil:
			return &toolkit.Error{Status: toolkit.Canceled, Message: "the call was canceled before it ran"}
		case !t.IsConnected():
			return busy("NATS cannot be reached")
		case absent && home != "":
			return &toolkit.Error{Status: toolkit.Failed, Message: "the session's worker has stopped, and nothing was run. " + lostSession}
		case absent:
			return busy("no worker is running")
		case time.Since(began) > queueTime:
			return busy("the workers are full")
		}
		time.Sleep(pause/2 + rand.N(pause/2))
	}
}

func (t *trip) offer(ctx context.Context, to string) (reply, error) {
	return t.request(context.WithoutCancel(ctx), to, request{Link: t.id, Tool: t.name, Signature: t.signature}, answerTime)
}

// anyWorker tells a fleet that is full from one that is not there.
func (t *trip) anyWorker(ctx context.Context) bool {
	_, err := t.request(ctx, describeQueue, request{Describe: "?"}, answerTime)
	return err == nil
}

func refusal(why string) *toolkit.Error {
	return &toolkit.Error{Status: toolkit.SignatureDrift, Message: "the worker refused the call, as " + clip(why) + "; nothing was started, so tell the operator"}
}
