package policy

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// document is a policy as a file holds it.
type document struct {
	Version    json.Number `json:"version"`
	Filesystem struct {
		Mounts []Mount  `json:"mounts,omitempty"`
		Deny   []string `json:"deny,omitempty"`
	} `json:"filesystem,omitzero"`
	Env    map[string]string   `json:"env,omitempty"`
	Tools  []string            `json:"tools,omitempty"`
	Limits map[string]string   `json:"limits,omitempty"`
	Tests  []map[string]string `json:"tests,omitempty"`
}

// document leaves out the limits that have their defaults, so that adding a limit changes no digest.
func (s Spec) document() document {
	d := document{Version: formatVersion, Env: s.Env, Tools: s.Tools, Limits: map[string]string{}}
	d.Filesystem.Mounts, d.Filesystem.Deny = s.Mounts, s.Deny
	for _, limit := range limitTable {
		if value := *limit.field(&s.Limits); value != 0 && value != limit.fallback {
			d.Limits[limit.key] = limit.format(value)
		}
	}
	for _, test := range s.Tests {
		d.Tests = append(d.Tests, map[string]string{test.verdict(): test.question()})
	}
	return d
}

// JSON returns a policy file in JSON.
func (s Spec) JSON() []byte {
	text, _ := json.MarshalIndent(s.document(), "", "  ") // it holds nothing that can fail
	return append(invisible.ReplaceAllFunc(text, func(char []byte) []byte {
		return fmt.Appendf(nil, `\u%04x`, []rune(string(char))[0])
	}), '\n')
}

// invisible is what Load takes only as an escape, and encoding/json does not write as one.
var invisible = regexp.MustCompile(`[\x7f-\x9f\x{61c}\x{200e}\x{200f}\x{202a}-\x{202e}\x{2066}-\x{2069}]`)

var needsNoQuotes = regexp.MustCompile(`^(\.?/[\w./-]*|\.|read|review|write|\d[\w.]*)$`)

func quote(text string) string {
	if needsNoQuotes.MatchString(text) {
		return text
	}
	return strconv.Quote(text)
}

// YAML returns a policy file.
func (s Spec) YAML() []byte {
	d := s.document()
	out := fmt.Appendf(nil, "version: %s\n", d.Version)
	list := func(indent, key string, items []string) {
		if len(items) > 0 {
			out = fmt.Appendf(out, "%s%s:\n", indent, key)
		}
		for _, item := range items {
			out = fmt.Appendf(out, "%s  - %s\n", indent, quote(item))
		}
	}
	if len(s.Mounts)+len(s.Deny) > 0 {
		out = append(out, "filesystem:\n  mounts:\n"...)
	}
	for _, m := range s.Mounts {
		out = fmt.Appendf(out, "    - host: %s\n      guest: %s\n      access: %s\n", quote(m.Host), quote(m.Guest), m.Access)
		if list("      ", "include", m.Include); m.Links {
			out = append(out, "      links: true\n"...)
		}
	}
	list("  ", "deny", s.Deny)
	if len(d.Env) > 0 {
		out = append(out, "env:\n"...)
	}
	for _, name := range slices.Sorted(maps.Keys(d.Env)) {
		out = fmt.Appendf(out, "  %q: %q\n", name, d.Env[name])
	}
	if list("", "tools", d.Tools); len(d.Limits) > 0 {
		out = append(out, "limits:\n"...)
	}
	for _, key := range limitKeys() {
		if value, set := d.Limits[key]; set {
			out = fmt.Appendf(out, "  %s: %s\n", key, quote(value))
		}
	}
	if len(s.Tests) > 0 {
		out = append(out, "tests:\n"...)
	}
	for _, test := range s.Tests {
		out = fmt.Appendf(out, "  - %s: %q\n", test.verdict(), test.question())
	}
	return out
}

// Digest identifies what the policy grants, as "sha256:" and hexadecimal digits. It takes host paths
// as they were written, so it is the same on every machine. It ignores order, spelling and tests.
func (p *Policy) Digest() string {
	s := p.Spec()
	sorted := func(list []string) []string { return slices.Compact(slices.Sorted(slices.Values(list))) }
	for i := range s.Mounts {
		m := &s.Mounts[i]
		if m.Include = sorted(m.Include); !strings.Contains(m.Host, "..") && !strings.HasPrefix(m.Host, "./~") {
			m.Host = path.Clean(m.Host)
		}
	}
	slices.SortFunc(s.Mounts, func(a, b Mount) int { return cmp.Compare(a.Guest, b.Guest) })
	s.Deny = nil
	for _, rule := range p.orEmpty().deny {
		s.Deny = append(s.Deny, rule.String())
	}
	s.Deny, s.Tools, s.Tests = sorted(s.Deny), sorted(s.Tools), nil
	return fmt.Sprintf("sha256:%x", sha256.Sum256(s.YAML()))
}
