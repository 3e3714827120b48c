package policy

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Spec describes a policy in Go, as a policy file does in YAML.
type Spec struct {
	Mounts []Mount
	Env    map[string]string // all the variables that the guest sees
	Limits Limits
}

// Policy is a checked, immutable set of grants and limits.
type Policy struct {
	spec Spec
	file string
}

var empty = &Policy{spec: Spec{Limits: Limits{}.withDefaults()}}

func (p *Policy) orEmpty() *Policy {
	if p == nil || p.spec.Limits.Timeout == 0 {
		return empty
	}
	return p
}

// New checks spec and copies it. Relative host paths start from the working directory.
func New(spec Spec) (*Policy, error) {
	p := &Policy{}
	for _, m := range spec.Mounts {
		if err := p.addMount(m, ""); err != nil {
			return nil, err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(spec.Env)) {
		if err := p.addVariable(name, spec.Env[name]); err != nil {
			return nil, err
		}
	}
	p.spec.Limits = spec.Limits.withDefaults()
	for _, limit := range limitTable {
		if err := limit.check(*limit.field(&p.spec.Limits)); err != nil {
			return nil, err
		}
	}
	return p, nil
}

// Mounts returns the mounts in the order they were given, with clean guest paths.
func (p *Policy) Mounts() []Mount { return slices.Clone(p.orEmpty().spec.Mounts) }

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

// fault is a mistake in a policy. Load gives it the position of key, or of the value it came from.
type fault struct {
	key, message, hint string
}

func (f fault) Error() string { return f.message + "; " + f.hint }
