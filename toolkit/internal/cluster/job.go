package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/belljar/belljar/toolkit"
	"github.com/belljar/belljar/toolkit/internal/relay"
)

// holdTime is how long a worker holds a request while it has nothing to say.
const holdTime = 250 * time.Millisecond

// job is a call on its worker, and the run's relay.Gate.
type job struct {
	link
	worker  *Worker
	tool    *toolkit.Tool
	ctx     context.Context
	cancel  context.CancelCauseFunc
	silence *time.Timer
	closed  chan struct{}
	close   func()

	taking sync.Mutex // keeps the orders in their order
	orders chan order
}

func newJob(w *Worker, id string, tool *toolkit.Tool) *job {
	j := &job{worker: w, tool: tool, closed: make(chan struct{}), orders: make(chan order, 8)}
	j.ctx, j.cancel = context.WithCancelCause(context.Background())
	j.close = sync.OnceFunc(func() {
		j.cancel(errors.New("its replica has gone"))
		close(j.closed)
	})
	j.silence = time.AfterFunc(w.conn.patience, j.close)
	go func() {
		defer w.live.Done()
		var e *end
		select {
		case o := <-j.orders:
			e = j.run(o.Start)
		case <-j.closed:
		}
		j.count(-1) // first, so that the replica's next call finds room
		j.write(news{End: e})
		<-j.closed
		j.silence.Stop()
		w.mu.Lock()
		defer w.mu.Unlock()
		delete(w.jobs, id)
	}()
	return j
}

func (j *job) count(by int) {
	j.worker.mu.Lock()
	defer j.worker.mu.Unlock()
	j.worker.adjust(by)
}

// step takes the replica's piece, and answers once there is something to say.
func (j *job) step(q request) reply {
	j.silence.Reset(j.worker.conn.patience)
	j.taking.Lock()
	orders, err := take[order](&j.link, q.Piece)
	for _, o := range orders {
		if o.Cancel {
			j.cancel(errors.New("its caller gave up"))
			continue
		}
		select {
		case j.orders <- o:
		default: // more than were asked for
		}
	}
	j.taking.Unlock()
	if q.Close || err != nil {
		j.close()
		return reply{Gone: true}
	}
	p, written := j.next(j.worker.conn.pieceSize())
	if len(p.Data) == 0 && !q.Piece.More {
		select {
		case <-written:
		case <-time.After(holdTime):
		}
		p, _ = j.next(j.worker.conn.pieceSize())
	}
	select {
	case <-j.closed:
		return reply{Gone: true}
	default:
		return reply{Piece: p}
	}
}

func (j *job) run(s *start) (e *end) {
	defer func() {
		if r := recover(); r != nil {
			j.worker.conn.logger.Error("a tool panicked", zap.String("tool", j.tool.Name), zap.Any("panic", r), zap.Stack("stack"))
			e = &end{Failed: true, Message: "the tool crashed; tell the operator, whose log has the details"}
		}
	}()
	if s == nil {
		return &end{Failed: true, Message: "the replica sent no call"}
	}
	in := &toolkit.Invocation{Call: s.Call, ID: s.ID, Attempt: s.Attempt, Timeout: s.Timeout, Idempotent: j.tool.Idempotent}
	ctx := relay.WithGate(j.ctx, j)
	if s.Stream {
		output := relay.NewBuffer() // for its bound
		ctx = relay.WithOutput(ctx, func(stream, text string) {
			output.Add(stream, text)
			for _, p := range output.Take() {
				j.write(news{Output: &p})
			}
		})
	}
	if s.Attempt == 0 {
		return endOf(nil, j.tool.Check(ctx, in))
	}
	j.worker.conn.logger.Info("running", zap.String("id", s.ID), zap.String("tool", j.tool.Name))
	if e = endOf(j.tool.Run(ctx, in)); e.Status == toolkit.Canceled && j.ctx.Err() != nil {
		e.Message = fmt.Sprint("the call was canceled: ", context.Cause(j.ctx))
	}
	return e
}

func (j *job) Place() string { return j.worker.id + "." }

func (j *job) Report(r toolkit.Report) {
	if r.Fault != "" || r.Changes != "" || r.Dropped+int64(len(r.Read)+len(r.Written)+len(r.Denials)) > 0 {
		j.write(news{Report: &r})
	}
}

// ask gives up the job's place while it waits, so that no call waits for the one that waits for it.
func (j *job) ask(n news, paused func() func()) (order, error) {
	j.count(-1)
	defer j.count(1)
	j.write(n)
	resume := func() {}
	defer func() { resume() }()
	for {
		select {
		case <-j.ctx.Done():
			return order{}, context.Cause(j.ctx)
		case o := <-j.orders:
			if o.Paused == nil {
				return o, nil
			}
			if resume(); *o.Paused && paused != nil {
				resume = paused()
			} else {
				resume = func() {}
			}
		}
	}
}

func (j *job) Tools(context.Context, []string) ([]toolkit.Info, error) {
	o, err := j.ask(news{List: true}, nil)
	return o.Tools, err
}

func (j *job) Call(_ context.Context, _ []string, tool string, arguments json.RawMessage, paused func() func()) (toolkit.Outcome, error) {
	if o, _ := j.ask(news{Call: &innerCall{tool, arguments}}, paused); o.Answer != nil {
		return *o.Answer, nil
	}
	return toolkit.Outcome{Tool: tool, Status: toolkit.Canceled, Error: "the script that made this call has been stopped"}, nil
}
