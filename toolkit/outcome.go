package toolkit

import (
	"encoding/json"

	"github.com/belljar/belljar/toolkit/internal/tree"
)

// Bounds on a call.
const (
	MaxArguments = tree.MaxSize // bytes of JSON, nested at most 32 deep
	MaxValue     = 16 << 20     // bytes of JSON

	maxName    = 256 // of an agent, subject, approver or idempotency key
	maxMessage = 8 << 10
)

// Call asks for a tool. It is plain data.
type Call struct {
	Agent string `json:"agent"`
	// Subject is the end user whom the agent serves. The host program sets it, never the model.
	Subject   string          `json:"subject,omitempty"`
	Tool      string          `json:"tool"`
	Arguments json.RawMessage `json:"arguments,omitempty"`
	// Key, if set, makes a repeat by the same agent and subject return the first call's outcome.
	Key string `json:"key,omitempty"`
	// Trial marks the call in the log as made without a model. It passes the same gate, and really runs.
	Trial bool `json:"trial,omitempty"`
}

// Status is how a call ended, or how far it has come.
type Status string

// The statuses. Only PendingApproval and Running can still change.
const (
	OK               Status = "ok"
	InvalidArguments Status = "invalid_arguments"
	NotFound         Status = "not_found"
	SignatureDrift   Status = "signature_drift"
	PendingApproval  Status = "pending_approval"
	Running          Status = "running"
	Rejected         Status = "rejected"
	Expired          Status = "expired"
	Busy             Status = "busy" // nothing was started; try again
	Canceled         Status = "canceled"
	Failed           Status = "failed"
	Timeout          Status = "timeout"
	UnknownOutcome   Status = "unknown_outcome" // it was started, and may or may not have taken effect
)

// Final is false of a status that [Kit.Wait] would wait on.
func (s Status) Final() bool { return s != PendingApproval && s != Running }

// Outcome is what became of a call.
type Outcome struct {
	ID      string          `json:"id"`
	Tool    string          `json:"tool"`
	Success bool            `json:"success"`
	Status  Status          `json:"status"`
	Value   json.RawMessage `json:"value"`
	// Error is a sentence that a model can act on. In JSON it is null if empty.
	Error    string `json:"error"`
	Attempts int    `json:"attempts"`
	// Approval is the ID that awaits a decision: the call's own, or that of a call which its script made.
	Approval string `json:"approval,omitempty"`
}

// MarshalJSON writes the object that every front returns.
func (o Outcome) MarshalJSON() ([]byte, error) {
	var message *string
	if o.Error != "" {
		message = &o.Error
	}
	return tree.Marshal(struct {
		ID       string          `json:"id"`
		Tool     string          `json:"tool"`
		Success  bool            `json:"success"`
		Status   Status          `json:"status"`
		Value    json.RawMessage `json:"value"`
		Error    *string         `json:"error"`
		Attempts int             `json:"attempts"`
		Approval string          `json:"approval,omitempty"`
	}{o.ID, o.Tool, o.Success, o.Status, o.Value, message, o.Attempts, o.Approval})
}
