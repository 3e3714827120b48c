package main

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// streams checks that output arrives while its call is running, over HTTP and MCP. d is where the guest runs.
func streams(d desk, s *server) {
	const script = "import os, time\nos.write(1, b'caf\\xc3'); time.sleep(.05); os.write(1, b'\\xa9')\nwhile not os.path.exists('/out/seen'): time.sleep(.01)\nos.remove('/out/seen')"
	response := must(s.open(d.Context(), "ann", execute, code(script, ""), "Accept", "text/event-stream"))(d) //nolint:bodyclose // below
	defer response.Body.Close()
	events := new(output)
	go io.Copy(events, response.Body) //nolint:errcheck // what came is checked
	events.await(d, `event: output\ndata: {"stream":"stdout","text":"(caf)?é"}`)
	check(d, os.WriteFile(d.dir+"/out/seen", nil, 0o600))
	events.await(d, `event: outcome\ndata: .*"stdout":"café"`)

	progress := new(output)
	c := connect(d, s.transport("ann", ""), latest, &mcp.ClientOptions{ProgressNotificationHandler: func(_ context.Context, r *mcp.ProgressNotificationClientRequest) {
		if _, _ = io.WriteString(progress, r.Params.Message); r.Params.Message == "café" || r.Params.Message == "é" {
			_ = os.WriteFile(d.dir+"/out/seen", nil, 0o600)
		}
	}})
	call := &mcp.CallToolParams{Name: "execute_python", Arguments: json.RawMessage(code(script, ""))}
	if call.SetProgressToken("p"); must(c.CallTool(d.Context(), call))(d).IsError {
		d.Errorf("the progress was %q", progress)
	}
}

func TestOutputIsStreamed(t *testing.T) {
	d := newDesk(t)
	streams(d, d.serve())
}
