package toolkit

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/belljar/belljar/internal/visible"
)

// The types of Event. Every call ends with a ToolFinished, even one that was refused and never started.
const (
	ToolStarted       = "tool.started"
	ToolFinished      = "tool.finished"
	ApprovalRequested = "tool.approval.requested"
	ApprovalResolved  = "tool.approval.resolved"
	ToolGranted       = "tool.granted"
	ToolWithdrawn     = "tool.withdrawn"
	ToolsChanged      = "tools.changed" // not in the audit log
)

// Event is something that happened, as subscribers and the audit log hear of it.
type Event struct {
	Type    string    `json:"type"`
	Time    time.Time `json:"time"`
	ID      string    `json:"id,omitempty"`
	Parent  string    `json:"parent,omitempty"`
	Agent   string    `json:"agent,omitempty"`
	Subject string    `json:"subject,omitempty"`
	Tool    string    `json:"tool,omitempty"`
	Trial   bool      `json:"trial,omitempty"`
	// Arguments have their secrets redacted. What is long or malformed is a string, with its start and digest.
	Arguments json.RawMessage `json:"arguments,omitempty"`
	Signature string          `json:"signature,omitempty"`
	Policy    string          `json:"policy,omitempty"`

	Decision string `json:"decision,omitempty"` // approve, reject, or none if the wait ended without one
	Approver string `json:"approver,omitempty"`
	Reason   string `json:"reason,omitempty"`

	Status     Status  `json:"status,omitempty"`
	Error      string  `json:"error,omitempty"`
	Attempts   int     `json:"attempts,omitempty"`
	DurationMS float64 `json:"duration_ms,omitempty"`
	Report

	// Missed counts the events that a slow subscriber lost just before this one.
	Missed int `json:"missed,omitempty"`
}

// Auditor keeps the log. A call whose start it cannot record does not run.
type Auditor interface {
	// Append records an event. With durable, it must survive a loss of power.
	Append(ctx context.Context, event Event, durable bool) error
}

func (r *Record) event(kind string) *Event {
	return &Event{
		Type: kind, ID: r.ID, Parent: r.Parent, Agent: r.Agent, Subject: r.Subject, Tool: r.Tool, Trial: r.Trial, Arguments: r.Logged,
		Signature: r.Signature, Policy: r.Policy, Decision: r.Decision, Approver: r.Approver, Status: r.Status, Error: r.Error, Attempts: r.Attempts,
	}
}

// emit logs an event, and then tells the subscribers.
func (k *Kit) emit(ctx context.Context, e *Event, durable bool) error {
	err := k.log(ctx, e, durable)
	if err == nil || e.Type == ToolFinished || e.Type == ApprovalResolved { // which have happened, logged or not
		k.publish(e)
	}
	if e.Type == ToolFinished && e.Status != Busy && err != nil {
		k.persist(err, func() error { return k.audit.Append(context.WithoutCancel(ctx), *e, durable) })
	}
	return err
}

func (k *Kit) log(ctx context.Context, e *Event, durable bool) error {
	e.Time = time.Now().UTC()
	if line := k.logger.Check(zap.InfoLevel, e.Type); line != nil && e.Type != ToolStarted {
		line.Write(zap.String("id", e.ID), zap.String("agent", e.Agent), zap.String("tool", visible.Line(e.Tool)), zap.String("status", cmp.Or(string(e.Status), e.Decision)))
	}
	if k.audit == nil {
		return nil
	}
	if err := k.audit.Append(ctx, *e, durable); err != nil {
		k.logger.Error("the audit log cannot be written", zap.Error(err))
		return fmt.Errorf("writing the audit log: %w", err)
	}
	return nil
}

type subscribers struct {
	mu     sync.Mutex
	missed map[chan Event]int
}

// Subscribe returns this kit's events until ctx ends, when the channel is closed. A subscriber that is
// 256 events behind loses the next ones, and holds nothing up.
func (k *Kit) Subscribe(ctx context.Context) <-chan Event {
	s, events := &k.subscribers, make(chan Event, 256)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.missed[events] = 0
	context.AfterFunc(ctx, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.missed, events)
		close(events)
	})
	return events
}

func (k *Kit) publish(e *Event) {
	s := &k.subscribers
	if e.Time.IsZero() {
		e.Time = time.Now().UTC()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for events, missed := range s.missed {
		copied := *e
		copied.Missed, copied.Fault = missed, ""
		select {
		case events <- copied:
			s.missed[events] = 0
		default:
			s.missed[events]++
		}
	}
}
