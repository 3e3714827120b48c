package engine

import (
	"bytes"
	"encoding/json"
	"time"

	"github.com/belljar/belljar/policy"
)

// Status says how a run ended. It comes from the host, never from the guest.
type Status string

// The ways a run can end.
const (
	OK            Status = "ok"
	Error         Status = "error" // an exception, or a non-zero exit
	Timeout       Status = "timeout"
	OutOfMemory   Status = "out_of_memory" // the host refused more memory, and the run then failed
	StackOverflow Status = "stack_overflow"
	Trap          Status = "trap"
	Canceled      Status = "canceled"
)

// Result is what became of a run. Nothing that the host puts in it holds a host path.
type Result struct {
	ID     string `json:"id"`
	Status Status `json:"status"`
	// ExitCode is the guest's own; or 124 for Timeout, 137 for OutOfMemory, 134 for Trap and
	// StackOverflow, and 130 for Canceled.
	ExitCode int `json:"exit_code"`
	// Stdout and Stderr keep their heads and tails if they exceed the output limit. In JSON they are
	// text, with U+FFFD for each byte that is not UTF-8.
	Stdout []byte `json:"stdout"`
	Stderr []byte `json:"stderr"`
	// Value is the repr of the code's final expression, for a runtime that has such a thing.
	Value     *string   `json:"value"`
	Error     *Failure  `json:"error"`
	Truncated Truncated `json:"truncated"`
	Denials   []Denial  `json:"denials"`
	// Accesses are the host's files that the guest read, listed or changed, each once for each operation.
	Accesses []policy.Use `json:"accesses,omitempty"`
	Files    []File       `json:"files"` // that the guest wrote in /work
	Changes  *Changes     `json:"changes,omitempty"`
	Usage    Usage        `json:"usage"`

	// Checkpoint is set if Call.Keep asked for it, and the guest returned within its limits.
	Checkpoint *Checkpoint `json:"-"`
}

// Failure says what went wrong, in words that a model can act on.
type Failure struct {
	Type      string `json:"type"`
	Message   string `json:"message"`
	Traceback string `json:"traceback"`
}

// Truncated counts what a result leaves out: bytes of output, and entries of its lists.
type Truncated struct {
	Stdout   int64 `json:"stdout"`
	Stderr   int64 `json:"stderr"`
	Denials  int64 `json:"denials,omitempty"`
	Accesses int64 `json:"accesses,omitempty"`
	Files    int64 `json:"files,omitempty"` // in JSON alone
	Changes  int64 `json:"changes,omitempty"`
}

// Denial is something that the guest tried and was refused.
type Denial struct {
	Op     string `json:"op"`   // read, write, stat, list, mkdir, remove, rename or link
	Path   string `json:"path"` // the guest path, after links
	Rule   string `json:"rule"` // such as "policy.yaml:8"; "" if nothing grants the path
	Reason string `json:"reason"`
}

// Usage is what a run took.
type Usage struct {
	Wall   time.Duration // without start-up
	Memory int64         // bytes, at the most
}

var failures = map[Status]struct {
	name string
	code int
}{
	Timeout: {"Timeout", 124}, OutOfMemory: {"OutOfMemory", 137}, Canceled: {"Canceled", 130},
	StackOverflow: {"StackOverflow", 134}, Trap: {"Trap", 134},
}

func (r *Result) fail(status Status, message string) {
	r.Status, r.ExitCode, r.Error = status, failures[status].code, &Failure{Type: failures[status].name, Message: message}
}

// maxListedFiles keeps a result's JSON small enough to show to a model.
const maxListedFiles = 1000

type plainResult Result

// resultJSON repeats the first fields to keep their order.
type resultJSON struct {
	ID       string `json:"id"`
	Status   Status `json:"status"`
	ExitCode int    `json:"exit_code"`
	Stdout   string `json:"stdout"`
	Stderr   string `json:"stderr"`
	*plainResult
}

// MarshalJSON writes the object that `belljar run --json` prints.
func (r Result) MarshalJSON() ([]byte, error) {
	listed := min(len(r.Files), maxListedFiles)
	r.Truncated.Files += int64(len(r.Files) - listed)
	r.Files, r.Denials = append([]File{}, r.Files[:listed]...), append([]Denial{}, r.Denials...)
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(resultJSON{r.ID, r.Status, r.ExitCode, string(r.Stdout), string(r.Stderr), (*plainResult)(&r)})
	return b.Bytes(), err
}

// UnmarshalJSON reads what MarshalJSON wrote. The files come without their contents.
func (r *Result) UnmarshalJSON(data []byte) error {
	j := resultJSON{plainResult: (*plainResult)(r)}
	err := json.Unmarshal(data, &j)
	r.ID, r.Status, r.ExitCode, r.Stdout, r.Stderr = j.ID, j.Status, j.ExitCode, []byte(j.Stdout), []byte(j.Stderr)
	return err
}

type usageJSON struct {
	Wall   float64 `json:"wall_ms"`
	Memory int64   `json:"memory_bytes"`
}

// MarshalJSON gives the time in milliseconds.
func (u Usage) MarshalJSON() ([]byte, error) {
	return json.Marshal(usageJSON{float64(u.Wall.Microseconds()) / 1000, u.Memory})
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (u *Usage) UnmarshalJSON(data []byte) error {
	var j usageJSON
	err := json.Unmarshal(data, &j)
	u.Wall, u.Memory = time.Duration(j.Wall*1000+0.5)*time.Microsecond, j.Memory
	return err
}
