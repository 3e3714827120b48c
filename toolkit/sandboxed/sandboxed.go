// Package sandboxed makes tools that run in the sandbox: execute_python, Python functions, and WASI modules.
//
// The engine that runs them must protect their code and policies from every guest: list those in
// engine.Options.Protect. Package config does.
package sandboxed

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/belljar/belljar/engine"
	"github.com/belljar/belljar/policy"
	"github.com/belljar/belljar/toolkit"
	"github.com/belljar/belljar/toolkit/internal/relay"
)

// within returns the policy with a timeout of no more than limit. Without a policy, limit is all there is.
func within(pol *policy.Policy, limit time.Duration) (*policy.Policy, error) {
	if pol == nil && limit > pol.Limits().Timeout {
		return policy.New(policy.Spec{Limits: policy.Limits{Timeout: limit}})
	} else if limit >= pol.Limits().Timeout {
		return pol, nil
	}
	return pol.Tighten(policy.Limits{Timeout: max(limit, time.Millisecond)})
}

// hostFailure keeps the details, which may hold host paths, from the model.
func hostFailure(gate relay.Gate, err error) error {
	if typed, ok := errors.AsType[*toolkit.Error](err); ok {
		return typed
	} else if errors.Is(err, engine.ErrBusy) {
		return &toolkit.Error{Status: toolkit.Busy, Message: err.Error()}
	} else if errors.Is(err, engine.ErrInput) {
		return &toolkit.Error{Status: toolkit.InvalidArguments, Message: "invalid arguments: files: " + err.Error()}
	}
	gate.Report(toolkit.Report{Fault: err.Error()})
	return &toolkit.Error{Message: "the sandbox could not run this; tell the operator, whose log has the details"}
}

func report(gate relay.Gate, result *engine.Result) {
	r := toolkit.Report{Dropped: result.Truncated.Accesses + result.Truncated.Denials}
	for _, use := range result.Accesses {
		list := &r.Written
		if use.Op == "read" || use.Op == "list" {
			list = &r.Read
		}
		if !slices.Contains(*list, use.Path) {
			*list = append(*list, use.Path)
		}
	}
	for _, d := range result.Denials {
		r.Denials = append(r.Denials, toolkit.Denial(d))
	}
	if result.Changes != nil {
		r.Changes = result.Changes.ID
	}
	gate.Report(r)
}

// failure words a run that did not succeed.
func failure(result *engine.Result) *toolkit.Error {
	status := map[engine.Status]toolkit.Status{engine.Timeout: toolkit.Timeout, engine.Canceled: toolkit.Canceled}[result.Status]
	message := fmt.Sprintf("it exited with code %d", result.ExitCode)
	if e := result.Error; e != nil {
		message = strings.TrimSuffix(e.Type+": "+e.Message, ": ")
	}
	if n := len(result.Denials); n > 0 && status == "" {
		d := result.Denials[n-1]
		message += fmt.Sprintf(" (the sandbox denied %s %s: %s)", d.Op, d.Path, d.Reason)
	}
	return &toolkit.Error{Status: cmp.Or(status, toolkit.Failed), Message: message, Retry: true}
}
