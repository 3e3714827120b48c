package bench

import (
	"bytes"
	"cmp"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/belljar/belljar/policy"
	"github.com/belljar/belljar/runtimes/python"
)

// runner runs code in a clean interpreter, and returns what it printed and how long all that took.
type runner func(code string) (string, time.Duration)

// contender makes a runner, or skips the benchmark if it is missing.
type contender struct {
	name  string
	start func(*testing.B) runner
}

func timed(run func(code string) string) runner {
	return func(code string) (string, time.Duration) {
		start := time.Now()
		return run(code), time.Since(start)
	}
}

func sandboxed(b *testing.B, py *python.Interpreter, pol *policy.Policy) runner {
	return timed(func(code string) string { return run(b, py, python.Request{Code: code, Policy: pol}) })
}

var (
	onWazero   = contender{"belljar", func(b *testing.B) runner { return sandboxed(b, interpreter(b, ""), nil) }}
	onWasmtime = contender{"wasmtime", func(b *testing.B) runner { return sandboxed(b, interpreter(b, "wasmtime"), nil) }}
	subprocess = contender{"subprocess", func(b *testing.B) runner {
		native := nativePython(b)
		return timed(func(code string) string {
			return string(must(exec.CommandContext(b.Context(), native, "-I", "-S", "-c", code).Output())(b))
		})
	}}
	eryx    = contender{"eryx", func(b *testing.B) runner { return peer(b, nativePython(b), "testdata/peers.py", "eryx") }}
	monty   = contender{"monty", func(b *testing.B) runner { return peer(b, nativePython(b), "testdata/peers.py", "monty") }}
	pyodide = contender{"pyodide", func(b *testing.B) runner { return peer(b, "node", "testdata/pyodide.mjs", peers, "fresh") }}
	// warmPyodide keeps its interpreter, as V8 needs a while to optimise it.
	warmPyodide = contender{"pyodide", func(b *testing.B) runner { return peer(b, "node", "testdata/pyodide.mjs", peers, "warm") }}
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
	b.Skip("missing: python3; run `make peers`")
	return ""
}

// peer starts a program that answers each line of JSON with another, and times itself.
func peer(b *testing.B, program string, args ...string) runner {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(b.Context(), program, args...)
	cmd.Stderr, cmd.WaitDelay = &stderr, time.Second
	in := must(cmd.StdinPipe())(b)
	cmd.Cancel = in.Close
	requests, replies := json.NewEncoder(in), json.NewDecoder(must(cmd.StdoutPipe())(b))
	var hello struct{ Missing string }
	if err := cmd.Start(); err != nil {
		b.Skip("missing: ", err)
	}
	b.Cleanup(func() { _ = cmd.Wait() })
	if err := replies.Decode(&hello); err != nil {
		b.Fatal(cmd.Wait(), stderr.String())
	} else if hello.Missing != "" {
		b.Skipf("missing: %s; run `make peers`", hello.Missing)
	}
	return func(code string) (string, time.Duration) {
		var reply struct {
			Stdout string
			NS     time.Duration
		}
		if requests.Encode(code) != nil || replies.Decode(&reply) != nil {
			b.Fatal(cmd.Wait(), stderr.String())
		}
		return reply.Stdout, reply.NS
	}
}
