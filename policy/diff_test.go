package policy_test

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/belljar/belljar/internal/policytest"
	"github.com/belljar/belljar/internal/seeded"
	"github.com/belljar/belljar/internal/treetest"
	"github.com/belljar/belljar/policy"
)

var everyPath = slices.Concat([]string{"/m/", "/n/"}, policytest.Below("/m", 4), policytest.Below("/n", 3))

// grants spells out all that a policy allows, a line for each host file at each guest path.
func grants(p *policy.Policy) map[string]bool {
	lines := map[string]bool{}
	for _, guest := range everyPath {
		var holder policy.Mount
		for _, m := range p.Mounts() {
			if strings.HasPrefix(guest, m.Guest+"/") && len(m.Guest) > len(holder.Guest) {
				holder = m
			}
		}
		file := guest + " " + path.Join(holder.Host, guest[len(holder.Guest):])
		writes := p.Decide(policy.Write, guest).Allowed
		for verb, allowed := range map[string]bool{
			"read": p.Decide(policy.Read, guest).Allowed, "propose": writes,
			"write": writes && holder.Access == policy.Write, "link": writes && holder.Links,
		} {
			if allowed {
				lines[verb+" "+file] = true
			}
		}
	}
	return lines
}

func edit(t *rapid.T, root string, spec policy.Spec) policy.Spec {
	for range rapid.IntRange(1, 2).Draw(t, "edits") {
		i := rapid.IntRange(0, len(spec.Mounts)-1).Draw(t, "mount")
		other := policytest.Mount(t, root, rapid.SampledFrom(policytest.Guests).Draw(t, "guest"))
		switch m := &spec.Mounts[i]; rapid.IntRange(0, 7).Draw(t, "edit") {
		case 0:
			m.Access, m.Links = other.Access, other.Links
		case 1:
			m.Include = other.Include
		case 2:
			m.Host, m.Guest = m.Host+"/a", m.Guest+"/a"
		case 3:
			spec.Mounts = append(spec.Mounts, other)
		case 4:
			if len(spec.Mounts) > 1 {
				spec.Mounts = slices.Delete(spec.Mounts, i, i+1)
			}
		case 5:
			spec.Deny = append(spec.Deny, policytest.Deny(t))
		case 6:
			spec.Deny = spec.Deny[min(1, len(spec.Deny)):]
		case 7:
			spec.Deny = append(spec.Deny[min(1, len(spec.Deny)):], policytest.Deny(t))
		}
	}
	return spec
}

func hostFolders(t *testing.T) string {
	return treetest.Make(t, map[string]string{"a/a/a/": "", "a/b/a/a/": "", "b/a/a/": ""})
}

func TestDiffNeverMissesAWidening(t *testing.T) {
	root := hostFolders(t)
	var wider, clean int
	seeded.Check(t, 1000, func(t *rapid.T) {
		older := policytest.New(t, policytest.Spec(t, root))
		newer := policytest.New(t, edit(t, root, older.Spec()))
		if found := policy.Diff(older, older); len(found) > 0 {
			t.Fatalf("a policy grants more than itself: %v", found)
		}
		if len(policy.Diff(older, newer)) > 0 {
			wider++
			return
		}
		clean++
		before := grants(older)
		for line := range grants(newer) {
			if !before[line] {
				t.Fatalf("missed: %s\n%s\n%s", line, older.Spec().YAML(), newer.Spec().YAML())
			}
		}
	})
	if wider < 100 || clean < 100 {
		t.Errorf("the draws were one-sided: %d wider, %d not", wider, clean)
	}
}

