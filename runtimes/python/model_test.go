package python_test

import (
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
	"pgregory.net/rapid"

	"github.com/belljar/belljar/engine"
	"github.com/belljar/belljar/internal/policytest"
	"github.com/belljar/belljar/internal/seeded"
	"github.com/belljar/belljar/internal/testbackend"
	"github.com/belljar/belljar/internal/treetest"
	"github.com/belljar/belljar/policy"
)

// model is the documented rules, written as plainly as can be and sharing no code with the product.
type model struct{ policy.Spec }

func inside(name, folder string) bool { return strings.HasPrefix(name+"/", folder+"/") }

func (m model) mountOf(guest string) (holder policy.Mount, host string) {
	for _, mount := range m.Mounts {
		if inside(guest, mount.Guest) && len(mount.Guest) > len(holder.Guest) {
			holder, host = mount, mount.Host+guest[len(mount.Guest):]
		}
	}
	return holder, host
}

// denied tries every rule on every guest name of a host path, and on the folders above each.
func (m model) denied(host string) bool {
	for _, mount := range m.Mounts {
		if !inside(host, mount.Host) {
			continue
		}
		for name := mount.Guest + host[len(mount.Host):]; name != "/"; name = path.Dir(name) {
			if slices.ContainsFunc(m.Deny, func(rule string) bool { return doublestar.MatchUnvalidated(rule, name) }) {
				return true
			}
		}
	}
	return false
}

// allows is for a file, with no links on the way.
func (m model) allows(want policy.Access, guest string) bool {
	mount, host := m.mountOf(guest)
	included := mount.Include == nil || slices.ContainsFunc(mount.Include, func(pattern string) bool {
		return doublestar.MatchUnvalidated(mount.Guest+"/"+pattern, guest)
	})
	if host == "" || m.denied(host) || !included {
		return false
	}
	return want == policy.Read || mount.Access != policy.Read && !slices.ContainsFunc(m.Mounts, func(other policy.Mount) bool {
		return other.Access != policy.Write && other.Host != mount.Host && inside(other.Host, mount.Host) && inside(host, other.Host)
	})
}

// reaches reports whether any guest path allows an access to a host file, other than for review.
func (m model) reaches(want policy.Access, host string) bool {
	return slices.ContainsFunc(m.Mounts, func(mount policy.Mount) bool {
		guest := mount.Guest + strings.TrimPrefix(host, mount.Host)
		_, leadsTo := m.mountOf(guest)
		return leadsTo == host && m.allows(want, guest) && (want == policy.Read || mount.Access == policy.Write)
	})
}

// drawTree has the folders that mounts need, some files that each hold their own path, and some links.
func drawTree(t *rapid.T) map[string]string {
	tree := map[string]string{"root/a/b/": "", "root/b/": "", "outside/x.csv": "<outside/x.csv>"}
	for _, name := range policytest.Below("root", 3) {
		if !strings.HasSuffix(name, "/") && rapid.IntRange(0, 3).Draw(t, name) < 3 {
			tree[name] = "<" + name + ">"
		}
	}
	for _, folder := range []string{"root", "root/a", "root/b"} {
		tree[folder+"/link"] = "-> " + rapid.SampledFrom([]string{".env", "y.txt", "a", "b/x.csv", "..", "../outside", "../b/.env"}).Draw(t, "link")
	}
	return tree
}

var guestPaths = slices.Concat(policytest.Below("/m", 2), policytest.Below("/n", 1), policytest.Below("/m/b/a", 0))

func drawPath(t *rapid.T) string {
	name := strings.TrimSuffix(rapid.SampledFrom(guestPaths).Draw(t, "path"), "/")
	switch folder, base := path.Split(name); rapid.IntRange(0, 9).Draw(t, "detour") {
	case 8:
		return folder + "link/" + base
	case 9:
		return folder + "link"
	}
	return name
}

