package policy

import (
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Use is something that a run did to one of the host's files, by its guest path after links.
type Use struct {
	Op     string `json:"op"` // read, write, list, mkdir, remove, link; or stat, or miss for a name that was absent
	Path   string `json:"path"`
	Folder bool   `json:"folder,omitempty"`
}

// Learner finds the smallest policy, within a wider one, that allows what a run did.
type Learner struct {
	wide  *Policy
	needs map[*Mount]*needs
}

// needs is what was done in one mount.
type needs struct {
	files, folders map[string]*need // by path below the mount
	writes, links  bool
	unlistable     bool // no include list could allow it all
}

type need struct{ read, written, listed, missed bool }

// NewLearner starts with nothing used.
func NewLearner(wide *Policy) *Learner { return &Learner{wide.orEmpty(), map[*Mount]*needs{}} }

// Add notes one use.
func (l *Learner) Add(use Use) {
	m, rest := l.wide.mountOf(use.Path)
	if m == nil {
		return
	}
	if l.needs[m] == nil {
		l.needs[m] = &needs{files: map[string]*need{}, folders: map[string]*need{}}
	}
	n, changes := l.needs[m], !slices.Contains([]string{"read", "list", "stat", "miss"}, use.Op)
	n.writes, n.links = n.writes || changes, n.links || use.Op == "link"
	entries := n.files
	if use.Folder {
		entries = n.folders
	}
	if entries[rest] == nil {
		if len(n.files)+len(n.folders) >= 10*maxPatterns {
			n.unlistable = true
			return
		}
		entries[rest] = new(need)
	}
	e := entries[rest]
	e.read, e.written, e.listed = e.read || use.Op == "read", e.written || changes, e.listed || use.Op == "list"
	e.missed = e.missed || use.Op == "miss"
	n.unlistable = n.unlistable || use.Op == "mkdir" && strings.Contains(path.Base(rest), ".")
	if made := n.files[rest]; use.Op == "remove" && (e.missed || made != nil && made.missed) { // a temporary name, which may be random
		if use.Folder {
			n.unlistable = true
		} else {
			delete(n.files, rest)
			l.Add(Use{Op: "list", Path: path.Dir(use.Path), Folder: true})
		}
	}
}

// Spec returns the policy. Its time and memory limits leave room above what the run took. It keeps the
// deny rules that still matter, and all variables, since no run shows which variables were read. Host paths are as
// the wider policy wrote them if that was in the working directory, and otherwise absolute.
func (l *Learner) Spec(took time.Duration, memory int64) Spec {
	wide := l.wide.Spec()
	spec := Spec{Deny: wide.Deny, Env: wide.Env, Limits: wide.Limits}
	const step = 32 << 20
	spec.Limits.Timeout = min(wide.Limits.Timeout, max(5*time.Second, (10*took).Round(time.Second)))
	spec.Limits.Memory = min(wide.Limits.Memory, (2*memory/step+1)*step)

	// From the narrowest to the safest: only the last keeps every effect that mounts have on each other.
	for _, keep := range []int{keepUsed, keepOverlapping, keepAll} {
		if spec.Mounts = l.mounts(keep); l.within(spec) != nil {
			break
		}
	}
	if learnt := l.within(spec); learnt != nil {
		tidy := spec
		tidy.Deny = slices.DeleteFunc(slices.Clone(spec.Deny), func(text string) bool {
			return !slices.ContainsFunc(learnt.deny, func(rule denyRule) bool { return rule.text == text && learnt.reaches(rule) })
		})
		if l.within(tidy) != nil {
			return tidy
		}
	}
	return spec
}

// within builds a policy, or returns nil if it would grant more than the wide one.
func (l *Learner) within(spec Spec) *Policy {
	if learnt, err := (&Policy{noHost: true}).build(spec, ""); err == nil && len(Diff(l.wide, learnt)) == 0 {
		return learnt
	}
	return nil
}

const (
	keepUsed = iota
	keepOverlapping
	keepAll
)

func (l *Learner) mounts(keep int) (mounts []Mount) {
	here, _ := filepath.Abs(".")
	beside := l.wide.file == "" || resolveExisting(filepath.Dir(l.wide.file)) == resolveExisting(here)
	for i := range l.wide.spec.Mounts {
		wide := &l.wide.spec.Mounts[i]
		m := Mount{Host: wide.Host, Guest: wide.Guest, Access: wide.Access, Include: slices.Clone(wide.Include), Links: wide.Links}
		if !beside && wide.isRelative() {
			m.Host = wide.resolved
		}
		switch n := l.needs[wide]; {
		case keep == keepAll, n == nil && keep == keepOverlapping && l.overlapsUsed(wide):
			mounts = append(mounts, m)
		case n != nil:
			mounts = append(mounts, n.narrow(wide, m, keep == keepUsed)...)
		}
	}
	return mounts
}

func (l *Learner) overlapsUsed(m *Mount) bool {
	nested := func(a, b []name) bool {
		_, inside := below(a, b)
		_, around := below(b, a)
		return inside || around
	}
	return slices.ContainsFunc(slices.Collect(maps.Keys(l.needs)), func(used *Mount) bool {
		return nested(m.host, used.host) || nested(names(m.Guest), names(used.Guest))
	})
}

// maxReadOnly is how many files that were only read get a mount of their own inside a writable one.
const maxReadOnly = 16

func (n *needs) narrow(wide *Mount, m Mount, splitReads bool) []Mount {
	if m.Links = m.Links && n.links; !n.writes {
		m.Access = Read
	}
	if wide.isFile || n.unlistable {
		return []Mount{m}
	}
	include, readOnly := n.patterns(wide), []Mount(nil)
	for _, rest := range slices.Sorted(maps.Keys(n.files)) {
		if e := n.files[rest]; splitReads && n.writes && !n.links && e.read && !e.written && !e.missed && len(readOnly) < maxReadOnly && !n.inChangedFolder(rest) {
			readOnly = append(readOnly, Mount{Host: strings.TrimSuffix(m.Host, "/") + rest, Guest: path.Join(m.Guest, rest)})
		}
	}
	if len(include) <= maxPatterns {
		m.Include = include
	}
	return append([]Mount{m}, readOnly...)
}

func (n *needs) inChangedFolder(rest string) bool {
	for folder := path.Dir(rest); folder != "/"; folder = path.Dir(folder) {
		if e := n.folders[folder]; e != nil && e.written {
			return true
		}
	}
	return false
}

// patterns includes each file that was used, and what was in each folder that was listed.
func (n *needs) patterns(wide *Mount) (include []string) {
	var chosen []pattern
	reached := func(inside []name, isFolder bool) bool {
		return chosen != nil && (&Mount{include: chosen}).includes(inside, isFolder)
	}
	choose := func(p pattern) { chosen, include = append(chosen, p), append(include, p.String()) }
	folders := slices.Sorted(maps.Keys(n.folders))
	for _, rest := range folders {
		if n.folders[rest].listed {
			for _, entry := range wide.entriesOf(names(rest)) {
				choose(entry.under(names(rest), false))
			}
		}
	}
	for _, rest := range slices.Sorted(maps.Keys(n.files)) {
		if len(chosen) <= maxPatterns && !reached(names(rest), false) {
			choose(pattern{}.under(names(rest), false))
		}
	}
	// A folder is there for the guest only if something in it could be included.
	for _, rest := range slices.Backward(folders) {
		switch inside := names(rest); {
		case reached(inside, true):
		case wide.include == nil:
			choose(pattern{exactly(".keep", false)}.under(inside, false))
		default:
			for _, p := range wide.include {
				for _, entry := range p.after(inside) {
					choose(entry.under(inside, false))
				}
			}
		}
	}
	return include
}

// entriesOf returns patterns of one name each, for what a listing of a folder shows.
func (m *Mount) entriesOf(folder []name) (entries []pattern) {
	everything := pattern{{glob: "*"}}
	if m.include == nil {
		return []pattern{everything}
	}
	for _, p := range m.include {
		for _, rest := range p.after(folder) {
			switch last := slices.DeleteFunc(slices.Clone(rest), func(s segment) bool { return s == anyDepth }); {
			case len(last) == 1:
				entries = append(entries, last)
			case len(last) == 0 && len(rest) > 0:
				entries = append(entries, everything)
			}
		}
	}
	return entries
}
