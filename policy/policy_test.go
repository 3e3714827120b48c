package policy

import (
	"strings"
	"testing"
	"time"
)

func mustNew(t testing.TB, spec Spec) *Policy {
	t.Helper()
	p, err := New(spec)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestZeroIsSafe(t *testing.T) {
	for _, p := range []*Policy{nil, {}, mustNew(t, Spec{})} {
		if len(p.Mounts())+len(p.Env()) > 0 || p.Decide(Read, "/").Allowed || p.Limits().Timeout != 30*time.Second {
			t.Errorf("%#v grants %s", p, meaning(p))
		}
	}
}

func TestAPolicyNeverChanges(t *testing.T) {
	spec := Spec{Mounts: []Mount{{Host: t.TempDir(), Guest: "/a"}}, Env: map[string]string{"A": "1"}}
	p := mustNew(t, spec)
	before := meaning(p)
	spec.Mounts[0].Access, spec.Env["A"] = Write, "2"
	p.Mounts()[0].Access, p.Env()["A"] = Write, "3"
	if _, err := p.Tighten(Limits{Disk: None}); err != nil || meaning(p) != before {
		t.Errorf("%v: it is now %s", err, meaning(p))
	}
}

func TestTighten(t *testing.T) {
	p := mustNew(t, Spec{Limits: Limits{Timeout: time.Second, Disk: None}})
	if tight, err := p.Tighten(Limits{Timeout: time.Millisecond}); err != nil || tight.Limits().Timeout != time.Millisecond || tight.Limits().Disk != None {
		t.Errorf("got %v, %v", tight.Limits(), err)
	}
	for _, wider := range []Limits{{Timeout: 2 * time.Second}, {Disk: 1}, {Memory: 1 << 30}, {Timeout: None}} {
		if _, err := p.Tighten(wider); err == nil {
			t.Errorf("%+v was accepted", wider)
		}
	}
}

func TestDecide(t *testing.T) {
	root := folders(t)
	p, err := loadText(t, root, `version: 1
filesystem:
  mounts:
    - {host: ., guest: /project, access: write}
    - {host: data, guest: /data}
    - {host: out, guest: /data/out, access: write}
`)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		want    Access
		path    string
		allowed bool
		rule    string
	}{
		{Write, "/project/new", true, "policy.yaml:4"},
		{Read, "/data", true, "policy.yaml:5"},
		{Write, "/data/x", false, "policy.yaml:5"},
		{Write, "/data/out/x", true, "policy.yaml:6"},
		{Write, "/data/outer", false, "policy.yaml:5"},
		{Write, "/project/data/x", false, "policy.yaml:5"},
		{Write, "/project/DATA", false, "policy.yaml:5"},
		{Write, "/project/database", true, "policy.yaml:4"},
		{Read, "/database", false, ""},
		{Read, "/data/../etc", false, ""},
		{Read, "data", false, ""},
	} {
		if d := p.Decide(c.want, c.path); d.Allowed != c.allowed || d.Rule != c.rule || d.Reason == "" || strings.Contains(d.Reason, root) {
			t.Errorf("%v %s: %+v", c.want, c.path, d)
		}
	}
}
