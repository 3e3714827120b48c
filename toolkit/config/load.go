package config

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/belljar/belljar/internal/units"
	"github.com/belljar/belljar/internal/yamlfile"
	"github.com/belljar/belljar/policy"
	"github.com/belljar/belljar/toolkit"
	"github.com/belljar/belljar/toolkit/sandboxed"
)

const (
	formatVersion = "1"

	millisecond = int64(time.Millisecond)
	day         = int64(24 * time.Hour)
)

var topKeys = []string{"version", "state", "python", "tools", "overrides", "agents", "approvers", "approval_ttl", "retention", "lease", "limits", "cluster"}

func open(path string) (_ *Config, r *reader, err error) {
	c, r := &Config{}, &reader{}
	if c.file, err = filepath.Abs(path); err != nil {
		return nil, r, err
	}
	c.dir = filepath.Dir(c.file)
	root, err := yamlfile.Read(path)
	if err != nil {
		return nil, r, err
	}
	for _, pair := range r.pairs(root) { // first, so that a newer file is called newer and not misspelt
		if pair.Key == "version" && strings.TrimSuffix(r.text(pair.Value), ".0") != formatVersion {
			r.fail(pair.Value.Position, "this belljar reads version "+formatVersion+"; a newer configuration needs a newer belljar", "unknown version %.20q", r.text(pair.Value))
		}
	}
	if r.top = r.fields(root, topKeys...); r.top["version"] == nil {
		r.fail(root.Position, "start the file with `version: "+formatVersion+"`", "the version is missing")
	}
	return c, r, r.err
}

func load(path string, noHost bool) (*Config, error) {
	c, r, err := open(path)
	if err != nil {
		return nil, err
	}
	c.noHost = noHost
	if c.read(r); r.err != nil {
		return nil, r.err
	}
	return c, nil
}

func (c *Config) read(r *reader) {
	c.readState(r)
	c.readPython(r, r.top["python"])
	for _, item := range r.list(r.top["tools"]) {
		c.sources = append(c.sources, c.readSource(r, item))
	}
	for _, pair := range r.pairs(r.top["overrides"]) {
		c.overrides = append(c.overrides, override{pair.Position, pair.Key, readGovernance(r, r.fields(pair.Value, slices.Concat(governanceKeys, []string{"description"})...))})
	}
	c.agents, c.approvers = readPrincipals(r, r.top["agents"], "tools", "token_env"), readPrincipals(r, r.top["approvers"], "token_env")
}

func (c *Config) readState(r *reader) {
	c.state = r.word(r.top["state"])
	c.readCluster(r, r.top["cluster"])
	c.gate.approvalTTL = r.quantity(r.top["approval_ttl"], units.Durations, millisecond, 90*day)
	c.gate.retention = r.quantity(r.top["retention"], units.Durations, 1000*millisecond, 3650*day)
	c.gate.lease = r.quantity(r.top["lease"], units.Durations, 100*millisecond, day)
	limits := r.fields(r.top["limits"], "total", "per_agent")
	for key, to := range map[string]*toolkit.Limits{"total": &c.gate.total, "per_agent": &c.gate.perAgent} {
		f := r.fields(limits[key], "running", "queued", "pending", "paused")
		*to = toolkit.Limits{Running: r.count(f["running"], 1, 1e5), Queued: r.count(f["queued"], 1, 1e5), Pending: r.count(f["pending"], 1, 1e5), Paused: r.count(f["paused"], 1, 1e5)}
	}
}

func (c *Config) readPython(r *reader, n *yamlfile.Node) {
	if n.IsScalar() {
		if r.bool(n) {
			c.python = &pythonSettings{}
		}
		return
	}
	fields := r.fields(n, "policy", "image", "sessions", "enabled")
	if pol := c.readPolicy(r, fields["policy"]); fields["enabled"] == nil || r.bool(fields["enabled"]) {
		c.python = &pythonSettings{policy: pol}
	}
	sessions := r.fields(fields["sessions"], "max", "memory", "idle")
	c.image, c.sessions = r.word(fields["image"]), sandboxed.SessionLimits{
		Max: r.count(sessions["max"], 1, 1e6), Memory: r.quantity(sessions["memory"], units.Sizes, 1<<20, 1<<42),
		Idle: time.Duration(r.quantity(sessions["idle"], units.Durations, millisecond, 30*day)),
	}
}

func (c *Config) readPolicy(r *reader, n *yamlfile.Node) namedPolicy {
	path := r.word(n)
	if path == "" || c.skimmed {
		return namedPolicy{path: path}
	}
	load := policy.Load
	if c.noHost || c.clustered() { // only its workers have the folders
		load = policy.LoadWithoutHost
	}
	pol, err := load(c.resolve(path))
	if err != nil && !isLocated(err) {
		r.fail(n.Position, "paths are relative to this file", "%v", err)
	}
	return keep(r, namedPolicy{pol, path}, err)
}

var (
	principalName = regexp.MustCompile(`^[\pL\pN_][\pL\pN_.@-]{0,63}$`)
	variableName  = regexp.MustCompile(`^[A-Za-z_]\w*$`)
)

// readPrincipals gives an empty list, and not nil, for a key with nothing under it: that lets nobody in.
func readPrincipals(r *reader, n *yamlfile.Node, keys ...string) (principals []principal) {
	if n != nil {
		principals = []principal{}
	}
	for _, pair := range r.pairs(n) {
		fields := r.fields(pair.Value, keys...)
		p := principal{Position: pair.Position, name: pair.Key, tokenEnv: r.word(fields["token_env"])}
		if !principalName.MatchString(p.name) {
			r.fail(p.Position, "use up to 64 letters, digits and _ . @ -", "%.80q cannot be a name", p.name)
		} else if p.tokenEnv != "" && !variableName.MatchString(p.tokenEnv) {
			r.fail(fields["token_env"].Position, "name the variable that holds the token, as in AGENT_TOKEN", "this is not a variable's name")
		}
		for _, item := range r.list(fields["tools"]) {
			p.tools = append(p.tools, reference{item.Position, r.word(item)})
		}
		principals = append(principals, p)
	}
	return principals
}
