package cluster

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"go.uber.org/zap"
	"golang.org/x/time/rate"

	"github.com/belljar/belljar/toolkit"
)

// Catalog is what a worker runs.
type Catalog struct {
	Tools []*toolkit.Tool
	// Description is for the replicas that ask with the same Digest.
	Digest      string
	Description []byte
}

// signature covers all that a lock pins: a tool's code, policy and governance.
func signature(tool *toolkit.Tool) string {
	lock, err := toolkit.NewLock(tool)
	if err != nil {
		return "" // no kit would offer it
	}
	return fmt.Sprintf("%x", sha256.Sum256(lock.Bytes()))
}

// Worker takes calls from replicas.
type Worker struct {
	conn   *Conn
	id     string
	limits map[string]int // for each queue, the calls at which it is left

	warning rate.Sometimes

	mu       sync.Mutex
	catalog  Catalog
	tools    map[string]*toolkit.Tool // by signature
	queues   map[string]*nats.Subscription
	jobs     map[string]*job
	active   int // the jobs that are neither waiting for a tool nor ended
	stopping bool
	live     sync.WaitGroup
}

// NewWorker returns one that runs up to so many calls at once, and takes none before Load.
func NewWorker(conn *Conn, most int) (*Worker, error) {
	w := &Worker{
		conn: conn, id: strings.ToLower(rand.Text()[:12]), queues: map[string]*nats.Subscription{}, jobs: map[string]*job{}, warning: rate.Sometimes{Interval: 10 * time.Second},
		limits: map[string]int{idleQueue: min(runtime.GOMAXPROCS(0), most), roomQueue: most, describeQueue: 1 << 30},
	}
	_, err := conn.Subscribe(conn.subject(oneWorker+w.id), func(m *nats.Msg) { go w.handle(m, most) })
	if conn.settle(); errors.Is(conn.LastError(), nats.ErrPermissionViolation) {
		err = fmt.Errorf("this NATS user cannot be a worker: %w", conn.LastError())
	}
	return w, err
}

// Load replaces the tools. Calls that have been accepted keep theirs.
func (w *Worker) Load(catalog Catalog) {
	tools := map[string]*toolkit.Tool{}
	for _, tool := range catalog.Tools {
		tools[tool.Name+" "+signature(tool)] = tool
	}
	defer w.conn.settle() // so that it can be found once this returns
	w.mu.Lock()
	defer w.mu.Unlock()
	w.catalog, w.tools = catalog, tools
	w.adjust(0)
}

// adjust changes the count of active jobs, and joins or leaves the queues to suit. The caller holds w.mu.
func (w *Worker) adjust(by int) {
	w.active += by
	for queue, limit := range w.limits {
		switch member, wanted := w.queues[queue], w.active < limit && !w.stopping; {
		case member == nil && wanted:
			w.queues[queue], _ = w.conn.QueueSubscribe(w.conn.subject(queue), "workers", func(m *nats.Msg) { w.handle(m, limit) }) // it fails once closed
		case member != nil && !wanted:
			_, w.queues[queue] = member.Drain(), nil // an offer that is on its way is still answered
		}
	}
}

func (w *Worker) handle(m *nats.Msg, limit int) {
	var q request
	var r reply
	switch err := json.Unmarshal(m.Data, &q); {
	case err != nil || q.Protocol != protocol:
		r.Refused = "it is another version of belljar"
	case q.Describe != "":
		r = w.describe(q)
	case q.Tool != "":
		r = w.consider(q, limit)
	default:
		w.mu.Lock()
		j := w.jobs[q.Link]
		w.mu.Unlock()
		if r.Gone = j == nil; j != nil {
			r = j.step(q)
		}
	}
	if data, _ := json.Marshal(r); m.Reply != "" {
		_ = m.Respond(data) // the replica asks again
	}
}

func (w *Worker) describe(q request) reply {
	w.mu.Lock()
	defer w.mu.Unlock()
	text := w.catalog.Description
	if q.Describe != w.catalog.Digest || q.From < 0 || q.From > len(text) {
		return reply{Refused: "its image, its tools' code or its policies differ"}
	}
	to := min(q.From+w.conn.pieceSize(), len(text))
	return reply{Worker: w.id, Piece: piece{Data: text[q.From:to], More: to < len(text)}}
}

func (w *Worker) consider(q request, limit int) reply {
	w.mu.Lock()
	defer w.mu.Unlock()
	tool := w.tools[q.Tool+" "+q.Signature]
	switch {
	case w.stopping:
		return reply{Gone: true}
	case tool == nil:
		w.warning.Do(func() {
			w.conn.logger.Warn("refused a call, as the replica's copy of its tool or policy differs", zap.String("tool", q.Tool))
		})
		return reply{Refused: "its copy of the tool, the image or the policy differs"}
	case q.Link == "" || w.active >= limit || w.jobs[q.Link] != nil:
		return reply{}
	}
	w.live.Add(1)
	w.adjust(1)
	w.jobs[q.Link] = newJob(w, q.Link, tool)
	return reply{Worker: w.id}
}

// Close takes no more calls, and waits until its own have ended and been collected. When ctx ends, it cancels them.
func (w *Worker) Close(ctx context.Context) {
	w.mu.Lock()
	w.stopping = true
	w.adjust(0)
	w.mu.Unlock()
	defer context.AfterFunc(ctx, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		for _, j := range w.jobs {
			j.cancel(errors.New("its worker is shutting down"))
		}
	})()
	w.live.Wait()
}
