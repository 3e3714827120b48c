package policy

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/belljar/belljar/internal/yamlfile"
)

// Spec describes a policy in Go, as a policy file does in YAML.
type Spec struct {
	Mounts []Mount
	Deny   []string          // patterns of guest paths, which win over every mount
	Env    map[string]string // all the variables that the guest sees
	Tools  []string          // that code in the sandbox may call
	Limits Limits
	Tests  []Test
}

// Test is something that has to be so for a policy to load.
type Test struct {
	Allow  bool   // what Decide must say
	Access Access // Read or Write
	Path   string // as for Decide
}

// Policy is a checked, immutable set of grants and limits.
type Policy struct {
	spec   Spec
	deny   []denyRule
	file   string
	self   []name // where file really is
	noHost bool
	// untested is for an earlier version of a file, whose tests spoke of the place where it then was.
	untested bool
}

// place is where something was written.
type place struct {
	rule string // as a Decision gives it
	line int    // 0 if not in a file
}

var empty = &Policy{spec: Spec{Limits: Limits{}.withDefaults()}}

func (p *Policy) orEmpty() *Policy {
	if p == nil || p.spec.Limits.Timeout == 0 {
		return empty
	}
	return p
}

// New checks spec and copies it. Relative host paths start from the working directory.
func New(spec Spec) (*Policy, error) { return (&Policy{}).build(spec, "") }

func (p *Policy) build(spec Spec, base string) (_ *Policy, err error) {
	try := func(next error) {
		if err == nil {
			err = next
		}
	}
	for _, m := range spec.Mounts {
		try(p.addMount(Mount{Host: m.Host, Guest: m.Guest, Access: m.Access, Include: m.Include, Links: m.Links}, base))
	}
	for _, text := range spec.Deny {
		try(p.addDeny(text, place{rule: "deny " + text}))
	}
	for _, name := range slices.Sorted(maps.Keys(spec.Env)) {
		try(p.addVariable(name, spec.Env[name]))
	}
	for _, name := range spec.Tools {
		try(p.addTool(name))
	}
	p.spec.Limits = spec.Limits.withDefaults()
	for _, limit := range limitTable {
		try(limit.check(*limit.field(&p.spec.Limits)))
	}
	try(p.bind())
	for _, test := range spec.Tests {
		try(p.addTest(test))
	}
	if err != nil {
		return nil, err
	}
	return p, nil
}

// Spec returns a copy of what the policy was made from, with clean guest paths and every limit filled in.
func (p *Policy) Spec() Spec {
	s := p.orEmpty().spec
	return Spec{p.Mounts(), slices.Clone(s.Deny), p.Env(), slices.Clone(s.Tools), s.Limits, slices.Clone(s.Tests)}
}

// Mounts returns the mounts in the order they were given.
func (p *Policy) Mounts() []Mount {
	mounts := slices.Clone(p.orEmpty().spec.Mounts)
	for i := range mounts {
		mounts[i].Include = slices.Clone(mounts[i].Include)
	}
	return mounts
}

// Env returns the guest's variables.
func (p *Policy) Env() map[string]string { return maps.Clone(p.orEmpty().spec.Env) }

// Limits returns the limits in force, with the defaults filled in.
func (p *Policy) Limits() Limits { return p.orEmpty().spec.Limits }

// File returns the absolute path that the policy was loaded from, or "".
func (p *Policy) File() string { return p.orEmpty().file }

func (p *Policy) addVariable(name, value string) error {
	if name == "" || strings.ContainsAny(name, "=\x00") || strings.Contains(value, "\x00") {
		return fault{message: fmt.Sprintf("%q cannot be a variable", name), hint: "a name has no = in it, and neither it nor its value has a NUL"}
	}
	if p.spec.Env == nil {
		p.spec.Env = map[string]string{}
	}
	p.spec.Env[name] = value
	return nil
}

var toolName = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

func (p *Policy) addTool(name string) error {
	if !toolName.MatchString(name) {
		return fault{message: fmt.Sprintf("%.80q cannot be a tool's name", name), hint: "name each tool in full, with up to 64 letters, digits, _ and -"}
	}
	p.spec.Tools = append(p.spec.Tools, name)
	return nil
}

func (t Test) verdict() string {
	if t.Allow {
		return "allow"
	}
	return "deny"
}

func (t Test) question() string { return t.Access.String() + " " + t.Path }

// addTest comes after bind.
func (p *Policy) addTest(t Test) error {
	// A test of a path that can never be granted would pass whatever the policy said.
	if plain, _ := cutSlash(t.Path); !path.IsAbs(plain) || plain != path.Clean(plain) || t.Access != Read && t.Access != Write {
		return fault{message: fmt.Sprintf("cannot test %.100q", t.question()), hint: "write read or write and a plain absolute guest path, as in: read /data/a.csv"}
	}
	if d := p.Decide(t.Access, t.Path); d.Allowed != t.Allow && !p.untested {
		if d.Rule != "" {
			d.Reason += " (" + d.Rule + ")"
		}
		return fault{message: fmt.Sprintf("the test `%s: %s` fails", t.verdict(), t.question()), hint: d.Reason}
	}
	p.spec.Tests = append(p.spec.Tests, t)
	return nil
}

// fault is a mistake in a policy. Load gives it the position of key, or of the value it came from.
type fault struct {
	key, message, hint string
}

func (f fault) Error() string { return f.message + "; " + f.hint }

// FileError is a mistake in a policy file. Its fields are File, Line, Column, Message and Hint.
type FileError = yamlfile.Error
