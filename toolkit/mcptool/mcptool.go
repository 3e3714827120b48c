// Package mcptool puts the tools of another MCP server behind the gate.
//
// Only their names, descriptions and schemas are taken from the server. Its hints are ignored, so each
// tool is high-risk and not idempotent until the operator says otherwise.
package mcptool

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/belljar/belljar/internal/visible"
	"github.com/belljar/belljar/toolkit"
	"github.com/belljar/belljar/toolkit/internal/secret"
	"github.com/belljar/belljar/toolkit/internal/tree"
)

// Server says how to reach one: by Command or by URL.
type Server struct {
	// Command runs on the host, in no sandbox. It sees only the variables that Env names.
	Command []string `json:"command,omitempty"`
	Env     []string `json:"env,omitempty"`
	Dir     string   `json:"-"`

	// URL and the headers' values may hold ${NAME}, for a variable of the host's.
	URL     string            `json:"url,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`

	Prefix string   `json:"-"` // goes before each tool's name
	Only   []string `json:"-"` // the server's names of the tools to take; nil for all
}

const (
	connectTime = 30 * time.Second
	maxTools    = 500
	// trustTime is how long a listing is believed, if the server announces no change.
	trustTime = time.Minute
)

// Source is a connection to a server. If that is lost, the next call makes another.
type Source struct {
	Tools []*toolkit.Tool
	// Skipped says which tools were left out for a bad definition, and why.
	Skipped []error

	server Server
	stale  atomic.Bool

	mu      sync.Mutex
	session *mcp.ClientSession
	secrets *secret.Keeper
	listed  time.Time
	offered map[string]*mcp.Tool
	closed  bool
}

var notInNames = regexp.MustCompile(`[^A-Za-z0-9_-]`)

// Connect lists a server's tools.
func Connect(ctx context.Context, server Server) (*Source, error) {
	s := &Source{server: server}
	if _, _, err := s.ready(ctx, nil); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	for _, name := range server.Only {
		if s.offered[name] == nil {
			return nil, errors.Join(fmt.Errorf("the server has no tool called %q", name), s.Close())
		}
	}
	written, _ := json.Marshal(server)
	for _, name := range slices.Sorted(maps.Keys(s.offered)) {
		if server.Only != nil && !slices.Contains(server.Only, name) {
			continue
		}
		offered := s.offered[name]
		parameters, _ := tree.Marshal(offered.InputSchema) // it came from JSON
		tool := &toolkit.Tool{
			Spec: toolkit.Spec{
				Name: server.Prefix + notInNames.ReplaceAllString(name, "_"), Parameters: []byte(s.secrets.Text(string(parameters))),
				Description: s.secrets.Text(cmp.Or(strings.TrimSpace(offered.Description), name)), Version: fmt.Sprintf("mcp sha256:%x", sha256.Sum256(append(written, name...))),
			},
			Run: func(ctx context.Context, in *toolkit.Invocation) (any, error) { return s.call(ctx, in, offered) },
		}
		if _, err := toolkit.NewLock(tool); err != nil {
			s.Skipped = append(s.Skipped, err)
		} else {
			s.Tools = append(s.Tools, tool)
		}
	}
	return s, nil
}

// Close ends the connection, and the command.
func (s *Source) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed = true; s.session != nil {
		_ = s.session.Close() // a command's exit status is of no interest now
	}
	return nil
}

var errChanged = &toolkit.Error{Status: toolkit.SignatureDrift, Message: "the tool's server has changed or dropped it since it was loaded, so nothing was sent; an operator has to reload the configuration"}

// ready returns a session in which a tool, if not nil, is still as it was loaded.
func (s *Source) ready(ctx context.Context, tool *mcp.Tool) (_ *mcp.ClientSession, _ *secret.Keeper, err error) {
	ctx, cancel := context.WithTimeout(ctx, connectTime)
	defer cancel()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil, nil, errors.New("the connection has been closed")
	}
	if s.session == nil {
		if s.session, s.secrets, err = s.dial(ctx); err != nil {
			return nil, nil, err
		}
		s.stale.Store(true)
		go func(session *mcp.ClientSession) {
			_ = session.Wait()
			s.forget(session)
		}(s.session)
	}
	if s.stale.Swap(false) || time.Since(s.listed) > trustTime {
		if err := s.list(ctx); err != nil {
			s.stale.Store(true)
			return nil, nil, fmt.Errorf("listing its tools: %s", s.secrets.Text(err.Error()))
		}
	}
	if tool != nil && !bytes.Equal(definition(tool), definition(s.offered[tool.Name])) {
		return nil, nil, errChanged
	}
	return s.session, s.secrets, nil
}

func definition(tool *mcp.Tool) []byte {
	if tool == nil {
		return nil
	}
	text, _ := json.Marshal([]any{tool.Description, tool.InputSchema})
	return text
}

func (s *Source) forget(session *mcp.ClientSession) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.session == session {
		s.session = nil
	}
}

func (s *Source) list(ctx context.Context) error {
	offered, count := map[string]*mcp.Tool{}, 0
	for tool, err := range s.session.Tools(ctx, nil) {
		if err != nil {
			return err
		} else if count++; count > maxTools {
			return fmt.Errorf("there are more than %d", maxTools)
		}
		offered[tool.Name] = tool
	}
	s.offered, s.listed = offered, time.Now()
	return nil
}

func (s *Source) call(ctx context.Context, in *toolkit.Invocation, tool *mcp.Tool) (any, error) {
	session, secrets, err := s.ready(ctx, tool)
	if errors.Is(err, errChanged) {
		return nil, err
	} else if err != nil {
		in.Report(toolkit.Report{Fault: err.Error()})
		return nil, &toolkit.Error{Message: "the tool's server cannot be reached; nothing was sent", Retry: true}
	}
	result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: tool.Name, Arguments: in.Arguments})
	refusal, answered := errors.AsType[*jsonrpc.Error](err)
	switch {
	case answered && (refusal.Code == jsonrpc.CodeInvalidParams || refusal.Code == jsonrpc.CodeMethodNotFound):
		return nil, toolkit.Refuse("the tool's server refused the call: %s", visible.Clip(secrets.Text(refusal.Message), 2000))
	case err != nil:
		in.Report(toolkit.Report{Fault: visible.Clip(secrets.Text(err.Error()), 2000)})
		if in.Idempotent {
			return nil, errors.New("the tool's server gave no result")
		}
		return nil, &toolkit.Error{Status: toolkit.UnknownOutcome, Message: "the call was sent and no result came, so it may have taken effect; find out whether it did before you try again"}
	case result.NeedsInput():
		return nil, toolkit.Refuse("the tool's server asked for more input, which belljar does not pass on")
	}
	text, value := content(result)
	if result.IsError {
		return nil, toolkit.Refuse("%s", cmp.Or(secrets.Text(text), "the tool failed"))
	}
	encoded, err := json.Marshal(value)
	if err != nil || len(encoded) > tree.MaxSize {
		return nil, toolkit.Refuse("the tool ran, but its result is larger than %d MiB", tree.MaxSize>>20)
	}
	return secrets.Scrub(encoded), nil
}

// content returns a result's text, and its value: what is structured, or else the text, or else all its parts.
func content(result *mcp.CallToolResult) (text string, value any) {
	var texts []string
	for _, part := range result.Content {
		if part, ok := part.(*mcp.TextContent); ok {
			texts = append(texts, part.Text)
		}
	}
	switch text = strings.Join(texts, "\n"); {
	case result.StructuredContent != nil:
		return text, result.StructuredContent
	case len(texts) == len(result.Content):
		return text, text
	}
	return text, result.Content
}
