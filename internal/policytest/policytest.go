// Package policytest generates small worlds for property tests: a tree, and policies over it.
package policytest

import (
	"pgregory.net/rapid"

	"github.com/belljar/belljar/policy"
)

// Few names, so that paths, mounts and patterns often meet.
var (
	Folders = []string{"a", "b"}
	Files   = []string{"x.csv", "y.txt", ".env"}
	// Guests are where mounts can be.
	Guests = []string{"/m", "/n", "/m/a", "/m/b/a"}

	hosts    = []string{"", "/a", "/b", "/a/b"}
	includes = []string{"**/*.csv", "*.txt", "*", "a/**", "a/x.csv", "**/b/*", "x.csv", "{a,b}/*.{csv,txt}"}
	denies   = []string{
		"**/.env", "**/*.txt", "**/a/b", "/m/a/**", "/m/b", "/m/*/x.csv", "/m/**/y.*", "/n/a/x.csv", "/n/*", "/m/a/b/.env", "**/*v",
	}
)

// Below lists every path of up to depth folders and perhaps a file. Folders end in a slash.
func Below(folder string, depth int) (paths []string) {
	for _, name := range Files {
		paths = append(paths, folder+"/"+name)
	}
	if depth == 0 {
		return paths
	}
	for _, name := range Folders {
		paths = append(append(paths, folder+"/"+name+"/"), Below(folder+"/"+name, depth-1)...)
	}
	return paths
}

// Mount draws a mount of root, or of one of its folders a, b and a/b.
func Mount(t *rapid.T, root, guest string) policy.Mount {
	m := policy.Mount{Host: root + rapid.SampledFrom(hosts).Draw(t, "host"), Guest: guest, Access: Access(t)}
	if rapid.IntRange(0, 2).Draw(t, "narrowed") == 2 {
		m.Include = rapid.SliceOfNDistinct(rapid.SampledFrom(includes), 1, 2, rapid.ID).Draw(t, "include")
	}
	m.Links = m.Access == policy.Write && rapid.Bool().Draw(t, "links")
	return m
}

// Access draws a kind of access.
func Access(t *rapid.T) policy.Access {
	return rapid.SampledFrom([]policy.Access{policy.Write, policy.Read, policy.Review}).Draw(t, "access")
}

// Deny draws a deny rule.
func Deny(t *rapid.T) string { return rapid.SampledFrom(denies).Draw(t, "deny") }

// Spec draws a policy, which is valid unless it reviews one folder twice.
func Spec(t *rapid.T, root string) (spec policy.Spec) {
	for _, guest := range rapid.SliceOfNDistinct(rapid.SampledFrom(Guests), 1, 3, rapid.ID).Draw(t, "guests") {
		spec.Mounts = append(spec.Mounts, Mount(t, root, guest))
	}
	for range rapid.IntRange(0, 3).Draw(t, "rules") {
		spec.Deny = append(spec.Deny, Deny(t))
	}
	return spec
}

// New builds a drawn policy, or discards the draw.
func New(t *rapid.T, spec policy.Spec) *policy.Policy {
	p, err := policy.New(spec)
	if err != nil {
		t.Skip(err)
	}
	return p
}
