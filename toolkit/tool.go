package toolkit

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"go.uber.org/zap"
)

// Risk is how much harm a tool can do. The zero Risk is unstated, which for most tools means High.
type Risk string

// The risks. High needs a person's approval for every call.
const (
	Low    Risk = "low"
	Medium Risk = "medium"
	High   Risk = "high"
)

// UnmarshalText accepts the three names in any letter case.
func (r *Risk) UnmarshalText(text []byte) error {
	switch *r = Risk(strings.ToLower(strings.TrimSpace(string(text)))); *r {
	case Low, Medium, High:
		return nil
	}
	return fmt.Errorf("unknown risk %.40q", text)
}

// Spec says what a tool is and how it is governed.
type Spec struct {
	Name        string // 1 to 64 of A-Z, a-z, 0-9, _ and -
	Description string
	// Parameters is the JSON Schema of the arguments, an object. Nil means that there are none.
	Parameters json.RawMessage

	Risk             Risk
	ApprovalRequired bool          // whatever the risk
	Idempotent       bool          // running it twice does no more than running it once
	MaxRetries       int           // up to 10, and only if Idempotent; default 0
	Timeout          time.Duration // of each attempt; default 30 s

	// Version stands for the tool's code. Change it when the behaviour changes: approvals and the lock
	// are bound to it.
	Version string

	// Presets are arguments that the host fills in. The model neither sees them nor can give them.
	Presets map[string]any
	// SubjectAs names one more such argument, which gets the call's Subject.
	SubjectAs string
	// Secret names arguments to keep out of logs and events, as "writeOnly" in the schema also does.
	Secret []string
	// GrantOnly hides the tool from everyone who has not been given it with [Kit.Grant].
	GrantOnly bool
}

// Handler runs one attempt of a call. Its value must marshal to JSON. An error is shown to the model,
// and unless it is an *Error that says otherwise, the attempt may be retried.
type Handler func(ctx context.Context, in *Invocation) (any, error)

// Middleware wraps each attempt, inside the gate.
type Middleware func(next Handler) Handler

// Tool is a Spec and its code. A kit copies it when it is registered.
type Tool struct {
	Spec
	Run Handler
	// Check, if set, can refuse valid arguments before anyone is asked to approve them. It must have no effect.
	Check func(ctx context.Context, in *Invocation) error
	// Sandbox is set if the tool runs in one. Run then enforces the timeout itself, and nothing of the
	// tool goes on after it returns.
	Sandbox *Sandbox

	decode func(json.RawMessage) (any, error) // see Func
}

func (t *Tool) harmless() bool { return t.Sandbox != nil && !t.Sandbox.Writes && !t.Sandbox.CallsTools }

// Sandbox describes what confines a tool.
type Sandbox struct {
	Policy string // the policy's digest
	// Writes and CallsTools say what the policy allows. Without either, a tool's risk is Low unless it is stated.
	Writes, CallsTools bool
	// Builtin is true if belljar writes the description and parameters. They are then not pinned, so
	// that a lock outlives an upgrade.
	Builtin bool
}

// Error ends a call with a status of the tool's choosing.
type Error struct {
	// Status is Failed if empty. Busy promises that nothing was started.
	Status  Status
	Message string
	Value   any  // goes in the outcome, if not nil
	Retry   bool // another attempt might do better
}

func (e *Error) Error() string { return e.Message }

// Refuse returns the error by which a tool declines a call.
func Refuse(format string, args ...any) error { return &Error{Message: fmt.Sprintf(format, args...)} }

// Invocation is one attempt of a call, as its handler sees it. Its Arguments are valid, and have the
// defaults and presets in them.
type Invocation struct {
	Call
	ID      string
	Attempt int // from 1; 0 in a Check
	// Timeout and Idempotent are the tool's, as it was registered.
	Timeout    time.Duration
	Idempotent bool

	flight  *flight
	logger  *zap.Logger
	decoded *decoded
}

type invocationKey struct{}

// InvocationOf returns the invocation that a handler's context belongs to, or nil.
func InvocationOf(ctx context.Context) *Invocation {
	in, _ := ctx.Value(invocationKey{}).(*Invocation)
	return in
}

// Report is what a sandbox saw a call do, for the audit log.
type Report struct {
	Read    []string `json:"files_read,omitempty"`
	Written []string `json:"files_written,omitempty"`
	Denials []Denial `json:"denials,omitempty"`
	Changes string   `json:"changes,omitempty"` // the ID of a set that awaits review
	// Fault is a failure of the host's own. It is for the operator, and may hold a host path.
	Fault string `json:"fault,omitempty"`
	// Dropped counts the files and denials that were too many to list.
	Dropped int64 `json:"dropped,omitempty"`
}

// Denial is something that a sandbox refused.
type Denial struct {
	Op     string `json:"op"`
	Path   string `json:"path"`
	Rule   string `json:"rule"`
	Reason string `json:"reason"`
}

// Report adds to what the log will say of the call.
func (in *Invocation) Report(r Report) {
	if r.Fault != "" {
		in.logger.Error("a tool could not be run", zap.String("tool", in.Tool), zap.String("id", in.ID), zap.String("fault", r.Fault))
	}
	f := in.flight
	if f == nil {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	all := &f.report
	all.Read, all.Written, all.Denials = append(all.Read, r.Read...), append(all.Written, r.Written...), append(all.Denials, r.Denials...)
	all.Dropped, all.Changes, all.Fault = all.Dropped+r.Dropped, cmp.Or(r.Changes, all.Changes), cmp.Or(r.Fault, all.Fault)
}
