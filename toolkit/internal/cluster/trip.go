package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/belljar/belljar/internal/visible"
	"github.com/belljar/belljar/toolkit"
	"github.com/belljar/belljar/toolkit/internal/relay"
)

const (
	// spareTime is what a worker gets beyond a call's timeout, for its queues and for a session's turn.
	spareTime = time.Minute
	// mostReported bounds the bytes that one run adds to the log, and maxText each text in them.
	mostReported, maxText = 4 << 20, 4 << 10
)

// trip is a call on its way to one worker and back. The worker is not believed about what the call's code may do.
type trip struct {
	*remote
	link       link
	in         *toolkit.Invocation
	id, worker string
	budget     *relay.Budget
	reported   int

	asking   atomic.Bool // the gate is answering the worker
	risky    atomic.Bool // its code has called a tool that is not idempotent
	deadline atomic.Int64
	answers  sync.WaitGroup
}

// follow returns an error if the worker is lost.
func (t *trip) follow(ctx context.Context) (*end, error) {
	output := relay.OutputOf(ctx)
	t.link.write(order{Start: &start{t.in.Call, t.in.ID, t.in.Attempt, t.in.Timeout, output != nil}})
	t.budget = relay.NewBudget(ctx, max(t.Policy.Limits().ToolCalls, 0))
	t.deadline.Store(time.Now().Add(t.in.Timeout + spareTime).UnixNano())
	defer context.AfterFunc(ctx, func() { t.link.write(order{Cancel: true}) })()
	inner, stop := context.WithCancel(ctx)
	defer t.answers.Wait()
	defer stop()
	defer func() {
		data, _ := json.Marshal(request{Protocol: protocol, Link: t.id, Close: true})
		_ = t.Publish(t.subject(oneWorker+t.worker), data) // or else it closes for want of requests
	}()

	for heard := time.Now(); ; {
		r, err := t.step()
		var lines []news
		switch {
		case r.Gone || r.Refused != "":
			return nil, errors.New("it no longer has the call")
		case err == nil:
			if lines, err = take[news](&t.link, r.Piece); err != nil {
				return nil, err
			}
			heard = time.Now()
		case time.Since(heard) > t.patience:
			return nil, err
		case !errors.Is(err, context.Canceled):
			time.Sleep(20 * time.Millisecond)
		}
		for _, n := range lines {
			if n.End != nil {
				return n.End, nil
			} else if n.Output != nil && output != nil {
				output(n.Output.Stream, n.Output.Text)
			} else if err := t.hear(inner, n); err != nil {
				return nil, err
			}
		}
		if !t.asking.Load() && time.Now().UnixNano() > t.deadline.Load() {
			return nil, errors.New("it has not kept to the timeout")
		}
	}
}

// step is one exchange. It is cut short when there is more to send.
func (t *trip) step() (reply, error) {
	p, written := t.link.next(t.pieceSize())
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	go func() {
		select {
		case <-written:
			cancel()
		case <-ctx.Done():
		}
	}()
	return t.request(ctx, oneWorker+t.worker, request{Link: t.id, Piece: p}, holdTime+answerTime)
}

func (t *trip) hear(ctx context.Context, n news) error {
	switch {
	case n.Report != nil:
		t.report(*n.Report)
	case n.Call == nil && !n.List:
	case !t.asking.CompareAndSwap(false, true):
		return errors.New("it has asked two things at once")
	default:
		t.answers.Go(func() {
			began, answer := time.Now(), t.answer(ctx, n.Call)
			if n.Call != nil { // the guest's clock has stood still
				t.deadline.Add(int64(time.Since(began)))
			}
			t.asking.Store(false)
			t.link.write(answer)
		})
	}
	return nil
}

func (t *trip) report(r toolkit.Report) {
	for i := range r.Denials {
		for _, text := range []*string{&r.Denials[i].Op, &r.Denials[i].Path, &r.Denials[i].Rule, &r.Denials[i].Reason} {
			*text = visible.Clip(*text, maxText)
		}
	}
	text, _ := json.Marshal(r)
	if t.reported += len(text); t.reported > mostReported {
		r = toolkit.Report{Dropped: int64(len(r.Read) + len(r.Written) + len(r.Denials))}
	}
	t.in.Report(r)
}

// answer makes a call for the run's code, or with nil lists its tools.
func (t *trip) answer(ctx context.Context, call *innerCall) order {
	gate, only := relay.GateOf(ctx, t.in), t.Policy.Spec().Tools
	var infos []toolkit.Info
	if call == nil || t.in.Idempotent {
		infos, _ = gate.Tools(ctx, only) // a store that fails will fail the call too
	}
	if call == nil {
		return order{Tools: append([]toolkit.Info{}, infos...)}
	}
	failed := &toolkit.Outcome{Tool: call.Tool, Status: toolkit.Failed, Error: "too many tools have been called, counting the calls that tools make; make fewer"}
	ctx, allowed := t.budget.Spend(ctx)
	if !allowed {
		return order{Answer: failed}
	} else if !slices.ContainsFunc(infos, func(i toolkit.Info) bool { return i.Name == call.Tool && i.Idempotent }) {
		t.risky.Store(true)
	}
	outcome, err := gate.Call(ctx, only, call.Tool, call.Arguments, func() func() {
		t.link.write(order{Paused: new(true)})
		return func() { t.link.write(order{Paused: new(false)}) }
	})
	if err != nil {
		gate.Report(toolkit.Report{Fault: err.Error()})
		failed.ID, failed.Error = outcome.ID, "the call could not be recorded; tell the operator"
		return order{Answer: failed}
	}
	return order{Answer: &outcome}
}