var modelOperations = []string{
	"print(open(p).read())", "open(p, 'a').write('+')", "print([(e.name, e.is_file() and open(e).read()) for e in os.scandir(p)])",
	"os.remove(p)", "os.rename(p, q); print(open(q).read())", "os.link(p, q); print(open(q).read())",
	"os.symlink(os.path.relpath(q, os.path.dirname(p)), p); print(open(p).read())", "shutil.rmtree(p)", "os.truncate(p, 0)", "os.mkdir(p)",
}

func TestTheSandboxExplainAndAModelAgree(t *testing.T) {
	sandbox, err := engine.New(engine.Options{Backend: testbackend.Name})
	if err != nil {
		t.Fatal(err)
	}
	compared := map[bool]int{}
	seeded.Check(t, 100, func(r *rapid.T) {
		top := treetest.Make(t, drawTree(r))
		m := model{policytest.Spec(r, top+"/root")}
		pol := policytest.New(r, m.Spec)
		for range 15 {
			before := treetest.Read(t, top)
			op, p, q := rapid.IntRange(-6, len(modelOperations)-1).Draw(r, "op"), drawPath(r), drawPath(r)
			if op < 0 {
				op &= 1 // plain reads and writes are the ones that can be compared
			}
			want := []policy.Access{policy.Read, policy.Write}[min(op, 1)]
			explained, resolved, err := sandbox.Explain(pol, want, p)
			if err != nil {
				r.Fatal(err)
			}
			_, host := m.mountOf(resolved)
			info, _ := os.Lstat(host)
			errno, result := try(t, pol, fmt.Sprintf("import shutil; q = %q; %s", q, modelOperations[op]), p)
			step := fmt.Sprintf("%s with %s and %s gave %q, %s%+v", modelOperations[op], p, q, errno, result.Stdout, result.Denials)

			if isFile := strings.Contains(path.Base(resolved), ".") && (info == nil || info.Mode().IsRegular()); op <= 1 && isFile {
				refused := len(result.Denials) > 0
				// The sandbox may stop at a missing folder, where explain goes on.
				if stopped := info == nil && errno != ""; explained.Allowed == refused && !stopped || errno == "" && !explained.Allowed {
					r.Fatalf("explain says %+v, but %s", explained, step)
				}
				if linked := strings.Contains(explained.Reason, "link"); explained.Allowed != m.allows(want, resolved) && !linked && (explained.Rule != "" || resolved == p) {
					r.Fatalf("explain says %+v of %s, and the model does not; %s", explained, resolved, step)
				}
				compared[explained.Allowed]++
			}
			m.checkNothingElse(r, top, before, treetest.Read(t, top), string(result.Stdout), step)
		}
	})
	if compared[true] < 50 || compared[false] < 50 {
		t.Errorf("too few comparisons: %v", compared)
	}
}

// checkNothingElse holds a step to the grants: contents shown and files changed, by whatever route.
func (m model) checkNothingElse(t *rapid.T, top string, before, after map[string]string, shown, step string) {
	readable, writable := map[string]bool{}, map[string]bool{} // by contents, which hard links share
	for name, contents := range before {
		mark := strings.TrimRight(contents, "+")
		readable[mark] = readable[mark] || m.reaches(policy.Read, top+"/"+name)
		writable[mark] = writable[mark] || m.reaches(policy.Write, top+"/"+name)
	}
	for mark, allowed := range readable {
		if strings.HasPrefix(mark, "<") && strings.Contains(shown, mark) && !allowed {
			t.Fatalf("%s was read: %s", mark, step)
		}
	}
	for _, name := range treetest.Changed(before, after) {
		host := top + "/" + strings.TrimSuffix(name, "/")
		allowed := m.reaches(policy.Write, host)
		if old, existed := before[name]; strings.HasSuffix(name, "/") {
			allowed = !m.denied(host) && slices.ContainsFunc(m.Mounts, func(mount policy.Mount) bool { return mount.Access == policy.Write && inside(host, mount.Host) })
		} else if _, exists := after[name]; existed && exists && !allowed {
			allowed = writable[strings.TrimRight(old, "+")] && !m.denied(host)
		}
		if !allowed {
			t.Fatalf("%s was changed: %s", name, step)
		}
	}
}
