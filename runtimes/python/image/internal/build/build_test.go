package build

import (
	"errors"
	"maps"
	"os"
	"regexp"
	"slices"
	"testing"

	"github.com/belljar/belljar/internal/treetest"
	"github.com/belljar/belljar/runtimes/python/image/internal/fetch"
)

func TestEverythingIsPinnedAndCredited(t *testing.T) {
	r, err := loadRecipe(Base)
	all, failure := loadRecipe(Science)
	if err = errors.Join(err, failure); err != nil {
		t.Fatal(err)
	}
	for _, s := range r.Sources {
		if s.Origins[len(s.Origins)-1].URL == "" {
			t.Errorf("the base image cannot get %s without a package client", s.Name)
		}
	}
	isHash := regexp.MustCompile(`^[0-9a-f]{64}$`).MatchString
	for _, s := range all.Sources {
		if s.Version == "" || s.Notice == "" && len(s.Licences) == 0 {
			t.Errorf("%s lacks a version or a licence", s.Name)
		}
		for _, o := range s.Origins {
			if !isHash(o.SHA256) && !isHash(o.Contents) {
				t.Errorf("%s: %+v has no hash", s.Name, o)
			}
		}
	}
	for _, platform := range []string{"linux/amd64", "linux/arm64", "darwin/amd64", "darwin/arm64"} {
		if !slices.ContainsFunc(r.Tools[0].Origins, func(o fetch.Origin) bool { return o.Platform == platform && isHash(o.SHA256) }) {
			t.Errorf("no compiler for %s", platform)
		}
	}
}

func TestStepsAreReusedOnlyIfWhole(t *testing.T) {
	root, fills := t.TempDir(), 0
	build := func(key string, failure error) (string, error) {
		s := steps{root: root, runs: map[string]func() error{}}
		s.sweep()
		return s.do("step", key, func(dir string) error {
			fills++
			return errors.Join(writeTree(dir, map[string][]byte{"out": []byte("made")}), failure)
		})
	}
	if _, err := build("a", errors.New("interrupted")); err == nil || len(treetest.Read(t, root)) > 0 {
		t.Fatalf("a failed step left %q", treetest.Read(t, root))
	}
	dir, _ := build("a", nil)
	for _, c := range []struct {
		what, key string
		harm      func() error
		fills     int
	}{
		{"unchanged", "a", func() error { return nil }, 0},
		{"damaged", "a", func() error { return os.WriteFile(dir+"/out", []byte("mad3"), 0o600) }, 1},
		{"killed before the end", "a", func() error { return os.Remove(dir + sumSuffix) }, 1},
		{"other inputs", "b", func() error { return nil }, 1},
	} {
		fills = 0
		harmed := c.harm()
		made, err := build(c.key, nil)
		if harmed != nil || err != nil || fills != c.fills || treetest.Read(t, made)["out"] != "made" {
			t.Errorf("%s: filled %d times; %v, %v", c.what, fills, harmed, err)
		}
	}
}

func TestAPatchAppliesExactlyOnce(t *testing.T) {
	for text, ok := range map[string]bool{"a b": true, "b": false, "a a": false} {
		if _, err := (patch{Find: "a", Put: "c"}).apply([]byte(text)); (err == nil) != ok {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestAPatternHasToChangeSomething(t *testing.T) {
	dir := treetest.Make(t, map[string]string{"a.c": "x1\nx2", "b.c": "y", "a.h": "x3"})
	p := patch{File: "*.c", Every: `^x(\d)`, Put: "z${1}"}
	if err := p.applyIn(dir); err != nil || !maps.Equal(treetest.Read(t, dir), map[string]string{"a.c": "z1\nz2", "b.c": "y", "a.h": "x3"}) {
		t.Errorf("%q, %v", treetest.Read(t, dir), err)
	}
	if p.applyIn(dir) == nil {
		t.Error("a patch that no longer applies was passed over")
	}
}
