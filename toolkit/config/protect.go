package config

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/belljar/belljar/engine"
	"github.com/belljar/belljar/policy"
)

// trusted lists the files and folders that decide what the configuration's tools do.
func (c *Config) trusted() (paths []string) {
	if c.file != "" {
		paths = append(paths, c.file, c.lockFile())
	}
	add := func(path string) {
		if path != "" {
			paths = append(paths, c.resolve(path))
		}
	}
	if c.python != nil {
		add(c.python.policy.path)
	}
	for _, s := range c.sources {
		add(s.policy.path)
		if add(s.python); s.wasm != nil {
			add(s.wasm.Path)
		}
		paths = append(paths, c.commandFiles(s)...)
	}
	return paths
}

// commandFiles lists what of an MCP server's command line is a file, such as its script.
func (c *Config) commandFiles(s *source) (paths []string) {
	if s.mcp == nil {
		return nil
	}
	for i, word := range s.mcp.Command {
		if info, err := os.Stat(c.resolve(word)); err == nil && info.Mode().IsRegular() && (i > 0 || strings.ContainsRune(word, '/')) {
			paths = append(paths, c.resolve(word))
		}
	}
	return paths
}

func (c *Config) policies() (policies []*policy.Policy) {
	if c.python != nil {
		policies = append(policies, c.python.policy.Policy)
	}
	for _, s := range c.sources {
		policies = append(policies, s.policy.Policy)
	}
	return policies
}

func (c *Config) protect(sandbox *engine.Engine) error {
	err := sandbox.Protect(c.trusted()...)
	if c.state != "" {
		err = cmp.Or(err, sandbox.Hide(c.resolve(c.state)))
	}
	nats, _ := c.natsSettings() // a variable that is not set names no file
	for _, secret := range []string{nats.Credentials, nats.Key} {
		if secret != "" {
			err = cmp.Or(err, sandbox.Hide(secret))
		}
	}
	return err
}

// ProtectNearby keeps guests from the tools, policies and state of any belljar.yaml that is in or above a
// policy's mounts, the working folder, or some other folders. It is for guests that run outside that
// configuration. Of a file with mistakes it protects as much as can be read.
func ProtectNearby(sandbox *engine.Engine, pol *policy.Policy, folders ...string) (err error) {
	folders = slices.DeleteFunc(slices.Clone(folders), func(folder string) bool { return folder == "" })
	for _, m := range pol.Mounts() {
		_, host := m.HostPaths()
		folders = append(folders, host)
	}
	if len(folders) == 0 {
		return nil
	}
	seen := map[string]bool{}
	for _, dir := range append(folders, ".") {
		for dir, _ = filepath.Abs(dir); !seen[dir]; dir = filepath.Dir(dir) {
			seen[dir], err = true, cmp.Or(err, skim(filepath.Join(dir, FileName)).protect(sandbox))
		}
	}
	return err
}

// skim reads the paths that a file names, and nothing that they lead to.
func skim(path string) *Config {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return &Config{}
	}
	c, r, _ := open(path)
	if c == nil {
		return &Config{}
	}
	c.skimmed = true
	c.read(r)
	return c
}
