package toolkit

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"
)

// ErrUnknown means that there is no such call: it never existed, or its retention time has passed.
var ErrUnknown = errors.New("not known")

// ErrUnavailable is wrapped by a Store or an Auditor that is out of reach for now. Callers may be shown its text.
var ErrUnavailable = errors.New("belljar's state is unavailable, so try again shortly")

// Store keeps calls and grants. Kits that share one share their approvals. It must be safe for
// concurrent use.
type Store interface {
	// Create adds a record, unless another has the same non-empty Key: then it is false.
	Create(ctx context.Context, r Record) (bool, error)
	// Get returns ErrUnknown if there is no such record.
	Get(ctx context.Context, id string) (Record, error)
	// Swap replaces the record that has r's ID, if its Revision is one less than r's.
	Swap(ctx context.Context, r Record) (bool, error)
	// List returns the records that match, the newest first. It may leave out their Values.
	List(ctx context.Context, q Query) ([]Record, error)
	// Trim removes the Done records that expired before now. While those that are left take more than
	// about room bytes, it also removes the oldest, or if they have a Key, their Values.
	Trim(ctx context.Context, now time.Time, room int64) error

	// Grants returns the tools that were granted (true) or withdrawn (false). The caller does not change the map.
	Grants(ctx context.Context, agent, subject string) (map[string]bool, error)
	SetGrant(ctx context.Context, agent, subject, tool string, granted bool) error
}

// State is how far a call has come.
type State string

// The states, in order. A call that needs no approval starts as Claimed.
const (
	Pending  State = "pending"
	Approved State = "approved"
	Claimed  State = "claimed"
	Done     State = "done"
)

// Query selects records.
type Query struct {
	States []State // any, if empty
	Key    string  // any, if empty
	Limit  int     // none, if 0
	Brief  bool    // the records need not have their Arguments and Logged
}

// Matches reports whether the query selects a record.
func (q Query) Matches(r *Record) bool {
	return (len(q.States) == 0 || slices.Contains(q.States, r.State)) && (q.Key == "" || q.Key == r.Key)
}

// Record is a call as a Store keeps it. A store must keep it whole, and what its slices hold never changes.
type Record struct {
	ID       string    `json:"id"`
	Revision int64     `json:"revision"`
	State    State     `json:"state"`
	Created  time.Time `json:"created"`
	// Expires is when the wait for a decision or a claim ends; or once Done, when the record may go.
	Expires time.Time `json:"expires,omitzero"`
	// Durable asks that every change survive a loss of power, and not only a crash.
	Durable bool `json:"durable,omitempty"`

	Agent   string `json:"agent"`
	Subject string `json:"subject,omitempty"`
	Tool    string `json:"tool"`
	Trial   bool   `json:"trial,omitempty"`
	Parent  string `json:"parent,omitempty"` // the call that made this one
	// Key is a digest of the agent, subject and idempotency key, and Request one of what was asked under it.
	Key     string `json:"key,omitempty"`
	Request string `json:"request,omitempty"`

	// Arguments are exact, and kept only while the call waits. Logged is them as the log has them.
	Arguments json.RawMessage `json:"arguments,omitempty"`
	Logged    json.RawMessage `json:"logged,omitempty"`
	Size      int             `json:"size,omitempty"` // of Arguments
	Risk      Risk            `json:"risk,omitempty"`
	Signature string          `json:"signature,omitempty"`
	Policy    string          `json:"policy,omitempty"`
	Scope     string          `json:"scope,omitempty"`

	Decision string    `json:"decision,omitempty"` // as in Event
	Approver string    `json:"approver,omitempty"`
	Decider  string    `json:"decider,omitempty"` // the kit that recorded it
	Decided  time.Time `json:"decided,omitzero"`
	// Home is the serving kit that took the call. It has the caller's sessions, so it is given time to claim first.
	Home string `json:"home,omitempty"`
	// Owner holds the call until Lease: a Claimed one, or one that only its paused script may run.
	Owner string    `json:"owner,omitempty"`
	Lease time.Time `json:"lease,omitzero"`
	// Tethered is true of the second kind, and Awaiting is its ID in the script's own record.
	Tethered bool   `json:"tethered,omitempty"`
	Awaiting string `json:"awaiting,omitempty"`
	// Later is when an Approved call that found no room may be claimed again.
	Later time.Time `json:"later,omitzero"`
	// Stop asks the Owner to cancel the call.
	Stop bool `json:"stop,omitempty"`
	// Writer is the kit that last changed State.
	Writer string `json:"writer,omitempty"`

	Status   Status          `json:"status,omitempty"`
	Value    json.RawMessage `json:"value,omitempty"`
	Error    string          `json:"error,omitempty"`
	Attempts int             `json:"attempts,omitempty"`
	Denials  []Denial        `json:"denials,omitempty"`
}
