// Package mcpserver offers a toolkit over the Model Context Protocol: on a pair of streams, and on HTTP.
//
// No tool lets a model approve a call. With [Options.Elicit], the client is asked to ask its user.
package mcpserver

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.uber.org/zap"

	"github.com/belljar/belljar/internal/version"
	"github.com/belljar/belljar/toolkit"
)

// Options configure a Server.
type Options struct {
	// Elicit lets a client approve calls, through elicitation. Set it only if the client puts the question
	// to a person: one that answers by itself approves its own calls.
	Elicit bool
	Logger *zap.Logger
}

// Caller is on whose behalf a client calls.
type Caller struct{ Agent, Subject string }

// Server serves one toolkit to any number of clients.
type Server struct {
	kit     *toolkit.Kit
	options Options
	states  *states
	ctx     context.Context

	mu      sync.Mutex
	byAgent map[string]*agentServer
}

// agentServer has the connections of one agent, so that news of its grants reaches no other.
type agentServer struct {
	*mcp.Server
	http *endpoint
}

// New returns a server, which tells its clients of changes to the tools until ctx ends.
func New(ctx context.Context, kit *toolkit.Kit, options Options) *Server {
	if options.Logger == nil {
		options.Logger = zap.NewNop()
	}
	s := &Server{kit: kit, options: options, states: newStates(), ctx: ctx, byAgent: map[string]*agentServer{}}
	events := kit.Subscribe(ctx)
	go func() {
		for e := range events {
			if all := e.Type == toolkit.ToolsChanged || e.Missed > 0; all || e.Type == toolkit.ToolGranted || e.Type == toolkit.ToolWithdrawn {
				s.announce(all, e.Agent)
			}
		}
	}()
	return s
}

func (s *Server) announce(all bool, agent string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for name, server := range s.byAgent {
		if all || name == agent {
			server.AddTool(resumeTool, nil) // the SDK takes any addition for a change, and tells each client in its own way
		}
	}
}

const instructions = "Tools run behind a gate. A result with the status pending_approval has not run yet: tell the user, and fetch its outcome later with resume_call. Never repeat such a call."

func (s *Server) serverOf(agent string) *agentServer {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byAgent[agent] == nil {
		server := s.newServer(agent)
		s.byAgent[agent] = &agentServer{server, newEndpoint(server)}
	}
	return s.byAgent[agent]
}

func (s *Server) newServer(agent string) *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "belljar", Version: version.String()}, &mcp.ServerOptions{
		Instructions: instructions, Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{ListChanged: true}},
		SetCacheable: func(_ context.Context, _ mcp.Request, c *mcp.Cacheable) { *c = private },
	})
	// The tools differ by caller and change at any time, so the SDK's own list of them is not used.
	server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (result mcp.Result, err error) {
			subject, _ := ctx.Value(subjectKey{}).(string)
			switch request := request.(type) {
			case *mcp.ListToolsRequest:
				result, err = s.list(ctx, Caller{agent, subject})
			case *mcp.CallToolRequest:
				result, err = s.call(ctx, Caller{agent, subject}, request)
			default:
				return next(ctx, method, request)
			}
			if err != nil {
				s.options.Logger.Error("a request failed", zap.String("method", method), zap.Error(err))
				return nil, &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: "belljar cannot reach its state or its audit log; tell the operator"}
			}
			return result, nil
		}
	})
	return server
}

// subjectKey is set in the context with which a connection is made, and so in that of its every request.
type subjectKey struct{}

var private = mcp.Cacheable{CacheScope: "private"}

func (s *Server) list(ctx context.Context, caller Caller) (*mcp.ListToolsResult, error) {
	infos, err := s.kit.Tools(ctx, caller.Agent, caller.Subject)
	infos = slices.DeleteFunc(infos, func(info toolkit.Info) bool { return info.Name == resumeTool.Name })
	text, err2 := toolkit.Export(infos, "mcp")
	result := &mcp.ListToolsResult{Cacheable: private}
	if err = cmp.Or(err, err2, json.Unmarshal(text, &result.Tools)); err != nil {
		return nil, err
	}
	for i, info := range infos {
		result.Tools[i].InputSchema = info.Parameters // with its order and its digits
	}
	result.Tools = append(result.Tools, resumeTool)
	return result, nil
}
