package config

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/belljar/belljar/internal/yamlfile"
	"github.com/belljar/belljar/runtimes/python/image"
	"github.com/belljar/belljar/toolkit"
	"github.com/belljar/belljar/toolkit/httptool"
	"github.com/belljar/belljar/toolkit/mcptool"
	"github.com/belljar/belljar/toolkit/sandboxed"
)

// resumeTool is the name that the MCP server adds.
const resumeTool = "resume_call"

// set is the tools of one reading of a configuration.
type set struct {
	config *Config
	tools  map[string]*member
	// partial is true if some sources were left out: Python's while the image is built, or MCP servers.
	partial     bool
	description description
	warnings    []string

	running sync.RWMutex // read-locked by each call
	closers []io.Closer
}

type member struct {
	*toolkit.Tool
	source *source // nil for execute_python
	policy namedPolicy
}

// assemble makes the tools. With offline, they cannot be run, and no MCP server is started or asked.
func (s *Service) assemble(ctx context.Context, c *Config, offline bool) (_ *set, err error) {
	out := &set{config: c, tools: map[string]*member{}}
	defer func() {
		if err != nil {
			out.close()
		}
	}()
	err = c.protect(s.engine)
	for _, pol := range c.policies() {
		err = errors.Join(err, ProtectNearby(s.engine, pol, s.options.Out))
	}
	switch {
	case err != nil:
	case s.isReplica():
		err = s.describe(ctx, out)
	case s.current != nil: // the interpreter has the image that was there at the start
		out.description.Image = s.current.description.Image
	case s.python.image != image.Base: // which is built when it is first wanted
		out.description.Image, err = image.Describe(s.python.image, image.Options{})
	}
	if s.worker != nil && err == nil {
		err = s.prepareWorker(out)
	}
	if err != nil {
		return nil, err
	}
	if c.python != nil && (!out.partial || s.python.image == image.Base) {
		e := sandboxed.Executor{Interpreter: s.python.get, Image: out.description.Image, Policy: c.python.policy.Policy, Tightened: c.python.tightened, Sessions: s.sessions}
		if s.options.Out != "" {
			if e.Out, err = s.engine.OutFolder(s.options.Out, e.Policy); err != nil {
				return nil, err
			}
		}
		out.tools[sandboxed.ExecuteName] = &member{e.Tool(), nil, c.python.policy}
	}
	for _, from := range c.sources {
		tools, err := s.toolsOf(ctx, out, from, offline)
		for _, tool := range tools {
			from.governance.apply(&tool.Spec)
			if _, bad := toolkit.NewLock(tool); out.tools[tool.Name] != nil || tool.Name == resumeTool {
				err = errors.Join(err, fmt.Errorf("the name %q is taken", tool.Name))
			} else if !slices.ContainsFunc(c.overrides, func(o override) bool { return o.tool == tool.Name }) {
				err = errors.Join(err, bad)
			}
			out.tools[tool.Name] = &member{tool, from, from.policy}
		}
		if err != nil {
			return nil, fmt.Errorf("%s:%d:%d: %w", from.File, from.Line, from.Column, err)
		}
	}
	if err = out.finish(); s.isReplica() {
		out.delegate(s.conn)
	}
	return out, err
}

