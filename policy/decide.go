package policy

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/belljar/belljar/internal/trusted"
)

// Decision is the answer to one question about one path. The zero Decision denies.
type Decision struct {
	Allowed bool `json:"allowed"`
	// Rule is what decided, such as "policy.yaml:8". It is "" if nothing grants the path.
	Rule string `json:"rule"`
	// Reason is a sentence without host paths, fit to show a model.
	Reason string `json:"reason"`
	Cause  Cause  `json:"-"`
}

// Cause is the kind of thing that refused.
type Cause uint8

// The causes of a refusal.
const (
	NotMounted  Cause = iota // and the cause of a Decision that allows
	Denied                   // by a deny rule
	NotIncluded              // by the mount's include list
	ReadOnly
	Protected // belljar trusts the file
)

// Decide says whether the guest may Read or Write an absolute guest path: a folder if it ends in a
// slash, and otherwise a file. It looks at no file. The engine follows links, and asks of each step.
func (p *Policy) Decide(want Access, guest string) Decision {
	p = p.orEmpty()
	guest, isFolder := cutSlash(guest)
	m, rest := p.mountOf(guest)
	if m == nil || guest != path.Clean(guest) {
		return Decision{Reason: "nothing grants this path; " + p.Granted(want)}
	}
	allowed := Decision{Allowed: true, Rule: m.where.rule, Reason: m.grant}
	if want == Read && m.deny == nil && m.include == nil {
		return allowed
	}

	inside := names(rest)
	for _, rule := range m.deny {
		if rule.matches(inside) {
			return Decision{Cause: Denied, Rule: rule.where.rule, Reason: fmt.Sprintf("the rule %q denies it; apart from such rules, %s", rule.text, p.Granted(want))}
		}
	}
	if !m.includes(inside, isFolder) {
		listed := strings.Join(m.Include[:min(len(m.Include), mostListed)], ", ")
		return Decision{Cause: NotIncluded, Rule: m.where.rule, Reason: fmt.Sprintf("%s includes only %.300s", m.Guest, listed)}
	}
	if want == Read {
		return allowed
	}
	if m.Access == Read {
		return p.readOnly(m)
	}
	for _, kept := range m.kept {
		if _, ok := below(inside, kept.path); ok {
			return p.readOnly(&p.spec.Mounts[kept.mount])
		}
	}
	if p.trusts(slices.Concat(m.host, inside)) {
		return Decision{Cause: Protected, Rule: trusted.Rule, Reason: trusted.Reason}
	}
	return allowed
}

func cutSlash(guest string) (string, bool) {
	trimmed, had := strings.CutSuffix(guest, "/")
	if had {
		return cmp.Or(trimmed, "/"), true
	}
	return guest, false
}

// includes is true of a file that matches, and of a folder that matches or could hold a match.
func (m *Mount) includes(inside []name, isFolder bool) bool {
	return m.include == nil || len(inside) == 0 || slices.ContainsFunc(m.include, func(p pattern) bool {
		return isFolder && p.positions(inside) != 0 || p.matches(inside)
	})
}

// trusts knows by name the part of what the engine protects that a policy's tests can speak of.
func (p *Policy) trusts(host []name) bool {
	if rest, ok := below(host, p.self); ok && len(rest) == 0 && p.self != nil {
		return true
	}
	return slices.ContainsFunc(host, func(n name) bool { return slices.Contains(trusted.Names, n.folded) })
}

// DecideMove says whether a folder may be renamed or removed, as far as its name tells. One that a deny
// rule names a path in may not, whether or not that path exists, which would otherwise show.
func (p *Policy) DecideMove(folder string) Decision {
	d := p.Decide(Write, strings.TrimSuffix(folder, "/")+"/")
	if !d.Allowed {
		return d
	}
	m, rest := p.mountOf(folder)
	inside := names(rest)
	for _, rule := range m.deny {
		if _, count := rule.fixed(); count > len(inside) && rule.positions(inside) != 0 {
			return Decision{Cause: Denied, Rule: rule.where.rule, Reason: fmt.Sprintf("the rule %q names a path in this folder, so it cannot be moved or removed", rule.text)}
		}
	}
	return d
}

// mountOf finds the innermost mount that holds guest, and the path below it.
func (p *Policy) mountOf(guest string) (found *Mount, rest string) {
	for i := range p.spec.Mounts {
		m := &p.spec.Mounts[i]
		if inside, ok := beneath(guest, m.Guest); ok && (found == nil || len(m.Guest) > len(found.Guest)) {
			found, rest = m, inside
		}
	}
	return found, rest
}

func (p *Policy) readOnly(m *Mount) Decision {
	reason := m.Guest + " is mounted read-only; " + p.Granted(Write)
	if m.Access == Review {
		reason = "changes to this folder are reviewed; make them in " + m.Guest
	}
	return Decision{Cause: ReadOnly, Rule: m.where.rule, Reason: reason}
}

const mostListed = 8

// Granted says in a few words, and without host paths, where the guest may Read or Write.
func (p *Policy) Granted(want Access) string {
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
	case len(places) > mostListed:
		places = append(places[:mostListed], "and more")
	}
	return "the policy grants " + strings.Join(places, ", ")
}
