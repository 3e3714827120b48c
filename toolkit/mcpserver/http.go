package mcpserver

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/belljar/belljar/toolkit"
)

// MaxBody is the largest message on HTTP.
const MaxBody = toolkit.MaxArguments + 64<<10

// Bounds on the connections of earlier revisions, for each agent.
const (
	maxConnections = 1024
	connectionIdle = 30 * time.Minute
)

// endpoint is one agent's streamable HTTP. Earlier revisions need a connection for cancellation, questions
// and news, and the latest may not have one.
type endpoint struct{ stateless, stateful http.Handler }

func newEndpoint(server *mcp.Server) *endpoint {
	handler := func(stateless bool) http.Handler {
		return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{
			Stateless: stateless, SessionTimeout: connectionIdle, PropagateRequestCancellation: true, MaxRequestBodyBytes: MaxBody,
			DisableLocalhostProtection: true, // the caller checks Host, and knows what a proxy may put there
		})
	}
	// The SDK ties a connection to the user that this names.
	asUser := auth.RequireBearerToken(func(ctx context.Context, _ string, _ *http.Request) (*auth.TokenInfo, error) {
		return &auth.TokenInfo{UserID: "subject " + ctx.Value(subjectKey{}).(string)}, nil
	}, &auth.RequireBearerTokenOptions{AllowMissingExpiration: true})
	return &endpoint{handler(true), asUser(handler(false))}
}

// ServeRequest serves streamable HTTP. Whoever calls it has checked the bearer token, Host and Origin,
// and has read the body.
func (s *Server) ServeRequest(w http.ResponseWriter, r *http.Request, body []byte, caller Caller) {
	server := s.serverOf(caller.Agent)
	var message struct{ Method string }
	_ = json.Unmarshal(body, &message) // the SDK answers what is malformed

	ctx, cancel := context.WithCancel(context.WithValue(r.Context(), subjectKey{}, caller.Subject))
	defer cancel()
	if r.Method == http.MethodGet || message.Method == "subscriptions/listen" { // which never end by themselves
		defer context.AfterFunc(s.ctx, cancel)()
	}
	r = r.WithContext(ctx)
	r.Body = io.NopCloser(bytes.NewReader(body))
	switch opens := message.Method == "initialize"; {
	case r.Header.Get("Mcp-Protocol-Version") >= statelessRevision, !opens && r.Header.Get("Mcp-Session-Id") == "":
		server.http.stateless.ServeHTTP(w, r)
	case opens && server.connections() >= maxConnections:
		w.Header().Set("Retry-After", "60")
		http.Error(w, "this agent has too many connections open; end some with DELETE", http.StatusTooManyRequests)
	default:
		server.http.stateful.ServeHTTP(w, r)
	}
}

func (a *agentServer) connections() (n int) {
	for range a.Sessions() {
		n++
	}
	return n
}
