package config

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/belljar/belljar/internal/atomicfile"
	"github.com/belljar/belljar/policy"
	"github.com/belljar/belljar/toolkit"
)

// pinned assembles a configuration's tools for a moment, and pins them.
func pinned(ctx context.Context, c *Config, options Options, offline bool) (*set, *toolkit.Lock, error) {
	options.Background = false
	s, err := newService(c, options)
	if err != nil {
		return nil, nil, err
	}
	defer s.Close(ctx)
	defer context.AfterFunc(ctx, s.cancel)()
	if s.current, err = s.assemble(ctx, c, offline); err != nil {
		return nil, nil, err
	}
	lock, err := toolkit.NewLock(s.current.list()...)
	return s.current, lock, err
}

// WriteLock pins the tools as they are now, in belljar.lock beside the configuration. It returns the
// lock's path, and how it differs from the one before.
func WriteLock(ctx context.Context, c *Config, options Options) (path string, _ []toolkit.Difference, _ error) {
	if c.file == "" {
		return "", nil, errors.New("there is no configuration to lock; make one with `belljar init`, or name it with --config")
	}
	tools, lock, err := pinned(ctx, c, options, false)
	if err != nil {
		return "", nil, err
	}
	for _, warning := range tools.warnings {
		if options.Warn != nil {
			options.Warn(warning)
		}
	}
	before, _ := c.readLock() // one that cannot be read is what this is the remedy for
	if before == nil {
		before, _ = toolkit.NewLock()
	}
	return c.lockFile(), before.Compare(lock), atomicfile.WriteBytes(c.lockFile(), 0o666, lock.Bytes())
}

// Widening is one way in which a configuration allows, or may allow, more than another.
type Widening struct {
	Kind    string `json:"kind"` // tool, policy, agent, approver, server or setting
	Name    string `json:"name"`
	Message string `json:"message"`
}

// Diff lists what the configuration at newer allows that the one at older does not. Where it cannot tell,
// it lists. Each needs its own tools' code and policies beside it, as in two checkouts, but not the mounted
// folders. Python is imported in the sandbox; nothing runs on the host, and no MCP server is asked.
func Diff(ctx context.Context, older, newer string, options Options) ([]Widening, error) {
	var sets [2]*set
	var locks [2]*toolkit.Lock
	for i, path := range []string{older, newer} {
		c, err := load(path, true)
		if err == nil {
			sets[i], locks[i], err = pinned(ctx, c, options, true)
		}
		if err != nil {
			return nil, err
		}
	}
	d := differ{was: sets[0], is: sets[1], found: []Widening{}}
	for _, change := range locks[0].Compare(locks[1]) {
		if change.Widens && change.Field != "policy" {
			d.add("tool", change.Tool, "%s", change.Message)
		}
	}
	err := d.policies()
	d.servers()
	d.principals()
	d.settings()
	return d.found, err
}

type differ struct {
	was, is *set
	found   []Widening
}

func (d *differ) add(kind, name, format string, args ...any) {
	if w := (Widening{kind, name, fmt.Sprintf(format, args...)}); !slices.Contains(d.found, w) {
		d.found = append(d.found, w)
	}
}

func (d *differ) policies() (err error) {
	for _, name := range d.is.names() {
		var was namedPolicy
		if old := d.was.tools[name]; old != nil {
			was = old.policy
		}
		is := d.is.tools[name].policy
		widenings := policy.Diff(was.Policy, is.Policy)
		if was.Policy != nil && is.Policy != nil && filepath.Dir(filepath.Clean(was.path)) == filepath.Dir(filepath.Clean(is.path)) {
			if widenings, err = policy.DiffFiles(was.File(), is.File(), true); err != nil {
				return err
			}
		}
		for _, w := range widenings {
			d.add("policy", name, "%s", w.Message)
		}
	}
	return nil
}

// servers compares what is written, since what a server offers is not known.
func (d *differ) servers() {
	governed := func(g governance) []byte {
		spec := toolkit.Spec{}
		g.apply(&spec)
		text, _ := json.Marshal(spec)
		return text
	}
	written := func(c *Config, s *source) string {
		code, _ := c.hashCommand(s)
		text, _ := json.Marshal([]any{s.mcp, s.mcp.Prefix, s.mcp.Only, governed(s.governance), code})
		return string(text)
	}
	was, is := d.was.config, d.is.config
	for _, s := range is.sources {
		if s.mcp != nil && !slices.ContainsFunc(was.sources, func(old *source) bool { return old.mcp != nil && written(was, old) == written(is, s) }) {
			d.add("server", fmt.Sprintf("%s:%d", filepath.Base(s.File), s.Line), "this MCP server is new, or has changed")
		}
	}
	if !d.is.partial {
		return
	}
	overrides := [2]map[string][]byte{{}, {}}
	for i, c := range []*Config{was, is} {
		for _, o := range c.overrides {
			overrides[i][o.tool] = governed(o.governance)
		}
	}
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(overrides[0])), slices.Sorted(maps.Keys(overrides[1]))) {
		if d.is.tools[name] == nil && d.was.tools[name] == nil && !bytes.Equal(overrides[0][name], overrides[1][name]) {
			d.add("tool", name, "its override has changed")
		}
	}
}

func (d *differ) principals() {
	was, is := d.was.agents(), d.is.agents()
	if was != nil && is == nil {
		d.add("agent", "", "there are no agents any more, so every caller has every tool")
	}
	for _, name := range slices.Sorted(maps.Keys(is)) {
		for _, tool := range is[name] {
			_, known := was[name]
			if implicit := name == Local && d.was.tools[tool] == nil; was != nil && !slices.Contains(was[name], tool) && !implicit {
				d.add("agent", name, "it %s %s", map[bool]string{true: "gains", false: "is new, and has"}[known], tool)
			}
		}
	}
	for _, c := range []struct {
		kind    string
		was, is []principal
	}{{"agent", d.was.config.agents, d.is.config.agents}, {"approver", d.was.config.approvers, d.is.config.approvers}} {
		for _, p := range c.is {
			if !slices.ContainsFunc(c.was, func(old principal) bool { return old.name == p.name && old.tokenEnv == p.tokenEnv }) {
				d.add(c.kind, p.name, "it is new, or its token comes from another variable")
			}
		}
	}
}

func (d *differ) settings() {
	was, is := d.was.config, d.is.config
	for _, c := range []struct {
		name    string
		changed bool
	}{
		{"state", was.state != is.state}, {"approval_ttl", was.gate.approvalTTL != is.gate.approvalTTL && (was.gate.approvalTTL == 0 || is.gate.approvalTTL == 0 || is.gate.approvalTTL > was.gate.approvalTTL)},
		{"cluster", was.cluster != is.cluster}, {"retention", was.gate.retention != is.gate.retention}, {"lease", was.gate.lease != is.gate.lease},
		{"limits", was.gate.total != is.gate.total || was.gate.perAgent != is.gate.perAgent}, {"sessions", was.sessions != is.sessions && is.python != nil},
	} {
		if c.changed {
			d.add("setting", c.name, "it has changed")
		}
	}
	if before, _ := was.readLock(); before != nil {
		if after, _ := is.readLock(); after == nil {
			d.add("setting", lockName, "it is gone, or cannot be read")
		}
	}
}
