package policy

import (
	"path"
	"strings"

	"github.com/belljar/belljar/internal/fold"
)

// Decision is the answer to one question about one path. The zero Decision denies.
type Decision struct {
	Allowed bool
	Rule    string // what decided, such as "policy.yaml:8"; "" if nothing grants the path
	Reason  string // a sentence without host paths, fit to show a model
}

// Decide says whether the guest may Read or Write a clean, absolute guest path. It looks at no file:
// the engine follows links first, and asks about where they lead.
func (p *Policy) Decide(want Access, guest string) Decision {
	p = p.orEmpty()
	m, rest := p.mountOf(guest)
	switch {
	case m == nil || guest != path.Clean(guest):
		return Decision{Reason: "nothing grants this path; " + p.Granted(Read)}
	case want == Read:
	case m.Access == Read:
		return p.readOnly(m)
	default:
		if inner := p.readOnlyInside(m, rest); inner != nil {
			return p.readOnly(inner)
		}
	}
	return Decision{Allowed: true, Rule: m.rule, Reason: m.grant}
}

// mountOf finds the innermost mount that holds guest, and the path below it.
func (p *Policy) mountOf(guest string) (found *Mount, rest string) {
	for i := range p.spec.Mounts {
		m := &p.spec.Mounts[i]
		if below, ok := beneath(guest, m.Guest); ok && (found == nil || len(m.Guest) > len(found.Guest)) {
			found, rest = m, below
		}
	}
	return found, rest
}

// readOnlyInside finds a read-only mount that lies within outer on the host and holds the same file.
func (p *Policy) readOnlyInside(outer *Mount, rest string) *Mount {
	for i := range p.spec.Mounts {
		inner := &p.spec.Mounts[i]
		if inner.Access != Read {
			continue
		}
		if within, ok := beneath(inner.folded, outer.folded); ok && within != "" {
			if _, ok := beneath(fold.Name(rest), within); ok {
				return inner
			}
		}
	}
	return nil
}

func (p *Policy) readOnly(m *Mount) Decision {
	return Decision{Rule: m.rule, Reason: m.Guest + " is mounted read-only; " + p.Granted(Write)}
}

// Granted says in a few words, and without host paths, where the guest may Read or Write.
func (p *Policy) Granted(want Access) string {
	const most = 8
	var places []string
	for _, m := range p.orEmpty().spec.Mounts {
		if want == Read || m.Access != Read {
			places = append(places, m.Guest+" ("+m.Access.String()+")")
		}
	}
	switch {
	case len(places) == 0 && want == Read:
		return "the policy grants no host files"
	case len(places) == 0:
		return "the policy grants no writing to host files"
	case len(places) > most:
		places = append(places[:most], "and more")
	}
	return "the policy grants " + strings.Join(places, ", ")
}
