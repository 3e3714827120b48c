// Package config reads belljar.yaml, and assembles a toolkit from it: the tools, the agents, the lock,
// and the durable store and audit log of its state folder.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/belljar/belljar/internal/userdir"
	"github.com/belljar/belljar/internal/yamlfile"
	"github.com/belljar/belljar/policy"
	"github.com/belljar/belljar/toolkit"
	"github.com/belljar/belljar/toolkit/httptool"
	"github.com/belljar/belljar/toolkit/mcptool"
	"github.com/belljar/belljar/toolkit/sandboxed"
)

const (
	// FileName is the usual name of a configuration.
	FileName = "belljar.yaml"
	lockName = "belljar.lock"

	// Local is the agent of callers on this machine who name none. It has every tool that needs no grant,
	// unless the configuration has an agent of that name.
	Local = "local"
)

// Config is a configuration that has been read and checked, with its policies. It never changes.
type Config struct {
	file, dir string // absolute; "" if there is no file
	noHost    bool   // the mounted folders need not exist
	skimmed   bool   // the policies are named, and not read
	state     string // as it was written

	python    *pythonSettings // nil if execute_python is off
	image     string
	sessions  sandboxed.SessionLimits
	gate      gateSettings
	cluster   clusterSettings
	sources   []*source
	overrides []override
	agents    []principal // nil if there are none
	approvers []principal
}

type pythonSettings struct {
	policy    namedPolicy
	tightened *policy.Policy
}

// namedPolicy is a policy, which may be nil, and the path that it was named by.
type namedPolicy struct {
	*policy.Policy
	path string
}

// gateSettings are the part of toolkit.Options that a file can set. They are fixed once a kit is made.
type gateSettings struct {
	approvalTTL, retention, lease int64
	total, perAgent               toolkit.Limits
}

// source is one item of tools. One of python, wasm, http and mcp is set.
type source struct {
	yamlfile.Position
	python string
	wasm   *sandboxed.Command
	http   *httptool.Endpoint
	mcp    *mcptool.Server

	policy     namedPolicy
	spec       toolkit.Spec // name and parameters
	governance governance
}

// governance changes a tool's Spec.
type governance []func(*toolkit.Spec)

type override struct {
	yamlfile.Position
	tool string
	governance
}

type principal struct {
	yamlfile.Position
	name, tokenEnv string
	tools          []reference
}

type reference struct {
	yamlfile.Position
	name string
}

// Load reads a configuration and the policies that it names. It runs and connects to nothing. Paths are
// relative to the file, and a mistake in it is a *policy.FileError.
func Load(path string) (*Config, error) { return load(path, false) }

// LoadState reads only what [Options.NoTools] and [Config.StateDir] need, so that calls can be decided and
// the log read while a policy or a tool is broken.
func LoadState(path string) (*Config, error) {
	c, r, err := open(path)
	if err == nil {
		c.readState(r)
	}
	return c, cmp.Or(err, r.err)
}

// ForPolicy returns the configuration of a user who has none: execute_python under a policy, which may be
// nil, and the user's own state folder.
func ForPolicy(pol *policy.Policy, image string) *Config {
	return &Config{python: &pythonSettings{policy: namedPolicy{pol, pol.File()}}, image: image}
}

// Tighten returns a copy in which execute_python has lower limits, as by policy.Policy.Tighten.
func (c *Config) Tighten(to policy.Limits) (_ *Config, err error) {
	tight := *c
	if c.python != nil && to != (policy.Limits{}) {
		tight.python = new(*c.python)
		tight.python.tightened, err = c.python.policy.Tighten(to)
	}
	return &tight, err
}

// StateDir returns the folder of the calls, the audit log and the staged changes.
func (c *Config) StateDir() (string, error) {
	if c.state == "" {
		return userdir.State("")
	}
	return c.resolve(c.state), nil
}

// HasAgent is false of a name that is not among the agents, if there are any.
func (c *Config) HasAgent(name string) bool {
	for _, agent := range c.agents {
		if agent.name == name {
			return true
		}
	}
	return c.agents == nil || name == Local
}

func (c *Config) resolve(path string) string {
	if home, err := os.UserHomeDir(); err == nil && (path == "~" || strings.HasPrefix(path, "~/")) {
		return home + path[1:]
	} else if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(c.dir, path)
}

// scope is the same for a project that has been moved with its state.
func (c *Config) scope(state string) string {
	if c.file == "" || c.clustered() { // a cluster has one configuration, wherever each machine keeps it
		return ""
	}
	real := func(path string) string {
		resolved, _ := filepath.EvalSymlinks(path)
		return cmp.Or(resolved, path)
	}
	relative, _ := filepath.Rel(real(state), filepath.Join(real(c.dir), filepath.Base(c.file)))
	return cmp.Or(filepath.ToSlash(relative), c.file)
}

func (c *Config) lockFile() string { return filepath.Join(c.dir, lockName) }

// readLock returns nil if there is none.
func (c *Config) readLock() (*toolkit.Lock, error) {
	if c.file == "" {
		return nil, nil
	}
	if _, err := os.Lstat(c.lockFile()); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	text, err := os.ReadFile(c.lockFile())
	var lock *toolkit.Lock
	if err == nil {
		lock, err = toolkit.ParseLock(text)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w; restore it, or review the tools and run `belljar tools lock`", c.lockFile(), err)
	}
	return lock, nil
}
