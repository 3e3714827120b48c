package config

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/belljar/belljar/internal/pytools"
	"github.com/belljar/belljar/internal/yamlfile"
	"github.com/belljar/belljar/runtimes/python/image"
	"github.com/belljar/belljar/toolkit"
	"github.com/belljar/belljar/toolkit/internal/cluster"
	"github.com/belljar/belljar/toolkit/internal/relay"
)

// description is what only a machine with the image can know of the tools. A worker tells it to a replica.
type description struct {
	Digest    string
	Image     image.Info
	Functions map[int][]function // of each Python source, by its place in the list
}

type function struct {
	toolkit.Spec
	Checks bool
}

// describedBy is a digest of what a description depends on.
func (c *Config) describedBy() (string, error) {
	sum := sha256.New()
	fmt.Fprintf(sum, "%q\n", c.chooseImage())
	for i, from := range c.sources {
		if from.python == "" {
			continue
		}
		code, err := pytools.Read(c.resolve(from.python))
		if err != nil {
			return "", from.Errorf("paths are relative to this file", "%v", err)
		}
		fmt.Fprintln(sum, i, pytools.Version(code), from.policy.Digest())
	}
	return fmt.Sprintf("%x", sum.Sum(nil)), nil
}

func (s *Service) isReplica() bool { return s.conn != nil && s.worker == nil }

// describe fills in a replica's description, or leaves the set partial until a worker gives one.
func (s *Service) describe(ctx context.Context, out *set) (err error) {
	c, d := out.config, &out.description
	if s.options.Out != "" || c.python != nil && c.python.tightened != nil {
		return errors.New("a replica runs no guest, so give the limits and the output folder to its workers")
	} else if d.Digest, err = c.describedBy(); err != nil {
		return err
	} else if c.chooseImage() == image.Base && !slices.ContainsFunc(c.sources, func(s *source) bool { return s.python != "" }) {
		return nil
	}
	text, err := s.conn.Describe(ctx, d.Digest)
	if err == nil {
		err = json.Unmarshal(text, d)
	}
	switch old := s.current; {
	case err == nil:
	case old == nil || old.partial:
		out.partial = true
		out.warn(yamlfile.Position{}, "some tools wait for a worker to describe them, but %v", err)
	case old.description.Digest == d.Digest:
		*d = old.description
	default:
		return fmt.Errorf("no worker can describe the new tools, as %w; update the workers first", err)
	}
	return nil
}

// described makes a Python source's tools, whose code is left to delegate.
func (s *set) described(from *source) (tools []*toolkit.Tool) {
	notHere := errors.New("a replica runs no guest")
	for _, f := range s.description.Functions[slices.Index(s.config.sources, from)] {
		tool := &toolkit.Tool{Spec: f.Spec, Sandbox: relay.Sandbox(from.policy.Policy), Run: func(context.Context, *toolkit.Invocation) (any, error) { return nil, notHere }}
		if tools = append(tools, tool); f.Checks {
			tool.Check = func(context.Context, *toolkit.Invocation) error { return notHere }
		}
	}
	return tools
}

func (s *set) delegate(conn *cluster.Conn) {
	for _, m := range s.tools {
		if builtin := m.source == nil; m.Sandbox != nil {
			conn.Delegate(m.Tool, cluster.Remote{Policy: m.policy.Policy, Checks: !builtin && m.source.python != "" && m.Check != nil, Sessions: builtin})
		}
	}
}

// awaitWorker completes a partial set if a worker has come, and says why not.
func (s *Service) awaitWorker() (why string) {
	s.mu.Lock()
	current := s.current
	if s.mu.Unlock(); !current.partial {
		return "the tools have just been loaded; nothing was started, so try again"
	} else if _, err := s.conn.Describe(s.python.ctx, current.description.Digest); err != nil {
		why = ", but " + err.Error()
	} else {
		s.completeLoading()
	}
	return "some tools wait for a worker to describe them" + why + "; nothing was started, so try again shortly"
}

func (s *Service) watchForWorkers() {
	for tick := time.Tick(250 * time.Millisecond); s.python.ctx.Err() == nil && s.isPartial(); <-tick {
		s.awaitWorker()
	}
}
