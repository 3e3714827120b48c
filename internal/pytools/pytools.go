// Package pytools is what the toolkit and the interpreter share of tools that are written in Python.
package pytools

import (
	"context"
	"encoding/json"

	"github.com/belljar/belljar/engine"
	"github.com/belljar/belljar/policy"
)

// Package is Python source that defines tools. Its modules may import each other.
type Package struct {
	Name  string            `json:"name"`
	Files map[string][]byte `json:"files"` // by relative path, with slashes
}

// Function is what a @tool function says of itself. It comes from the sandbox, so nothing in it is checked.
type Function struct {
	Name             string          `json:"name"`
	Description      string          `json:"description"`
	Parameters       json.RawMessage `json:"parameters"`
	Risk             string          `json:"risk"`
	ApprovalRequired bool            `json:"approval_required"`
	Idempotent       bool            `json:"idempotent"`
	MaxRetries       int             `json:"max_retries"`
	TimeoutSeconds   float64         `json:"timeout_seconds"`
	Secret           []string        `json:"secret"`
	Checks           bool            `json:"checks"` // it has code that can refuse valid arguments
}

// Library is a package that has been imported. Every call starts from that moment, so nothing that one
// call does to a module's variables is there for the next. It is safe for concurrent use, and is freed by
// the garbage collector.
type Library struct {
	Functions []Function
	Call      func(context.Context, Call) (Answer, *engine.Result, error)
}

// Load is set by package python. It has a *python.Interpreter import a package, with a policy's variables
// and limits but none of its mounts or tools.
var Load func(ctx context.Context, interpreter any, pkg Package, pol *policy.Policy) (*Library, error)

// Call is one call of a library's function.
type Call struct {
	Function  int             // its place in Library.Functions
	Arguments json.RawMessage // which must fit its parameters
	Check     bool            // run only what checks the arguments
	Policy    *policy.Policy
	Tools     any // a python.Tools
}

// Answer is what a function said. If its run ended with status ok, one of the fields is set.
type Answer struct {
	Value   json.RawMessage `json:"value"`
	Invalid string          `json:"invalid"` // why the arguments will not do
	Refused string          `json:"refused"`
}
