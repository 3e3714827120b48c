package python

import (
	"cmp"
	"context"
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

// Request is one script to run. Apart from the policy, the streams and Observe, it is plain data.
type Request struct {
	// Code runs as `python script.py` would run it. It may also use await at the top level, be
	// indented as a whole, or be wrapped in one Markdown fence.
	Code string `json:"code"`
	// Filename is what the script is called in tracebacks, sys.argv and __file__; by default
	// "script.py". A plain name is a file in /work. An absolute guest path says that the script is in
	// a mount, and can import the modules beside it there.
	Filename string   `json:"filename,omitempty"`
	Args     []string `json:"args,omitempty"` // sys.argv[1:]

	Policy *policy.Policy `json:"-"` // nil grants nothing

	// Stdin, Stdout and Stderr are as in [engine.Call], and may be nil.
	Stdin  io.Reader `json:"-"`
	Stdout io.Writer `json:"-"`
	Stderr io.Writer `json:"-"`
	// Observe is as in [engine.Call].
	Observe func(policy.Use) `json:"-"`
}

// Result is what became of a script. Its Value, and the Error of an exception, come from inside the
// sandbox: they are bounded by the output limit, and are no more to be believed than its output.
type Result = engine.Result

// Run runs a script in a pristine interpreter, which starts in /work and also has /tmp. Whatever the
// script does is in the Result; an error means that it could not be run.
func (py *Interpreter) Run(ctx context.Context, request Request) (*Result, error) {
	if len(request.Code) > MaxCode {
		return nil, fmt.Errorf("the script is longer than %d MiB; put its data in a mounted file", MaxCode>>20)
	}
	call := engine.Call{
		Export: driver.Run, Policy: request.Policy, Scratch: true,
		Stdin: request.Stdin, Stdout: request.Stdout, Stderr: request.Stderr, Observe: request.Observe,
	}
	filename := cmp.Or(request.Filename, "script.py")
	if !path.IsAbs(filename) {
		if strings.ContainsAny(filename, "/\x00") {
			return nil, fmt.Errorf("the file name %.100q is neither a plain name nor an absolute guest path", filename)
		}
		call.Files = []engine.Input{{Path: filename, Data: []byte(request.Code), Unlisted: true}}
		filename = "/work/" + filename
	}
	talk, err := newConversation(request, filename)
	if err != nil {
		return nil, err
	}
	call.Host = talk.answer
	result, err := py.snapshot.Run(ctx, call)
	if err != nil {
		return nil, err
	}
	talk.complete(result)
	return result, nil
}
