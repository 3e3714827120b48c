package policy

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// denyRule is one pattern of the deny list: over guest paths in a Policy, and over the paths below
// its root in a Mount. It always ends in **, as denying a folder denies what is in it.
type denyRule struct {
	pattern
	text  string // as it was written
	where place
}

func (p *Policy) addDeny(text string, where place) error {
	choices, err := expandBraces(text)
	if err != nil {
		return err
	}
	for _, choice := range choices {
		parsed, err := parsePattern(choice, true)
		if err != nil {
			return err
		}
		if !strings.HasPrefix(choice, "/") && parsed[0] != anyDepth {
			parsed = append(pattern{anyDepth}, parsed...)
		}
		p.deny = append(p.deny, denyRule{parsed.orBeneath(), text, where})
	}
	if len(p.deny) > maxPatterns {
		return fault{message: fmt.Sprintf("more than %d deny patterns", maxPatterns), hint: "deny whole folders, or use include"}
	}
	p.spec.Deny = append(p.spec.Deny, text)
	return nil
}

// alias says that a guest path is a name for a place on the host.
type alias struct{ guest, host []name }

// below returns what is left of path inside folder, taking for one all names that might be.
func below(path, folder []name) (rest []name, ok bool) {
	if len(path) < len(folder) || !slices.EqualFunc(path[:len(folder)], folder, func(a, b name) bool { return a.folded == b.folded }) {
		return nil, false
	}
	return path[len(folder):], true
}

const maxBound = 20_000

// bind works out, for each mount, what the deny rules and the other mounts mean below its root. A rule
// that denies a file by one guest path thereby denies it by all.
func (p *Policy) bind() error {
	aliases, total := p.deniedLinks(), 0
	for _, m := range p.spec.Mounts {
		aliases = append(aliases, alias{names(m.Guest), m.host})
	}
	for i := range p.spec.Mounts {
		m := &p.spec.Mounts[i]
		seen := map[string]bool{}
		for _, rule := range p.deny {
			for _, a := range aliases {
				for _, bound := range a.translate(rule.pattern, m.host) {
					if key := bound.String(); !seen[key] {
						seen[key], m.deny = true, append(m.deny, denyRule{bound, rule.text, rule.where})
					}
				}
			}
			if total+len(m.deny) > maxBound {
				return fault{message: "the deny rules and overlapping mounts are too many together", hint: "use fewer of either"}
			}
		}
		total += len(m.deny)
		for j, inner := range p.spec.Mounts {
			rest, inside := below(inner.host, m.host)
			if inside && len(rest) > 0 && inner.Access != Write {
				m.kept = append(m.kept, keptFolder{rest, j})
			}
		}
	}
	return nil
}

// translate turns a pattern over guest paths into patterns over the paths below a host folder.
func (a alias) translate(p pattern, root []name) []pattern {
	if rest, ok := below(root, a.host); ok {
		return p.after(slices.Concat(a.guest, rest))
	}
	folder, ok := below(a.host, root)
	if !ok {
		return nil
	}
	rests := p.after(a.guest)
	for i := range rests {
		rests[i] = rests[i].under(folder, true)
	}
	return rests
}

// deniedLinks follows the links that deny rules name outright, or that **/NAME names at the top of a
// mount, so that what they lead to is denied under its own name too.
func (p *Policy) deniedLinks() (aliases []alias) {
	seen := map[string]bool{}
	for _, rule := range p.deny {
		var named []string
		if guest, count := rule.fixed(); count > 0 {
			named = append(named, guest)
		} else if tail, count := rule.pattern[1:].fixed(); count > 0 && rule.pattern[0] == anyDepth {
			for _, m := range p.spec.Mounts {
				named = append(named, strings.TrimSuffix(m.Guest, "/")+tail)
			}
		}
		for _, guest := range named {
			if m, rest := p.mountOf(guest); m != nil && !seen[guest] && !m.missing {
				seen[guest] = true
				plain := filepath.Join(m.resolved, rest)
				if target, err := filepath.EvalSymlinks(plain); err == nil && target != plain {
					aliases = append(aliases, alias{names(guest), names(filepath.ToSlash(target))})
				}
			}
		}
	}
	return aliases
}
