package policy

import (
	"strings"
	"testing"

	"github.com/belljar/belljar/internal/treetest"
)

func TestDenyPatterns(t *testing.T) {
	root := t.TempDir()
	for pattern, c := range map[string]struct{ denied, allowed string }{
		"**/.env":          {"/d/.env /d/a/b/.env /d/.env/x /d/.ENV /d/.e\u200cnv", "/d/env /d/.env2 /d/a.env"},
		"*.key":            {"/d/a.key /d/x/.key /d/A.KEY /d/a.\u212aey", "/d/key /d/a.keys"},
		"private/":         {"/d/private /d/x/private/y", "/d/privateer"},
		"/d/private/**":    {"/d/private /d/private/ /d/private/a/b", "/d /d/x/private"},
		"/d/*/secret":      {"/d/a/secret /d/a/secret/x", "/d/secret /d/a/b/secret"},
		"/d/**/tmp/*.log":  {"/d/tmp/a.log /d/x/y/tmp/a.log", "/d/tmp/x/a.log"},
		"/d/{a,b/{c, e}}":  {"/d/a /d/b/c /d/b/e/x", "/d/b /d/c"},
		"/d/caf\u00e9":     {"/d/cafe\u0301 /d/CAF\u00c9", "/d/cafe"},
		"/d/[draft]":       {"/d/[draft] /d/r", "/d/draft"},
		`/d/a\*`:           {"/d/a*", "/d/ab"},
		"/d/[!a-z]?":       {"/d/1x /d/Ax", "/d/ax /d/1"},
		"/**":              {"/d /d/x", ""},
		"/elsewhere/**/xx": {"", "/d/xx"},
	} {
		p := mustNew(t, Spec{Mounts: []Mount{{Host: root, Guest: "/d", Access: Write}}, Deny: []string{pattern}})
		for paths, want := range map[string]bool{c.denied: false, c.allowed: true} {
			for path := range strings.FieldsSeq(paths) {
				if p.Decide(Read, path).Allowed != want || p.Decide(Write, path).Allowed != want {
					t.Errorf("%s, %+q: allowed should be %v", pattern, path, want)
				}
			}
		}
	}
}

func TestADenyRuleHoldsUnderEveryName(t *testing.T) {
	root := treetest.Make(t, map[string]string{
		"p/private/deep/x": "", "p/real/x": "", "p/linked": "-> real", "p/.env": "-> conf/prod", "p/conf/prod": "", "p/conf/dev": "",
	})
	for path, want := range map[string]bool{
		"/twin/private/x": false, "/outer/p/private/x": false, "/inner/x": false, "/file": false,
		"/p/real/x": false, "/twin/conf/prod": false,
		"/twin/conf/dev": true, "/outer/private": true,
	} {
		p := mustNew(t, Spec{Deny: []string{"/p/private", "/p/linked/**", "**/.env"}, Mounts: []Mount{
			{Host: root + "/p", Guest: "/p"}, {Host: root + "/p/../p", Guest: "/twin"}, {Host: root, Guest: "/outer"},
			{Host: root + "/p/private/deep", Guest: "/inner"}, {Host: root + "/p/private/deep/x", Guest: "/file"},
		}})
		if d := p.Decide(Read, path); d.Allowed != want {
			t.Errorf("%s: %+v", path, d)
		}
	}
}

func TestInclude(t *testing.T) {
	root := treetest.Make(t, map[string]string{"docs/a": "", "a.d/a": ""})
	for pattern, c := range map[string]struct{ allowed, denied string }{
		"**/*.csv":  {"/d /d/a.csv /d/x/y.csv /d/x/", "/d/a.txt /d/x /d/a.CSV /d/a.csv/b.txt"},
		"./*.csv":   {"/d/a.csv", "/d/x/a.csv /d/x/"},
		"/d/x/*":    {"/d/x/ /d/x/a /d/x/a/", "/d/y/ /d/x/a/b"},
		"docs":      {"/d/docs/ /d/docs/a/b", "/d/x/docs"},
		"later/":    {"/d/later/a", "/d/a"},
		"{a.d,new}": {"/d/a.d /d/new /d/new/a", "/d/a.d/a"},
	} {
		p := mustNew(t, Spec{Mounts: []Mount{{Host: root, Guest: "/d", Include: []string{pattern}}}})
		for paths, want := range map[string]bool{c.denied: false, c.allowed: true} {
			for path := range strings.FieldsSeq(paths) {
				if p.Decide(Read, path).Allowed != want {
					t.Errorf("%s, %s: allowed should be %v", pattern, path, want)
				}
			}
		}
	}
}

