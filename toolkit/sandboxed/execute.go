package sandboxed

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/belljar/belljar/engine"
	"github.com/belljar/belljar/policy"
	"github.com/belljar/belljar/runtimes/python"
	"github.com/belljar/belljar/runtimes/python/image"
	"github.com/belljar/belljar/toolkit"
	"github.com/belljar/belljar/toolkit/internal/relay"
)

// ExecuteName is the name of the tool that runs a model's code.
const ExecuteName = "execute_python"

// ExecutePython returns the tool that runs a model's code under a policy, with default [Sessions].
func ExecutePython(py *python.Interpreter, pol *policy.Policy) *toolkit.Tool {
	e := Executor{Interpreter: func() (*python.Interpreter, error) { return py, nil }, Policy: pol}
	if py != nil {
		e.Image = py.Image()
	}
	return e.Tool()
}

// Executor is ExecutePython with more to choose.
type Executor struct {
	// Interpreter is asked for each call. It can return a *toolkit.Error, such as one that is Busy.
	Interpreter func() (*python.Interpreter, error)
	// Image is the interpreter's, of which the name and the packages go in the description and the lock. The default is image.Base.
	Image  image.Info
	Policy *policy.Policy
	// Tightened, if set, is Policy with lower limits. Calls run under it, while a lock still pins Policy.
	Tightened *policy.Policy
	Sessions  *Sessions // default: new ones
	// Out, if set, gets the files that each call wrote in /work.
	Out *engine.OutFolder
}

const executeParameters = `{"type": "object", "properties": {
	"code": {"type": "string", "description": "The Python source. Print what you want to see, or end with an expression."},
	"timeout": {"type": "number", "exclusiveMinimum": 0, "description": "Seconds, to stop sooner than the limit."},
	"inputs": {"type": "object", "additionalProperties": true, "description": "JSON values, each of which becomes a global variable."},
	"files": {"type": "array", "maxItems": 100, "description": "Files to put in /work first. Give text or base64.", "items": {
		"type": "object", "properties": {"path": {"type": "string"}, "text": {"type": "string"}, "base64": {"type": "string"}}, "required": ["path"]}},
	"session": {"type": "string", "description": "\"new\" to start a session that keeps variables and /work, or the session of an earlier result to continue it. Leave it out for a fresh interpreter."},
	"fork": {"type": "boolean", "description": "Continue in a copy of the session, and leave the original as it is."}
}, "required": ["code"]}`

// Tool returns execute_python. Its risk is medium, since its policy is the grant.
func (e Executor) Tool() *toolkit.Tool {
	version := "image " + cmp.Or(e.Image.Name, image.Base)
	if len(e.Image.Packages) > 0 {
		version += fmt.Sprintf(" with %.8x", sha256.Sum256(fmt.Append(nil, e.Image.Packages)))
	}
	if e.Sessions == nil {
		e.Sessions = NewSessions(SessionLimits{})
	}
	sandbox, timeout := relay.Sandbox(e.Policy), e.Policy.Limits().Timeout
	sandbox.Builtin, e.Policy = true, cmp.Or(e.Tightened, e.Policy)
	return &toolkit.Tool{
		Spec: toolkit.Spec{
			Name: ExecuteName, Description: e.description(), Parameters: []byte(executeParameters),
			Risk: toolkit.Medium, Timeout: timeout, Version: version,
		},
		Sandbox: sandbox,
		Check: func(_ context.Context, in *toolkit.Invocation) error {
			_, _, err := readRequest(in.Arguments)
			return err
		},
		Run: func(ctx context.Context, in *toolkit.Invocation) (any, error) { return e.run(ctx, in, sandbox.Policy) },
	}
}

type executeArguments struct {
	Code    string
	Timeout json.Number
	Inputs  map[string]json.RawMessage
	Files   []struct {
		Path         string
		Text, Base64 *string
	}
	Session string
	Fork    bool
}

var identifier = regexp.MustCompile(`^[\pL_][\pL\pN_]*$`)

