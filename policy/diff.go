package policy

import (
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
)

// Widening is one way in which a policy grants, or may grant, more than another.
type Widening struct {
	Kind    string `json:"kind"` // mount, access, links, include, deny, env, tool or limit
	Message string `json:"message"`
	Rule    string `json:"rule,omitempty"` // in the newer policy, if there is one to point at
}

// Diff lists what newer grants that older does not. Where it cannot tell, it lists: an empty result
// means that whatever newer allows at a guest path, older allowed there too, on the same host file.
func Diff(older, newer *Policy) []Widening {
	d := differ{older: older.orEmpty(), newer: newer.orEmpty(), found: []Widening{}}
	// Between one mount point and the next, of either policy, each has a single mount in force.
	var points []string
	for _, m := range slices.Concat(d.newer.spec.Mounts, d.older.spec.Mounts) {
		points = append(points, m.Guest)
	}
	for _, guest := range slices.Compact(slices.Sorted(slices.Values(points))) {
		d.compareAt(guest)
	}

	was, is := d.older.spec, d.newer.spec
	for _, name := range slices.Sorted(maps.Keys(is.Env)) {
		if value, had := was.Env[name]; !had || value != is.Env[name] {
			d.add("env", "", "the variable %s is new or has a new value", name)
		}
	}
	for _, name := range is.Tools {
		if !slices.Contains(was.Tools, name) {
			d.add("tool", "", "code may call the tool %s", name)
		}
	}
	for _, limit := range limitTable {
		if before, after := *limit.field(&was.Limits), *limit.field(&is.Limits); after > before {
			d.add("limit", "", "%s rises from %s to %s", limit.key, limit.format(before), limit.format(after))
		}
	}
	return d.found
}

// DiffFiles is Diff for two files, on a machine that need not have their folders. With sameFolder,
// or if none of the older file's relative host paths exists beside it, it is taken for an earlier
// version of the newer one, and its paths start from the newer one's folder.
func DiffFiles(olderPath, newerPath string, sameFolder bool) ([]Widening, error) {
	older, err := (&Policy{noHost: true, untested: true}).load(olderPath, "")
	if err != nil {
		return nil, err
	}
	newer, err := LoadWithoutHost(newerPath)
	if err != nil {
		return nil, err
	}
	if sameFolder || !slices.ContainsFunc(older.spec.Mounts, func(m Mount) bool { return !m.missing && m.isRelative() }) {
		base, _ := filepath.Split(newer.file)
		if older, err = (&Policy{noHost: true, untested: true}).load(olderPath, base); err != nil {
			return nil, err
		}
	}
	return Diff(older, newer), nil
}

func (m *Mount) isRelative() bool {
	return !filepath.IsAbs(m.Host) && m.Host != "~" && (len(m.Host) < 2 || m.Host[:2] != "~/")
}

type differ struct {
	older, newer *Policy
	found        []Widening
}

func (d *differ) add(kind, rule, format string, args ...any) {
	if w := (Widening{kind, fmt.Sprintf(format, args...), rule}); !slices.Contains(d.found, w) {
		d.found = append(d.found, w)
	}
}

// region is what one policy says below a guest path, up to the next mount point.
type region struct {
	*Mount
	host    string
	include []pattern  // never nil
	deny    []denyRule // these and kept are relative to the region too
	kept    []denyRule
}

func (p *Policy) regionAt(guest string) *region {
	m, rest := p.mountOf(guest)
	if m == nil {
		return nil
	}
	inside := names(rest)
	r := &region{Mount: m, host: path.Join(filepath.ToSlash(m.resolved), rest), include: []pattern{}}
	switch {
	case m.isFile && rest == "":
		r.include = []pattern{{}}
	case m.include == nil && !m.isFile:
		r.include = []pattern{{anyDepth}}
	}
	for _, included := range m.include {
		r.include = append(r.include, included.after(inside)...)
	}
	rebase := func(to *[]denyRule, rule denyRule) {
		for _, rule.pattern = range rule.after(inside) {
			*to = append(*to, rule)
		}
	}
	for _, rule := range m.deny {
		rebase(&r.deny, rule)
	}
	for _, kept := range m.kept {
		rebase(&r.kept, denyRule{pattern: pattern{anyDepth}.under(kept.path, true), text: p.spec.Mounts[kept.mount].Guest})
	}
	return r
}

func coveredBy(rules []denyRule, p pattern) bool {
	return slices.ContainsFunc(rules, func(rule denyRule) bool { return rule.covers(p) })
}

func (d *differ) compareAt(guest string) {
	was, is := d.older.regionAt(guest), d.newer.regionAt(guest)
	if is == nil || len(is.include) == 0 || coveredBy(is.deny, pattern{anyDepth}) {
		return
	}
	rule := is.where.rule
	switch {
	case was == nil || len(was.include) == 0:
		d.add("mount", rule, "%s is new, with %s access to %s", guest, is.Access, is.Host)
		return
	// A path that is not on this machine could turn out to be a link to anywhere.
	case was.host != is.host || (was.missing || is.missing) && filepath.Clean(was.absolute) != filepath.Clean(is.absolute) && is.Guest == guest:
		d.add("mount", rule, "%s shows %s, where it showed %s", guest, is.host, was.host)
		return
	}
	if is.Access > was.Access {
		d.add("access", rule, "%s goes from %s to %s access", guest, was.Access, is.Access)
	}
	if is.Links && !was.Links {
		d.add("links", rule, "links can be made in %s", guest)
	}

	exact := true // every file that is granted has been compared by name
	for _, included := range is.include {
		if named, count := included.fixed(); count == len(included) && d.allowedBefore(path.Join(guest, named)) {
			continue
		}
		if exact = false; !slices.ContainsFunc(was.include, func(p pattern) bool { return p.covers(included) }) {
			d.add("include", rule, "%s is included", path.Join(guest, included.String()))
		}
	}
	if exact {
		return
	}
	for _, old := range was.deny {
		if !coveredBy(is.deny, old.pattern) {
			d.add("deny", rule, "what %q denied in %s may now be granted", old.text, guest)
		}
	}
	for _, old := range was.kept {
		if is.Access != Read && !coveredBy(slices.Concat(is.kept, is.deny), old.pattern) {
			d.add("access", rule, "what was mounted at %s may now be written through %s", old.text, guest)
		}
	}
}

// allowedBefore compares the two policies on one path, and on the folders that lead to it.
func (d *differ) allowedBefore(guest string) bool {
	for asked := guest; ; asked = path.Dir(guest) + "/" {
		guest, _ = cutSlash(asked)
		for _, want := range []Access{Read, Write} {
			if d.newer.Decide(want, asked).Allowed && !d.older.Decide(want, asked).Allowed {
				return false
			}
		}
		if path.Dir(guest) == "/" {
			return true
		}
	}
}