func (s *Service) toolsOf(ctx context.Context, out *set, from *source, offline bool) ([]*toolkit.Tool, error) {
	c := out.config
	switch {
	case s.worker != nil && (from.http != nil || from.mcp != nil):
		out.partial = true
		return nil, nil
	case s.isReplica() && from.python != "":
		return out.described(from), nil
	case from.http != nil:
		tool, err := httptool.New(from.spec, *from.http)
		return only(tool, err)
	case from.wasm != nil:
		command, sandbox := *from.wasm, s.engine
		if command.Path, command.Policy = c.resolve(command.Path), from.policy.Policy; offline || s.isReplica() {
			sandbox = nil
		}
		tool, module, err := sandboxed.Module(ctx, sandbox, from.spec, command)
		if err == nil {
			out.closers = append(out.closers, module)
		}
		return only(tool, err)
	case from.mcp != nil && offline:
		out.partial = true
		return nil, nil
	case from.mcp != nil:
		code, err := c.hashCommand(from)
		if err != nil {
			return nil, err
		}
		server, err := mcptool.Connect(ctx, *from.mcp)
		if err != nil {
			return nil, fmt.Errorf("the MCP server: %w", err)
		}
		out.closers = append(out.closers, server)
		for _, skipped := range server.Skipped {
			out.warn(from.Position, "the MCP server's %v; it is left out", skipped)
		}
		for _, tool := range server.Tools {
			tool.Version += code
		}
		return server.Tools, nil
	}
	py, err := s.python.get()
	if out.partial = out.partial || isBusy(err); isBusy(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	tools, err := sandboxed.Functions(ctx, py, c.resolve(from.python), from.policy.Policy)
	if s.worker != nil {
		out.note(from, tools)
	}
	return tools, err
}

func only(tool *toolkit.Tool, err error) ([]*toolkit.Tool, error) {
	if err != nil {
		return nil, err
	}
	return []*toolkit.Tool{tool}, nil
}

// hashCommand pins the scripts on an MCP server's command line that are in the project. Other files there
// may be the server's data, or differ between machines.
func (c *Config) hashCommand(from *source) (pinned string, _ error) {
	for _, path := range c.commandFiles(from) {
		if isScript := slices.Contains([]string{".py", ".js", ".mjs", ".cjs", ".ts", ".sh", ".rb"}, filepath.Ext(path)); isScript && strings.HasPrefix(path, c.dir+string(filepath.Separator)) {
			code, err := os.ReadFile(path)
			if err != nil {
				return "", err
			}
			pinned += fmt.Sprintf(" script sha256:%x", sha256.Sum256([]byte(strings.ReplaceAll(string(code), "\r\n", "\n"))))
		}
	}
	return pinned, nil
}

func (s *set) names() []string { return slices.Sorted(maps.Keys(s.tools)) }

// finish applies the overrides, and checks every name that the file uses: a misspelt one could drop an approval.
func (s *set) finish() error {
	c := s.config
	unknown := func(at yamlfile.Position, name string) error {
		if s.tools[name] != nil || s.partial {
			return nil
		}
		return at.Errorf(yamlfile.Suggest(name, s.names()), "there is no tool called %.80q", name)
	}
	for _, o := range c.overrides {
		if err := unknown(o.Position, o.tool); err != nil {
			return err
		} else if m := s.tools[o.tool]; m != nil {
			description := m.Description
			if o.apply(&m.Spec); m.Description != description && m.source == nil {
				m.Sandbox.Builtin = false
			}
			if _, err := toolkit.NewLock(m.Tool); err != nil {
				return o.Errorf("correct the tool or its override", "%v", err)
			}
		}
	}
	for _, agent := range c.agents {
		for _, tool := range agent.tools {
			if err := unknown(tool.Position, tool.name); err != nil {
				return err
			}
		}
	}
	for _, m := range s.tools {
		// A policy's digest takes its paths as written, so the same text means other folders in another place.
		if folder := filepath.Dir(filepath.Clean(m.policy.path)); len(m.policy.Mounts()) > 0 && folder != "." && c.file != "" {
			m.Version += " policy in " + filepath.ToSlash(folder)
		}
		run := m.Run
		m.Run = func(ctx context.Context, in *toolkit.Invocation) (any, error) {
			if !s.running.TryRLock() {
				return nil, &toolkit.Error{Status: toolkit.Busy, Message: "the tools were reloaded; nothing was started, so try again"}
			}
			defer s.running.RUnlock()
			return run(ctx, in)
		}
	}
	s.survey()
	return nil
}

func (s *set) list() (tools []*toolkit.Tool) {
	for _, name := range s.names() {
		tools = append(tools, s.tools[name].Tool)
	}
	return tools
}

// agents returns each agent's tools, or nil if every agent has them all.
func (s *set) agents() map[string][]string {
	if s.config.agents == nil {
		return nil
	}
	agents := map[string][]string{Local: s.names()}
	for _, agent := range s.config.agents {
		agents[agent.name] = []string{}
		for _, tool := range agent.tools {
			agents[agent.name] = append(agents[agent.name], tool.name)
		}
	}
	return agents
}

// retire closes the set once its calls have ended. None starts afterwards.
func (s *set) retire() {
	s.running.Lock()
	s.close()
}

func (s *set) close() {
	for _, closer := range s.closers {
		_ = closer.Close() // nothing is lost if one fails
	}
}
