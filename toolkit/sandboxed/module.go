package sandboxed

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/belljar/belljar/engine"
	"github.com/belljar/belljar/internal/visible"
	"github.com/belljar/belljar/policy"
	"github.com/belljar/belljar/toolkit"
	"github.com/belljar/belljar/toolkit/internal/relay"
	"github.com/belljar/belljar/toolkit/internal/tree"
)

// Command is a WASI program as a tool. Its value is what it prints: as JSON if that is JSON, and otherwise
// as text. Any exit code but 0 fails the call.
type Command struct {
	Path   string
	SHA256 string // of the file; required
	Policy *policy.Policy

	// Args, if not nil, are the program's arguments, in which {name} stands for one of the call's. Each item
	// is a group that is left out whole if an argument in it is absent, false or an empty list. An item that is only {name}
	// gives one argument for each element of a list, and none for true. No shell is involved.
	// With neither Args nor Stdin, the call's arguments go to standard input as JSON.
	Args [][]string
	// Stdin is the program's input, with {name} as in Args.
	Stdin string
	// Text keeps the output as text even if it looks like JSON.
	Text bool
}

const maxModule = 256 << 20

// Module checks a program against its hash and compiles it. Close the module once the tool is not in use.
// With a nil engine it only describes the tool, which then cannot run.
func Module(ctx context.Context, sandbox *engine.Engine, spec toolkit.Spec, c Command) (*toolkit.Tool, io.Closer, error) {
	m := &module{Command: c}
	m.SHA256 = strings.TrimPrefix(strings.ToLower(strings.TrimSpace(c.SHA256)), "sha256:")
	if err := tree.ParseTemplate(strings.Join(append(slices.Concat(c.Args...), c.Stdin), " ")).Check(spec.Parameters); err != nil {
		return nil, nil, fmt.Errorf("tool %q: %w", spec.Name, err)
	}
	mapping, _ := json.Marshal([]any{c.Args, c.Stdin, c.Text})
	spec.Version = strings.TrimSpace(fmt.Sprintf("%s wasm sha256:%s arguments %.8x", spec.Version, m.SHA256, sha256.Sum256(mapping)))
	spec.Timeout = cmp.Or(spec.Timeout, c.Policy.Limits().Timeout)
	tool := &toolkit.Tool{Spec: spec, Sandbox: relay.Sandbox(c.Policy), Run: m.run}
	if c.Args != nil {
		tool.Check = func(_ context.Context, in *toolkit.Invocation) error {
			_, err := m.call(in)
			return err
		}
	}
	if sandbox == nil {
		return tool, io.NopCloser(nil), nil
	}
	wasm, err := m.read()
	if err == nil {
		m.compiled, err = sandbox.Compile(ctx, wasm)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", c.Path, err)
	}
	return tool, m.compiled, nil
}

type module struct {
	Command
	compiled *engine.Module
}

func (m *module) read() ([]byte, error) {
	file, err := os.Open(m.Path)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer file.Close()
	wasm, err := io.ReadAll(io.LimitReader(file, maxModule+1))
	if sum := fmt.Sprintf("%x", sha256.Sum256(wasm)); err == nil && sum != m.SHA256 {
		return nil, fmt.Errorf("its SHA-256 is %s, not the pinned %q; if you trust this file, pin that", sum, m.SHA256)
	}
	return wasm, err
}

func (m *module) call(in *toolkit.Invocation) (engine.Call, error) {
	call := engine.Call{Args: []string{in.Tool}, Stdin: bytes.NewReader(append(slices.Clip(in.Arguments), '\n'))}
	if m.Args == nil && m.Stdin == "" {
		return call, nil
	}
	parsed, err := tree.Parse(in.Arguments)
	arguments, _ := parsed.(tree.Object)
	input, _ := tree.ParseTemplate(m.Stdin).Fill(arguments, verbatim)
	call.Stdin = strings.NewReader(input)
	for _, group := range m.Args {
		if err == nil {
			call.Args, err = appendGroup(call.Args, group, arguments)
		}
	}
	if err != nil {
		return call, &toolkit.Error{Status: toolkit.InvalidArguments, Message: "invalid arguments: " + err.Error()}
	}
	return call, nil
}

func verbatim(_, text string) string { return text }

// appendGroup refuses a value that the program would take for an option, unless it follows "--", or an
// option of its own group.
func appendGroup(argv, group []string, arguments tree.Object) ([]string, error) {
	out, ended := argv, false
	for i, item := range group {
		template := tree.ParseTemplate(item)
		values := []any{arguments.Get(template.Only())}
		if list, ok := values[0].([]any); ok {
			if values = list; len(list) == 0 {
				return argv, nil
			}
		} else if flag, ok := values[0].(bool); ok && len(group) > 1 {
			if !flag {
				return argv, nil
			}
			continue
		} else if text, whole := template.Fill(arguments, verbatim); whole {
			values[0] = text
		} else {
			return argv, nil
		}
		_, isNumber := arguments.Get(template.Only()).(json.Number)
		ended = ended || slices.Contains(out[1:], "--")
		for n, value := range values {
			text := tree.Text(value)
			if isValue := i > 0 && n == 0 && strings.HasPrefix(group[i-1], "-"); template.Leads() && strings.HasPrefix(text, "-") && !ended && !isValue && !isNumber {
				return nil, fmt.Errorf("%s: cannot start with -", template.Keys()[0])
			} else if strings.Contains(text, "\x00") {
				return nil, fmt.Errorf("%s: cannot hold a NUL", strings.Join(template.Keys(), ", "))
			}
			out = append(out, text)
		}
	}
	return out, nil
}

func (m *module) run(ctx context.Context, in *toolkit.Invocation) (any, error) {
	gate := relay.GateOf(ctx, in)
	call, err := m.call(in)
	if err == nil && m.compiled == nil {
		err = errors.New("the module was not compiled")
	} else if err == nil {
		call.Policy, err = within(m.Policy, in.Timeout)
	}
	var result *engine.Result
	if err == nil {
		result, err = m.compiled.Run(ctx, call)
	}
	if err != nil {
		return nil, hostFailure(gate, err)
	}
	report(gate, result)
	output := strings.ToValidUTF8(string(result.Stdout), "\ufffd")
	if result.Status != engine.OK {
		failed := failure(result)
		if said := cmp.Or(strings.TrimSpace(string(result.Stderr)), strings.TrimSpace(output)); said != "" {
			failed.Message += ": " + visible.Clip(strings.ToValidUTF8(said, "\ufffd"), 2000)
		}
		return nil, failed
	}
	if !m.Text && result.Truncated.Stdout == 0 && utf8.Valid(result.Stdout) && json.Valid(result.Stdout) {
		return json.RawMessage(result.Stdout), nil
	}
	return output, nil
}
