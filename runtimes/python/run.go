package python

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/belljar/belljar/engine"
	"github.com/belljar/belljar/policy"
	"github.com/belljar/belljar/runtimes/python/internal/driver"
)

// MaxCode is the longest script, in bytes.
const MaxCode = 16 << 20

// Request is one script to run. Apart from the policy, the tools, the streams and Observe, it is plain data.
type Request struct {
	// Code runs as `python script.py` would run it. It may also use await at the top level, be
	// indented as a whole, or be wrapped in one Markdown fence.
	Code string `json:"code"`
	// Filename is what the script is called in tracebacks, sys.argv and __file__; by default
	// "script.py". A plain name is a file in /work. An absolute guest path says that the script is in
	// a mount, and can import the modules beside it there.
	Filename string   `json:"filename,omitempty"`
	Args     []string `json:"args,omitempty"` // sys.argv[1:]
	// Inputs become global variables. They travel as JSON, never as source.
	Inputs map[string]any `json:"inputs,omitempty"`
	// Files are put in /work first.
	Files []engine.Input `json:"files,omitempty"`

	Policy *policy.Policy `json:"-"` // nil grants nothing
	Tools  Tools          `json:"-"` // nil means none

	// Stdin, Stdout and Stderr are as in [engine.Call], and may be nil.
	Stdin  io.Reader `json:"-"`
	Stdout io.Writer `json:"-"`
	Stderr io.Writer `json:"-"`
	// Observe is as in [engine.Call].
	Observe func(policy.Use) `json:"-"`
}

// Tools serves belljar.tools to a script. Its methods get the context of an [engine.Call.Host]. Keeping to
// the policy's tools and tool_calls is their job, which package sandboxed does.
type Tools interface {
	List(ctx context.Context) []Tool
	// Call returns a JSON object with status, value and error. Its arguments are the guest's own memory:
	// unchecked, and valid only until it returns.
	Call(ctx context.Context, name string, arguments []byte) json.RawMessage
}

// Tool describes a tool to a script.
type Tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters"` // a JSON Schema
}

// Result is what became of a script. Its Value, and the Error of an exception, come from inside the
// sandbox: they are bounded by the output limit, and are no more to be believed than its output.
type Result = engine.Result

// Run runs a script in a pristine interpreter, which starts in /work and also has /tmp. Whatever the
// script does is in the Result; an error means that it could not be run.
func (py *Interpreter) Run(ctx context.Context, request Request) (*Result, error) {
	var call engine.Call
	filename := cmp.Or(request.Filename, "script.py")
	if !path.IsAbs(filename) {
		if strings.ContainsAny(filename, "/\x00") {
			return nil, fmt.Errorf("the file name %.100q is neither a plain name nor an absolute guest path", filename)
		}
		call.Files = []engine.Input{{Path: filename, Data: []byte(request.Code), Unlisted: true}}
		filename = "/work/" + filename
	}
	if filename == "/work/script.py" {
		filename = ""
	}
	result, _, err := py.run(ctx, header{Mode: "script", Filename: filename, Fresh: true}, request, call)
	return result, err
}

// run completes call from a request, and makes it.
func (py *Interpreter) run(ctx context.Context, h header, request Request, call engine.Call) (*Result, *conversation, error) {
	if len(request.Code) > MaxCode {
		return nil, nil, fmt.Errorf("the script is longer than %d MiB; put its data in a mounted file", MaxCode>>20)
	}
	talk, err := newConversation(h, request)
	if err != nil {
		return nil, nil, err
	}
	call.Export, call.Policy, call.Scratch, call.Host, call.Observe = driver.Run, request.Policy, true, talk.reply, request.Observe
	call.Stdin, call.Stdout, call.Stderr, call.Files = request.Stdin, request.Stdout, request.Stderr, append(call.Files, request.Files...)
	result, err := py.snapshot.Run(ctx, call)
	if err != nil {
		return nil, nil, err
	}
	talk.complete(result)
	return result, talk, nil
}