func TestDiff(t *testing.T) {
	root := treetest.Make(t, map[string]string{"data/sub/": "", "data/out": "-> ../other", "other/": ""})
	base := func() policy.Spec {
		return policy.Spec{
			Mounts: []policy.Mount{{Host: root + "/data", Guest: "/d", Access: policy.Review, Include: []string{"**/*.csv", "sub/**"}}},
			Deny:   []string{"**/*.key", "/d/private/**"}, Env: map[string]string{"A": "1"}, Tools: []string{"t"},
		}
	}
	for name, c := range map[string]struct {
		edit func(*policy.Spec, *policy.Mount)
		want string
	}{
		"read only":       {func(_ *policy.Spec, m *policy.Mount) { m.Access = policy.Read }, ""},
		"fewer files":     {func(_ *policy.Spec, m *policy.Mount) { m.Include = []string{"x/a*.csv", "b.csv"} }, ""},
		"a subfolder":     {func(_ *policy.Spec, m *policy.Mount) { *m = policy.Mount{Host: m.Host + "/sub", Guest: "/d/sub"} }, ""},
		"wider deny":      {func(s *policy.Spec, _ *policy.Mount) { s.Deny = []string{"*key", "private"} }, ""},
		"nothing":         {func(s *policy.Spec, _ *policy.Mount) { *s = policy.Spec{Limits: policy.Limits{Disk: policy.None}} }, ""},
		"unreviewed":      {func(_ *policy.Spec, m *policy.Mount) { m.Access, m.Links = policy.Write, true }, "access links"},
		"more files":      {func(_ *policy.Spec, m *policy.Mount) { m.Include = nil }, "include"},
		"another folder":  {func(_ *policy.Spec, m *policy.Mount) { m.Host = root + "/other" }, "mount"},
		"a link inside":   {func(_ *policy.Spec, m *policy.Mount) { *m = policy.Mount{Host: m.Host + "/out", Guest: "/d/out"} }, "mount"},
		"a narrower deny": {func(s *policy.Spec, _ *policy.Mount) { s.Deny[0] = "/d/*.key" }, "deny"},
		"the rest": {func(s *policy.Spec, _ *policy.Mount) {
			s.Env["A"], s.Tools, s.Limits.Timeout = "2", []string{"u"}, time.Minute
		}, "env tool limit"},
	} {
		spec := base()
		c.edit(&spec, &spec.Mounts[0])
		older, errOld := policy.New(base())
		newer, errNew := policy.New(spec)
		var kinds []string
		for _, w := range policy.Diff(older, newer) {
			kinds = append(kinds, w.Kind)
		}
		if got := strings.Join(kinds, " "); got != c.want || errOld != nil || errNew != nil {
			t.Errorf("%s: got %q, want %q (%v, %v)", name, got, c.want, errOld, errNew)
		}
	}
}

func TestALearntPolicyAllowsTheRunAndNoMoreThanTheWideOne(t *testing.T) {
	root := treetest.Make(t, func() map[string]string {
		tree := map[string]string{}
		for _, name := range policytest.Below("", 6) {
			tree[name[1:]] = ""
		}
		return tree
	}())
	seeded.Check(t, 300, func(t *rapid.T) {
		wide := policytest.New(t, policytest.Spec(t, root))
		learner, needed := policy.NewLearner(wide), map[string]policy.Access{}
		for _, guest := range rapid.SliceOfN(rapid.SampledFrom(everyPath), 5, 20).Draw(t, "paths") {
			use, want := policy.Use{Op: "read", Path: path.Clean(guest), Folder: strings.HasSuffix(guest, "/")}, policy.Read
			if use.Folder {
				use.Op = rapid.SampledFrom([]string{"list", "stat"}).Draw(t, "op")
			} else if rapid.Bool().Draw(t, "writes") {
				use.Op, want = "write", policy.Write
			}
			if wide.Decide(want, guest).Allowed {
				learner.Add(use)
				needed[guest] = max(needed[guest], want)
			}
		}
		spec := learner.Spec(time.Second, 1<<20)
		learnt, err := policy.New(spec)
		if err != nil {
			t.Fatalf("%v\n%s", err, spec.YAML())
		}
		shown := fmt.Sprintf("\n%s\n%s", wide.Spec().YAML(), spec.YAML())
		for guest, want := range needed {
			if !learnt.Decide(want, guest).Allowed {
				t.Fatalf("%s %s was needed%s", want, guest, shown)
			}
		}
		before := grants(wide)
		for line := range grants(learnt) {
			if !before[line] {
				t.Fatalf("%s is new%s", line, shown)
			}
		}
	})
}