func readRequest(text json.RawMessage) (a executeArguments, request python.Request, err error) {
	if err := json.Unmarshal(text, &a); err != nil {
		return a, request, err
	}
	var faults []string
	request = python.Request{Code: a.Code, Inputs: map[string]any{}}
	for _, name := range slices.Sorted(maps.Keys(a.Inputs)) {
		if request.Inputs[name] = a.Inputs[name]; !identifier.MatchString(name) || strings.HasPrefix(name, "__") {
			faults = append(faults, fmt.Sprintf("inputs: %.40q cannot be a variable's name", name))
		}
	}
	for i, f := range a.Files {
		input := engine.Input{Path: strings.TrimPrefix(path.Clean(f.Path), "/work/")}
		overlaps := slices.ContainsFunc(request.Files, func(other engine.Input) bool {
			return strings.HasPrefix(other.Path+"/", input.Path+"/") || strings.HasPrefix(input.Path, other.Path+"/")
		})
		switch {
		case !fs.ValidPath(input.Path) || input.Path == "." || len(input.Path) > 255 || strings.Contains(f.Path, "\x00") || overlaps:
			faults = append(faults, fmt.Sprintf("files.%d.path: must be a file's own path within /work, such as data.csv", i))
		case (f.Text == nil) == (f.Base64 == nil):
			faults = append(faults, fmt.Sprintf("files.%d: give either text or base64", i))
		case f.Text != nil:
			input.Data = []byte(*f.Text)
		default:
			if input.Data, err = decodeBase64(*f.Base64); err != nil {
				faults = append(faults, fmt.Sprintf("files.%d.base64: is not base 64", i))
			}
		}
		request.Files = append(request.Files, input)
	}
	if a.Fork && a.Session == "" {
		faults = append(faults, "fork: needs the session to copy")
	}
	if faults != nil {
		return a, request, fmt.Errorf("%s", strings.Join(faults[:min(len(faults), 30)], "; "))
	}
	return a, request, nil
}

func decodeBase64(text string) ([]byte, error) {
	if _, data, isURL := strings.Cut(text, ";base64,"); isURL {
		text = data
	}
	return base64.RawStdEncoding.DecodeString(strings.NewReplacer("-", "+", "_", "/", " ", "").Replace(strings.TrimRight(text, "=\r\n ")))
}

func (e Executor) run(ctx context.Context, in *toolkit.Invocation, digest string) (any, error) {
	gate := relay.GateOf(ctx, in)
	a, request, err := readRequest(in.Arguments)
	limit := min(in.Timeout, e.Policy.Limits().Timeout)
	if seconds, bad := a.Timeout.Float64(); bad == nil && seconds < limit.Seconds() {
		limit = time.Duration(seconds * float64(time.Second))
	}
	var py *python.Interpreter
	if err == nil {
		request.Policy, err = within(e.Policy, limit)
	}
	if err == nil {
		py, err = e.Interpreter()
	}
	if err != nil {
		return nil, hostFailure(gate, err)
	}

	b, value := newBridge(ctx, gate, request.Policy), new(Result)
	request.Stdout, request.Stderr = newStream("stdout", relay.OutputOf(ctx)), newStream("stderr", relay.OutputOf(ctx))
	var result *engine.Result
	if request.Tools = b; a.Session == "" {
		result, err = py.Run(ctx, request)
	} else {
		result, err = e.Sessions.run(ctx, turn{py, owner{in.Agent, in.Subject}, digest, a.Session, a.Fork, b}, request, value)
	}
	if err != nil {
		return nil, hostFailure(gate, err)
	}
	b.finish(result)
	value.fill(result, b.calls)
	if result.Changes != nil && value.Session != "" {
		value.Note += " The session's later calls will not see the staged writes until a person applies them."
	}
	if e.Out != nil && len(result.Files) > 0 {
		if err := e.Out.Save(context.WithoutCancel(ctx), result); err != nil {
			gate.Report(toolkit.Report{Fault: err.Error()})
			value.Note += " Some files could not be saved for the user."
		} else {
			value.Note += " The files were saved in the user's output folder."
		}
	}
	if value.Note = strings.TrimSpace(value.Note); result.Status == engine.OK {
		return value, nil
	}
	failed := failure(result)
	if failed.Value = value; value.RolledBack {
		failed.Message += ". " + rolledBack
	}
	return nil, failed
}
