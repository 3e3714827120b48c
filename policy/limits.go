package policy

import (
	"cmp"
	"fmt"
	"time"

	"github.com/belljar/belljar/internal/units"
)

// None is the value of a limit that allows nothing, since zero asks for the default.
const None = -1

// Limits bound one call. A zero field takes its default; there is no way to say "unlimited".
type Limits struct {
	Timeout   time.Duration // wall-clock time, not counting start-up; default 30 s
	Memory    int64         // bytes of guest memory, under 4 GiB; default 512 MiB
	Disk      int64         // bytes by which files may grow, in memory and on the host; default 256 MiB
	Output    int64         // bytes kept of stdout, and again of stderr; default 64 KiB
	Files     int64         // files, folders and links that the guest may add; default 10,000
	OpenFiles int64         // descriptors open at once, beyond those given at the start; default 256
	ToolCalls int64         // calls to tools from inside the sandbox; default 100
}

// limit describes one field of Limits, for the code that treats them all alike.
type limit struct {
	key                   string
	field                 func(*Limits) *int64
	fallback, least, most int64
	unit                  units.Unit
}

var limitTable = []limit{
	{"timeout", func(l *Limits) *int64 { return (*int64)(&l.Timeout) },
		int64(30 * time.Second), int64(time.Millisecond), int64(24 * time.Hour), units.Durations},
	{"memory", func(l *Limits) *int64 { return &l.Memory }, 512 << 20, 64 << 10, 4 << 30, units.Sizes},
	{"disk", func(l *Limits) *int64 { return &l.Disk }, 256 << 20, 0, 1 << 40, units.Sizes},
	{"output", func(l *Limits) *int64 { return &l.Output }, 64 << 10, 0, 1 << 30, units.Sizes},
	{"files", func(l *Limits) *int64 { return &l.Files }, 10_000, 0, 1_000_000, units.Counts},
	{"open_files", func(l *Limits) *int64 { return &l.OpenFiles }, 256, 0, 65_536, units.Counts},
	{"tool_calls", func(l *Limits) *int64 { return &l.ToolCalls }, 100, 0, 1_000_000, units.Counts},
}

func limitKeys() []string {
	keys := make([]string, len(limitTable))
	for i, l := range limitTable {
		keys[i] = l.key
	}
	return keys
}

func (l limit) format(value int64) string { return l.unit.Format(max(value, 0)) }

func (l limit) check(value int64) error {
	if value < None || max(value, 0) < l.least || value > l.most {
		return fault{
			message: fmt.Sprintf("%s of %s is out of range", l.key, l.format(value)),
			hint:    fmt.Sprintf("choose from %s to %s", l.format(l.least), l.format(l.most)),
		}
	}
	return nil
}

// Set reads one limit as a policy file spells it, such as Set("memory", "256MiB").
func (l *Limits) Set(key, text string) error {
	for _, limit := range limitTable {
		if limit.key != key {
			continue
		}
		value, ok := limit.unit.Parse(text)
		if !ok {
			return fault{message: fmt.Sprintf("cannot read %.40q as %s", text, key), hint: limit.unit.Hint}
		}
		value = cmp.Or(value, None)
		if err := limit.check(value); err != nil {
			return err
		}
		*limit.field(l) = value
		return nil
	}
	return fmt.Errorf("there is no limit called %q", key)
}

func (l Limits) withDefaults() Limits {
	for _, limit := range limitTable {
		*limit.field(&l) = cmp.Or(*limit.field(&l), limit.fallback)
	}
	return l
}

// Tighten returns a copy of p with the non-zero limits of to. It refuses to raise one.
func (p *Policy) Tighten(to Limits) (*Policy, error) {
	tight := *p.orEmpty()
	for _, limit := range limitTable {
		have, want := limit.field(&tight.spec.Limits), *limit.field(&to)
		if want == 0 {
			continue
		}
		if err := limit.check(want); err != nil {
			return nil, err
		}
		if want > *have {
			return nil, fault{
				message: fmt.Sprintf("%s of %s is more than the policy's %s", limit.key, limit.format(want), limit.format(*have)),
				hint:    "a policy's limits can only be tightened: raise it in the policy instead",
			}
		}
		*have = want
	}
	return &tight, nil
}
