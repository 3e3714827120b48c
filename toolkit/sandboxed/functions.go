package sandboxed

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/belljar/belljar/engine"
	"github.com/belljar/belljar/internal/pytools"
	"github.com/belljar/belljar/policy"
	"github.com/belljar/belljar/runtimes/python"
	"github.com/belljar/belljar/toolkit"
	"github.com/belljar/belljar/toolkit/internal/relay"
)

// Functions makes a tool of each @tool function in a Python file, or in the .py files of a folder. They
// are found and run inside the sandbox, under pol. The files are read once, now.
func Functions(ctx context.Context, py *python.Interpreter, path string, pol *policy.Policy) (tools []*toolkit.Tool, err error) {
	pkg, err := pytools.Read(path)
	if err != nil {
		return nil, err
	}
	library, err := pytools.Load(ctx, py, pkg, pol)
	if err == nil && len(library.Functions) == 0 {
		err = errors.New("it has no function marked with @tool")
	}
	checking, err2 := harmless(pol)
	if err = cmp.Or(err, err2); err != nil {
		if len(pkg.Files) == 1 && strings.Contains(err.Error(), "No module named") {
			err = fmt.Errorf("%w\nif it imports the files beside it, name their folder instead", err)
		}
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	version := pytools.Version(pkg)
	for i, f := range library.Functions {
		tool := &toolkit.Tool{Sandbox: relay.Sandbox(pol), Run: function{library, i, pol, false}.run, Spec: toolkit.Spec{
			Name: f.Name, Description: f.Description, Parameters: f.Parameters, Version: version, Secret: f.Secret,
			Risk: toolkit.Risk(f.Risk), ApprovalRequired: f.ApprovalRequired, Idempotent: f.Idempotent, MaxRetries: f.MaxRetries,
			Timeout: cmp.Or(time.Duration(min(f.TimeoutSeconds, 1e6)*float64(time.Second)), pol.Limits().Timeout),
		}}
		if f.Checks {
			tool.Check = func(ctx context.Context, in *toolkit.Invocation) error {
				_, err := function{library, i, checking, true}.run(ctx, in)
				return err
			}
		}
		tools = append(tools, tool)
	}
	return tools, nil
}

// harmless returns a policy that can only read, for what runs before approval.
func harmless(pol *policy.Policy) (*policy.Policy, error) {
	spec := pol.Spec()
	for i := range spec.Mounts {
		m := &spec.Mounts[i]
		_, m.Host = m.HostPaths()
		m.Access, m.Links = policy.Read, false
	}
	spec.Tools, spec.Tests = nil, nil
	return policy.New(spec)
}

type function struct {
	library *pytools.Library
	index   int
	policy  *policy.Policy
	check   bool
}

func (f function) run(ctx context.Context, in *toolkit.Invocation) (any, error) {
	gate := relay.GateOf(ctx, in)
	pol, err := within(f.policy, in.Timeout)
	if err != nil {
		return nil, hostFailure(gate, err)
	}
	b := newBridge(ctx, gate, pol)
	answer, result, err := f.library.Call(ctx, pytools.Call{Function: f.index, Arguments: in.Arguments, Check: f.check, Policy: pol, Tools: b})
	if err != nil {
		return nil, hostFailure(gate, err)
	}
	b.finish(result)
	switch {
	case result.Status != engine.OK:
		return nil, withCalls(failure(result), b.calls)
	case answer.Invalid != "":
		return nil, &toolkit.Error{Status: toolkit.InvalidArguments, Message: "invalid arguments: " + answer.Invalid}
	case answer.Refused != "":
		return nil, withCalls(&toolkit.Error{Message: answer.Refused}, b.calls)
	}
	return answer.Value, nil
}

// withCalls tells the model what a tool did before it failed.
func withCalls(err *toolkit.Error, calls []InnerCall) error {
	if len(calls) > 0 {
		err.Value = map[string]any{"calls": calls}
	}
	return err
}