func TestATypoNeverDropsARule(t *testing.T) {
	const start = "version: 1\nfilesystem:\n  mounts: [{host: data, guest: /d}]\n"
	for text, want := range map[string]string{
		"  deni: [a]":                                     `did you mean "deny"?`,
		"deny: [a]":                                       `4:1: unknown key "deny"`,
		"  deny: a":                                       "expected a list",
		"  deny: [**/.env]":                               "needs quotes",
		"  deny:\n    - *.key":                            "needs quotes",
		"  deny:\n    - !secret":                          "needs quotes",
		"  deny:\n    -":                                  "found nothing",
		"  deny:\n    - /d/a\n      - /d/b":               "run together",
		"  deny: [/d/a /d/b]":                             "run together",
		"  deny: ['/d/a, /d/b']":                          "run together",
		"  deny: ['/d/a' '/d/b']":                         "4:",
		"  deny: [\u201c/d/a\u201d]":                      "straight quotes",
		"  deny: ['!/d/a']":                               "cannot be negated",
		"  deny: ['./data/a']":                            "that the guest sees",
		"  deny: ['~/.ssh']":                              "that the guest sees",
		`  deny: ['/d\private']`:                          "separate folders with /",
		"  deny: ['/d/**.env']":                           "stands alone",
		"  deny: ['/d/[a']":                               "close the bracket",
		"  deny: ['/d/{a,b']":                             "write choices as",
		"  deny: ['/d/${HOME}']":                          "write choices as",
		"  deny: [' /d/a']":                               "run together",
		"  deny: ['']":                                    "bad pattern",
		"  deny: ['" + strings.Repeat("{a,b}", 30) + "']": "too many choices",
		"tests: [{allow: write /d/a}]":                    "4:17: the test `allow: write /d/a` fails; /d is mounted read-only",
		"tests: [{deny: read /d/a}]":                      "(policy.yaml:3)",
		"tests: [{deny: read d/a}]":                       "cannot test",
		"tests: [{deny: raed /d/a}]":                      "cannot test",
		"tests: [{deny: read /d/a, allow: x}]":            "one key",
		"tools: ['*']":                                    "cannot be a tool's name",
	} {
		if _, err := loadText(t, folders(t), start+text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
	for _, include := range []string{"[]", "", "['/other/*']", "['../*']", "'*.csv'"} {
		if _, err := loadText(t, folders(t), "version: 1\nfilesystem:\n  mounts:\n  - host: data\n    guest: /d\n    include: "+include); err == nil {
			t.Errorf("include: %s was accepted", include)
		}
	}
}

func FuzzPattern(f *testing.F) {
	f.Add("/a/**/{b,c*}/[d-f]?", "/a/x/cc/e1")
	f.Add(`**/\!a\ `, "/!a ")
	f.Fuzz(func(t *testing.T, text, path string) {
		choices, _ := expandBraces(text)
		for _, choice := range choices {
			p, err := parsePattern(choice, false)
			if err != nil || len(p) == 0 {
				continue
			}
			again, err := parsePattern("/"+p.String(), false)
			if err == nil && again.matches(names(path)) != p.matches(names(path)) || !p.covers(p) {
				t.Errorf("%q means something else when written as %q", choice, p)
			}
		}
		if literal := (pattern{}).under(names(path), false); len(literal) > 0 && len(names(path)) < 50 {
			if p, err := parsePattern("/"+literal.String(), false); err == nil && !p.matches(names(path)) {
				t.Errorf("%q does not match itself once escaped", path)
			}
		}
	})
}
