package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/belljar/belljar/policy"
)

// policyFlags stand in for a policy file, or tighten one.
type policyFlags struct {
	cmd         *cobra.Command
	file        string
	mounts, env []string
}

var limitFlags = []struct{ name, usage string }{
	{"timeout", "stop the guest after this `time` (default 30s)"},
	{"memory", "the most memory, as a `size` (default 512MiB)"},
	{"disk", "the `size` by which files may grow (default 256MiB)"},
	{"output", "the `size` that is kept of stdout, and of stderr (default 64KiB)"},
}

func (f *policyFlags) register(cmd *cobra.Command) {
	f.cmd = cmd
	flags := cmd.Flags()
	flags.Var(once{&f.file}, "policy", "read grants and limits from this `file`")
	flags.StringArrayVar(&f.mounts, "mount", nil, "grant a folder or file, as `HOST:GUEST[:ro|rw|review]` (default ro)")
	flags.StringArrayVar(&f.env, "env", nil, "set a variable, as `NAME=VALUE`")
	for _, limit := range limitFlags {
		flags.String(limit.name, "", limit.usage)
	}
}

// once is a flag that may not be repeated or empty: of two policies, one would be dropped in silence.
type once struct{ value *string }

func (o once) String() string { return *o.value }

func (once) Type() string { return "string" }

func (o once) Set(text string) error {
	if *o.value != "" || text == "" {
		return errors.New("give one file, once")
	}
	*o.value = text
	return nil
}

func (f *policyFlags) limits() (limits policy.Limits, _ error) {
	for _, limit := range limitFlags {
		if flag := f.cmd.Flag(limit.name); flag.Changed {
			if err := limits.Set(limit.name, flag.Value.String()); err != nil {
				return limits, fmt.Errorf("--%s: %w", limit.name, err)
			}
		}
	}
	return limits, nil
}

func (f *policyFlags) load() (*policy.Policy, error) {
	limits, err := f.limits()
	if err != nil {
		return nil, err
	}
	spec := policy.Spec{Env: map[string]string{}, Limits: limits}
	if f.file != "" {
		if len(f.mounts)+len(f.env) > 0 {
			return nil, errors.New("beside --policy, flags can only tighten limits; put --mount and --env in the policy")
		}
		pol, err := policy.Load(f.file)
		if err != nil {
			return nil, err
		}
		return pol.Tighten(spec.Limits)
	}
	for _, text := range f.mounts {
		mount, err := parseMount(text)
		if err != nil {
			return nil, fmt.Errorf("--mount %s: %w", text, err)
		}
		spec.Mounts = append(spec.Mounts, mount)
	}
	for _, text := range f.env {
		name, value, ok := strings.Cut(text, "=")
		if !ok {
			return nil, fmt.Errorf("--env %s: write NAME=VALUE; the host's own variables are never passed on", text)
		}
		spec.Env[name] = value
	}
	return policy.New(spec)
}

// parseMount reads from the right, since a host path may hold colons.
func parseMount(text string) (mount policy.Mount, err error) {
	split := strings.LastIndex(text, ":/")
	if split < 0 {
		return mount, errors.New("write HOST:GUEST or HOST:GUEST:rw, with an absolute guest path, as in ./data:/data")
	}
	guest, access, given := strings.Cut(text[split+1:], ":")
	if mount.Host, mount.Guest = text[:split], guest; given {
		err = mount.Access.UnmarshalText([]byte(access))
	}
	return mount, err
}
