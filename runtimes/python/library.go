package python

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/belljar/belljar/engine"
	"github.com/belljar/belljar/internal/visible"
	"github.com/belljar/belljar/policy"
)

// Package is Python source that defines tools. Its modules may import each other.
type Package struct {
	Name  string            `json:"name"`
	Files map[string][]byte `json:"files"` // by relative path, with slashes
}

// Function is what a @tool function says of itself. It comes from the sandbox, so nothing in it is checked.
type Function struct {
	Tool
	Risk             string   `json:"risk"`
	ApprovalRequired bool     `json:"approval_required"`
	Idempotent       bool     `json:"idempotent"`
	MaxRetries       int      `json:"max_retries"`
	TimeoutSeconds   float64  `json:"timeout_seconds"`
	Secret           []string `json:"secret"`
	Checks           bool     `json:"checks"` // it has code that can refuse valid arguments
}

// Library is a package that has been imported. Every call starts from that moment, so nothing that one
// call does to a module's variables is there for the next. It is safe for concurrent use, and is freed by
// the garbage collector.
type Library struct {
	Functions []Function

	py    *Interpreter
	state *engine.Checkpoint
}

const maxFunctions = 1000

// Load imports a package in the sandbox, with a policy's variables and limits but none of its mounts or tools.
func (py *Interpreter) Load(ctx context.Context, pkg Package, pol *policy.Policy) (*Library, error) {
	bare, err := policy.New(policy.Spec{Env: pol.Env(), Limits: pol.Limits()})
	body, err2 := json.Marshal(pkg)
	if err = errors.Join(err, err2); err != nil {
		return nil, err
	}
	result, talk, err := py.run(ctx, header{Mode: "load", Fresh: true}, Request{Code: string(body), Policy: bare}, engine.Call{Keep: true})
	if err != nil {
		return nil, err
	}
	l := &Library{py: py, state: result.Checkpoint}
	switch {
	case result.Status != engine.OK || l.state == nil || talk.answer == nil && !talk.tooLarge:
		why := "the code exited"
		if e := result.Error; e != nil {
			why = strings.TrimSpace(e.Traceback)
			if result.Status != engine.Error || why == "" {
				why = e.Type + ": " + e.Message
			}
		}
		if len(result.Denials) > 0 {
			why += "\nno mount is in reach while tools are imported; open files inside the functions"
		}
		return nil, fmt.Errorf("importing it failed: %s", visible.Text(why))
	case talk.tooLarge:
		return nil, errors.New("its tools' definitions are too large")
	}
	if err := json.Unmarshal(talk.answer, &l.Functions); err != nil {
		if misfit, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			err = fmt.Errorf("%s cannot be a %s", misfit.Field, misfit.Value)
		}
		return nil, fmt.Errorf("an option of @tool is wrong: %w", err)
	} else if len(l.Functions) > maxFunctions {
		return nil, fmt.Errorf("it has more than %d tools", maxFunctions)
	}
	return l, nil
}

// FunctionCall is one call of a library's function.
type FunctionCall struct {
	Function  int             // its place in Library.Functions
	Arguments json.RawMessage // which must fit its parameters
	Check     bool            // run only what checks the arguments
	Policy    *policy.Policy
	Tools     Tools
}

// Answer is what a function said. If its run ended with status ok, one of the fields is set.
type Answer struct {
	Value   json.RawMessage `json:"value"`
	Invalid string          `json:"invalid"` // why the arguments will not do
	Refused string          `json:"refused"`
}

// Call runs a function.
func (l *Library) Call(ctx context.Context, call FunctionCall) (answer Answer, _ *Result, _ error) {
	h := header{Mode: "call", Tool: call.Function, Fresh: true}
	if call.Check {
		h.Mode = "check"
	}
	result, talk, err := l.py.run(ctx, h, Request{Code: string(call.Arguments), Policy: call.Policy, Tools: call.Tools}, engine.Call{From: l.state})
	switch {
	case err != nil || result.Status != engine.OK:
	case talk.tooLarge:
		answer.Refused = fmt.Sprintf("the tool ran, but its result is larger than %d MiB", maxAnswer>>20)
	case !utf8.Valid(talk.answer) || json.Unmarshal(talk.answer, &answer) != nil || answer.Value == nil && answer.Invalid+answer.Refused == "":
		answer = Answer{Refused: "the tool exited without a result"}
	}
	return answer, result, err
}
