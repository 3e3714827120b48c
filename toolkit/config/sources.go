package config

import (
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/belljar/belljar/internal/units"
	"github.com/belljar/belljar/internal/yamlfile"
	"github.com/belljar/belljar/toolkit"
	"github.com/belljar/belljar/toolkit/httptool"
	"github.com/belljar/belljar/toolkit/mcptool"
	"github.com/belljar/belljar/toolkit/sandboxed"
)

var (
	governanceKeys = []string{"risk", "approval_required", "idempotent", "max_retries", "timeout", "timeout_seconds", "presets", "subject_as", "secret", "grant_only"}
	// sourceKeys are those that go with each kind of item, besides governanceKeys.
	sourceKeys = map[string][]string{
		"python": {"policy"},
		"wasm":   {"sha256", "policy", "name", "description", "parameters", "args", "stdin", "output"},
		"http":   {"name", "description", "parameters"},
		"mcp":    {"unsandboxed", "prefix", "only"},
	}
)

func isLocated(err error) bool { return errors.As(err, new(*yamlfile.Error)) }

func (c *Config) readSource(r *reader, n *yamlfile.Node) *source {
	s, kinds := &source{Position: n.Position}, slices.Sorted(maps.Keys(sourceKeys))
	pairs := r.pairs(n)
	at := slices.IndexFunc(pairs, func(p yamlfile.Pair) bool { return sourceKeys[p.Key] != nil })
	if at < 0 {
		r.fields(n, slices.Concat(kinds, sourceKeys["wasm"], sourceKeys["mcp"], governanceKeys)...)
		r.fail(n.Position, "start it with python, wasm, http or mcp", "this item names no tool")
		return s
	}
	kind := pairs[at].Key
	f := r.fields(n, slices.Concat([]string{kind}, sourceKeys[kind], governanceKeys)...)
	s.policy, s.governance = c.readPolicy(r, f["policy"]), readGovernance(r, f)
	s.spec = toolkit.Spec{Name: r.text(f["name"]), Description: r.text(f["description"]), Parameters: r.json(f["parameters"])}
	if slices.Contains(sourceKeys[kind], "name") && (f["name"] == nil || f["description"] == nil) {
		r.fail(n.Position, "they are what a model knows it by", "this tool needs a name and a description")
	}
	switch kind {
	case "python":
		s.python = r.word(f[kind])
	case "wasm":
		s.wasm = readCommand(r, n, f)
	case "http":
		h := r.fields(f[kind], "method", "url", "headers", "max_reply")
		s.http = &httptool.Endpoint{Method: r.word(h["method"]), URL: r.text(h["url"]), Headers: r.textMap(h["headers"]), MaxReply: r.quantity(h["max_reply"], units.Sizes, 1, 4<<20)}
	case "mcp":
		m := r.fields(f[kind], "command", "env", "url", "headers")
		s.mcp = &mcptool.Server{
			Command: r.texts(m["command"]), Env: r.texts(m["env"]), Dir: c.dir, URL: r.word(m["url"]), Headers: r.textMap(m["headers"]),
			Prefix: r.text(f["prefix"]), Only: r.texts(f["only"]),
		}
		if isCommand := len(s.mcp.Command) > 0; isCommand == (s.mcp.URL != "") || isCommand && m["headers"] != nil || !isCommand && m["env"] != nil {
			r.fail(n.Position, "write {command: [...], env: [...]} or {url: ..., headers: {...}}", "an MCP server has either a command or a URL")
		} else if !r.bool(f["unsandboxed"]) && isCommand {
			r.fail(n.Position, "add `unsandboxed: true` if you trust it with your account", "this command would run on the host, outside the sandbox")
		}
	}
	return s
}

func readCommand(r *reader, n *yamlfile.Node, f map[string]*yamlfile.Node) *sandboxed.Command {
	command := &sandboxed.Command{Path: r.word(f["wasm"]), SHA256: r.text(f["sha256"]), Stdin: r.word(f["stdin"]), Text: r.text(f["output"]) == "text"}
	if command.SHA256 == "" {
		r.fail(n.Position, "add sha256, as sha256sum prints it", "the module is not pinned")
	} else if output := r.word(f["output"]); output != "" && output != "text" && output != "auto" {
		r.fail(f["output"].Position, "write text, or auto to take JSON as JSON", "unknown output %.40q", output)
	}
	if f["args"] != nil {
		command.Args = [][]string{}
	}
	for _, item := range r.list(f["args"]) {
		if item.IsScalar() {
			command.Args = append(command.Args, []string{r.text(item)})
		} else if _, err := item.List(); err == nil {
			command.Args = append(command.Args, r.texts(item))
		} else {
			r.fail(item.Position, `put it in quotes, as in "{name}"`, "YAML reads braces as keys and values")
		}
	}
	return command
}

func readGovernance(r *reader, f map[string]*yamlfile.Node) (g governance) {
	set := func(key string, change func(*toolkit.Spec)) {
		if f[key] != nil {
			g = append(g, change)
		}
	}
	var risk toolkit.Risk
	if text := r.text(f["risk"]); f["risk"] != nil && risk.UnmarshalText([]byte(text)) != nil {
		r.fail(f["risk"].Position, yamlfile.Suggest(text, []string{"low", "medium", "high"}), "unknown risk %.40q", text)
	}
	approval, idempotent, grantOnly, retries := r.bool(f["approval_required"]), r.bool(f["idempotent"]), r.bool(f["grant_only"]), r.count(f["max_retries"], 0, 10)
	description, subjectAs, secret := r.word(f["description"]), r.word(f["subject_as"]), r.texts(f["secret"])
	presets := map[string]any{}
	for _, pair := range r.pairs(f["presets"]) {
		presets[pair.Key] = pair.Value.JSON()
	}
	if f["timeout"] != nil && f["timeout_seconds"] != nil {
		r.fail(f["timeout"].Position, "remove one", "timeout and timeout_seconds are the same setting")
	}
	for _, key := range []string{"timeout", "timeout_seconds"} {
		timeout := time.Duration(r.quantity(f[key], units.Durations, millisecond, day))
		set(key, func(s *toolkit.Spec) { s.Timeout = timeout })
	}
	set("risk", func(s *toolkit.Spec) { s.Risk = risk })
	set("approval_required", func(s *toolkit.Spec) { s.ApprovalRequired = approval })
	set("idempotent", func(s *toolkit.Spec) { s.Idempotent = idempotent })
	set("grant_only", func(s *toolkit.Spec) { s.GrantOnly = grantOnly })
	set("max_retries", func(s *toolkit.Spec) { s.MaxRetries = retries })
	set("description", func(s *toolkit.Spec) { s.Description = description })
	set("subject_as", func(s *toolkit.Spec) { s.SubjectAs = subjectAs })
	set("secret", func(s *toolkit.Spec) { s.Secret = slices.Concat(s.Secret, secret) })
	set("presets", func(s *toolkit.Spec) {
		all := map[string]any{}
		maps.Copy(all, s.Presets)
		maps.Copy(all, presets)
		s.Presets = all
	})
	return g
}

func (g governance) apply(spec *toolkit.Spec) {
	for _, change := range g {
		change(spec)
	}
}
