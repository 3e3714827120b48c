// Package kittest has what the tests of the toolkit's packages share.
package kittest

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/belljar/belljar/toolkit"
)

// Must fails the test on an error.
func Must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		Check(t, err)
		return value
	}
}

// Check fails the test on an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Kit is a toolkit with a log that a test can read.
type Kit struct {
	*toolkit.Kit
	T testing.TB

	mu     sync.Mutex
	events []toolkit.Event
	broken error
}

// New returns a kit with some tools, which is closed with the test.
func New(t testing.TB, options toolkit.Options, tools ...*toolkit.Tool) *Kit {
	t.Helper()
	k := &Kit{T: t}
	options.Audit = k
	k.Kit = toolkit.New(options)
	Check(t, k.Register(tools...))
	t.Cleanup(func() { k.Close(t.Context()) }) // which has ended by then
	return k
}

// Append is the kit's toolkit.Auditor.
func (k *Kit) Append(_ context.Context, event toolkit.Event, _ bool) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.broken == nil {
		k.events = append(k.events, event)
	}
	return k.broken
}

// BreakLog makes the log fail with an error, or with nil work again.
func (k *Kit) BreakLog(err error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.broken = err
}

// Log returns the events so far.
func (k *Kit) Log() []toolkit.Event {
	k.mu.Lock()
	defer k.mu.Unlock()
	return slices.Clone(k.events)
}

// Do calls a tool as the agent "a", for the subject "s". Arguments that are not a string are marshalled.
func (k *Kit) Do(tool string, arguments any) toolkit.Outcome {
	k.T.Helper()
	return k.As("a", "s", tool, arguments)
}

// As is Do for any agent and subject.
func (k *Kit) As(agent, subject, tool string, arguments any) toolkit.Outcome {
	k.T.Helper()
	text, isText := arguments.(string)
	if !isText {
		text = string(Must(json.Marshal(arguments))(k.T))
	}
	return Must(k.Call(k.T.Context(), toolkit.Call{Agent: agent, Subject: subject, Tool: tool, Arguments: []byte(text)}))(k.T)
}

// Settle decides what an outcome waits for, and resumes the call.
func (k *Kit) Settle(o toolkit.Outcome, approve bool) toolkit.Outcome {
	k.T.Helper()
	Want(k.T, o, toolkit.PendingApproval)
	Check(k.T, k.Decide(k.T.Context(), o.Approval, toolkit.Decision{Approve: approve, Approver: "desk", Reason: "not today"}))
	return Must(k.Resume(k.T.Context(), o.ID))(k.T)
}

// Want checks an outcome's status, and that its value or error holds each text.
func Want(t testing.TB, o toolkit.Outcome, status toolkit.Status, texts ...string) {
	t.Helper()
	said := string(o.Value) + " " + o.Error
	if o.Status != status || o.Success != (status == toolkit.OK) || slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(said, text) }) {
		t.Fatalf("got %s: %.3000s\nwant %s, with %q", o.Status, said, status, texts)
	}
}

// Eventually waits for something that another goroutine or process does. Its limit only stops a test that would hang.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for start := time.Now(); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Since(start) > 2*time.Minute {
			t.Fatalf("never saw %s", what)
		}
	}
}

// Tool makes a tool that takes any arguments, and is low-risk unless spec says otherwise.
func Tool(spec toolkit.Spec, run toolkit.Handler) *toolkit.Tool {
	if spec.Description = "A tool."; spec.Risk == "" {
		spec.Risk = toolkit.Low
	}
	if spec.Parameters == nil {
		spec.Parameters = []byte(`{"additionalProperties": true}`)
	}
	return &toolkit.Tool{Spec: spec, Run: run}
}

// Echo is a handler that returns its arguments.
func Echo(_ context.Context, in *toolkit.Invocation) (any, error) { return in.Arguments, nil }
