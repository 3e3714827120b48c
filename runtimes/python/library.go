package python

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/belljar/belljar/engine"
	"github.com/belljar/belljar/internal/pytools"
	"github.com/belljar/belljar/internal/visible"
	"github.com/belljar/belljar/policy"
)

const maxFunctions = 1000

func init() { pytools.Load = load }

func load(ctx context.Context, interpreter any, pkg pytools.Package, pol *policy.Policy) (*pytools.Library, error) {
	py := interpreter.(*Interpreter)
	bare, err := policy.New(policy.Spec{Env: pol.Env(), Limits: pol.Limits()})
	body, err2 := json.Marshal(pkg)
	if err = errors.Join(err, err2); err != nil {
		return nil, err
	}
	result, talk, err := py.run(ctx, header{Mode: "load", Fresh: true}, Request{Code: string(body), Policy: bare}, engine.Call{Keep: true})
	if err != nil {
		return nil, err
	}
	state := result.Checkpoint
	l := &pytools.Library{Call: func(ctx context.Context, call pytools.Call) (pytools.Answer, *Result, error) {
		return py.callFunction(ctx, state, call)
	}}
	switch {
	case result.Status != engine.OK || state == nil || talk.answer == nil && !talk.tooLarge:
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

func (py *Interpreter) callFunction(ctx context.Context, from *engine.Checkpoint, call pytools.Call) (answer pytools.Answer, _ *Result, _ error) {
	h := header{Mode: "call", Tool: call.Function, Fresh: true}
	if call.Check {
		h.Mode = "check"
	}
	result, talk, err := py.run(ctx, h, Request{Code: string(call.Arguments), Policy: call.Policy, Tools: call.Tools.(Tools)}, engine.Call{From: from})
	switch {
	case err != nil || result.Status != engine.OK:
	case talk.tooLarge:
		answer.Refused = fmt.Sprintf("the tool ran, but its result is larger than %d MiB", maxAnswer>>20)
	case !utf8.Valid(talk.answer) || json.Unmarshal(talk.answer, &answer) != nil || answer.Value == nil && answer.Invalid+answer.Refused == "":
		answer = pytools.Answer{Refused: "the tool exited without a result"}
	}
	return answer, result, err
}
