package bench

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/belljar/belljar/engine"
	"github.com/belljar/belljar/policy"
	"github.com/belljar/belljar/runtimes/python"
)

// runner runs code in a clean interpreter, and returns what it printed and how long all that took.
type runner func(b *testing.B, code string) (string, time.Duration)

// contender makes a runner. An error means that it is not installed.
type contender struct {
	name  string
	start func(*testing.B) (runner, error)
}

func timed(run func(b *testing.B, code string) string) runner {
	return func(b *testing.B, code string) (string, time.Duration) {
		start := time.Now()
		return run(b, code), time.Since(start)
	}
}

func sandboxed(py *python.Interpreter, pol *policy.Policy) runner {
	return timed(func(b *testing.B, code string) string { return run(b, py, python.Request{Code: code, Policy: pol}) })
}

func command(program string, args ...string) runner {
	return timed(func(b *testing.B, code string) string {
		return string(must(exec.CommandContext(b.Context(), program, append(args, code)...).Output())(b))
	})
}

var (
	onWazero   = contender{"belljar", func(b *testing.B) (runner, error) { return sandboxed(interpreter(b), nil), nil }}
	onWasmtime = contender{"wasmtime", func(b *testing.B) (runner, error) {
		sandbox, err := engine.New(engine.Options{Backend: "wasmtime"})
		if err != nil {
			return nil, err
		}
		return sandboxed(interpreterOn(b, sandbox), nil), nil
	}}
	subprocess = contender{"subprocess", func(b *testing.B) (runner, error) {
		native, err := exec.LookPath(nativePython(b))
		return command(native, "-I", "-S", "-c"), err
	}}
	eryx    = contender{"eryx", func(b *testing.B) (runner, error) { return peer(b, nativePython(b), "testdata/peers.py", "eryx") }}
	monty   = contender{"monty", func(b *testing.B) (runner, error) { return peer(b, nativePython(b), "testdata/peers.py", "monty") }}
	pyodide = contender{"pyodide", func(b *testing.B) (runner, error) { return peer(b, "node", "testdata/pyodide.mjs", peers, "fresh") }}
	// warmPyodide keeps its interpreter, as V8 needs a while to optimise it.
	warmPyodide = contender{"pyodide", func(b *testing.B) (runner, error) { return peer(b, "node", "testdata/pyodide.mjs", peers, "warm") }}
)

// peers is where `make peers` has installed them.
var peers = cmp.Or(os.Getenv("BELLJAR_PEERS"), ".")

// nativePython finds the interpreter itself, since a version manager's shim would add its own time.
func nativePython(b *testing.B) string {
	for _, name := range []string{filepath.Join(peers, "python", "bin", "python3"), "python3"} {
		if path, err := exec.CommandContext(b.Context(), name, "-c", "import sys; print(sys.executable)").Output(); err == nil {
			return strings.TrimSpace(string(path))
		}
	}
	return "python3"
}

// peer starts a program that answers each line of JSON with another, and times itself.
func peer(b *testing.B, program string, args ...string) (runner, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(b.Context(), program, args...)
	cmd.Stderr, cmd.WaitDelay = &stderr, time.Second
	in := must(cmd.StdinPipe())(b)
	cmd.Cancel = in.Close
	requests, replies := json.NewEncoder(in), json.NewDecoder(must(cmd.StdoutPipe())(b))
	var hello struct{ Missing string }
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	b.Cleanup(func() { _ = cmd.Wait() })
	if err := replies.Decode(&hello); err != nil {
		b.Fatal(cmd.Wait(), stderr.String())
	} else if hello.Missing != "" {
		return nil, fmt.Errorf("no %s; run `make peers`", hello.Missing)
	}
	return func(b *testing.B, code string) (string, time.Duration) {
		var reply struct {
			Stdout string
			NS     time.Duration
		}
		if requests.Encode(code) != nil || replies.Decode(&reply) != nil {
			b.Fatal(cmd.Wait(), stderr.String())
		}
		return reply.Stdout, reply.NS
	}, nil
}
