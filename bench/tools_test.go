package bench

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/belljar/belljar/engine"
	"github.com/belljar/belljar/policy"
	"github.com/belljar/belljar/toolkit"
	"github.com/belljar/belljar/toolkit/audit"
	"github.com/belljar/belljar/toolkit/httpserver"
	"github.com/belljar/belljar/toolkit/mcpserver"
	tools "github.com/belljar/belljar/toolkit/sandboxed"
	"github.com/belljar/belljar/toolkit/sqlitestore"
)

type pair struct {
	A int `json:"a" minimum:"0"`
	B int `json:"b"`
}

const twoNumbers = `{"a": 20, "b": 22}`

// newKit has the Go tool add, and more.
func newKit(b *testing.B, options toolkit.Options, more ...*toolkit.Tool) *toolkit.Kit {
	kit := toolkit.New(options)
	check(b, kit.Register(append(more, must(toolkit.Func(toolkit.Spec{Name: "add", Description: "Add.", Risk: toolkit.Low},
		func(_ context.Context, in pair) (int, error) { return in.A + in.B, nil }))(b))...))
	return kit
}

func measureCalls(b *testing.B, kit *toolkit.Kit, tool, arguments, want string) {
	call := toolkit.Call{Agent: "agent", Tool: tool, Arguments: []byte(arguments)}
	measure(b, func() {
		if outcome, err := kit.Call(b.Context(), call); err != nil || !outcome.Success || !strings.Contains(string(outcome.Value), want) {
			b.Fatalf("got %s %s %s, %v", outcome.Status, outcome.Error, outcome.Value, err)
		}
	})
}

// BenchmarkGate calls a Go function that does nothing much.
func BenchmarkGate(b *testing.B) {
	b.Run("memory", func(b *testing.B) {
		b.ReportAllocs()
		measureCalls(b, newKit(b, toolkit.Options{}), "add", twoNumbers, "42")
	})
	b.Run("durable", func(b *testing.B) {
		state := b.TempDir()
		store, log := must(sqlitestore.Open(filepath.Join(state, "calls.db")))(b), audit.Open(state, audit.Options{})
		defer store.Close()
		defer log.Close()
		measureCalls(b, newKit(b, toolkit.Options{Store: store, Audit: log}), "add", twoNumbers, "42")
	})
}

// BenchmarkTool calls sandboxed tools through the gate, with its stores in memory.
func BenchmarkTool(b *testing.B) {
	py := interpreter(b)
	b.Run("from-code", func(b *testing.B) {
		kit := newKit(b, toolkit.Options{}, tools.ExecutePython(py, must(policy.New(policy.Spec{Tools: []string{"add"}}))(b)))
		measureCalls(b, kit, tools.ExecuteName, `{"code": "import belljar; belljar.tools.add(a=20, b=22)"}`, `"value":"42"`)
	})
	b.Run("python", func(b *testing.B) {
		file := write(b, filepath.Join(b.TempDir(), "sums.py"), "from belljar import tool\n@tool\ndef total(a: int, b: int) -> int:\n 'Add.'\n return a + b\n")
		measureCalls(b, newKit(b, toolkit.Options{}, must(tools.Functions(b.Context(), py, file, nil))(b)...), "total", twoNumbers, "42")
	})
	b.Run("wasi", func(b *testing.B) {
		path := build(b, "examples/wordcount", "GOOS=wasip1", "GOARCH=wasm")
		spec := toolkit.Spec{Name: "count", Description: "Count.", Parameters: []byte(`{"type": "object", "properties": {"text": {"type": "string"}}}`)}
		tool, module, err := tools.Module(b.Context(), must(engine.New(engine.Options{}))(b), spec,
			tools.Command{Path: path, SHA256: fmt.Sprintf("%x", sha256.Sum256(must(os.ReadFile(path))(b)))})
		check(b, err)
		defer module.Close()
		measureCalls(b, newKit(b, toolkit.Options{}, tool), "count", `{"text": "one two three"}`, "3")
	})
}

// BenchmarkRoundTrip has a client in this process call execute_python, with the stores in memory.
func BenchmarkRoundTrip(b *testing.B) {
	kit := newKit(b, toolkit.Options{}, tools.ExecutePython(interpreter(b), nil))
	b.Run("http", func(b *testing.B) {
		handler := httpserver.New(b.Context(), kit, httpserver.Options{})
		handler.SetPrincipals([]httpserver.Principal{{Name: "agent", Token: "token"}})
		server := httptest.NewServer(handler)
		defer server.Close()
		measure(b, func() {
			request := must(http.NewRequestWithContext(b.Context(), "POST", server.URL+"/v1/tools/execute_python/call", strings.NewReader(`{"code": "print(1+1)"}`)))(b)
			request.Header.Set("Authorization", "Bearer token")
			response, err := server.Client().Do(request)
			check(b, err)
			defer response.Body.Close()
			if body := must(io.ReadAll(response.Body))(b); !strings.Contains(string(body), `"stdout":"2\n"`) {
				b.Fatalf("got %s", body)
			}
		})
	})
	b.Run("mcp", func(b *testing.B) {
		serverIn, clientOut, err := os.Pipe()
		check(b, err)
		clientIn, serverOut, err := os.Pipe()
		check(b, err)
		go func() {
			_ = mcpserver.New(b.Context(), kit, mcpserver.Options{}).ServeStreams(b.Context(), mcpserver.Caller{Agent: "agent"}, serverIn, serverOut)
		}()
		client := must(mcp.NewClient(&mcp.Implementation{Name: "bench"}, nil).Connect(b.Context(), &mcp.IOTransport{Reader: clientIn, Writer: clientOut}, nil))(b)
		defer client.Close()
		measure(b, func() {
			result := must(client.CallTool(b.Context(), &mcp.CallToolParams{Name: tools.ExecuteName, Arguments: map[string]any{"code": "print(1+1)"}}))(b)
			if text := result.Content[0].(*mcp.TextContent).Text; result.IsError || !strings.Contains(text, "2") {
				b.Fatalf("got %s", text)
			}
		})
	})
}
