package policy

import (
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/belljar/belljar/internal/treetest"
)

func TestWhatIsPrintedLoadsAsItWas(t *testing.T) {
	root := folders(t)
	t.Chdir(root)
	spec := Spec{
		Mounts: []Mount{
			{Host: "my données", Guest: "/a: b #c", Access: Review, Include: []string{"*.{a,b}", `\[x\]`}},
			{Host: "./out", Guest: "/out", Access: Write, Links: true},
		},
		Deny: []string{"**/.env"}, Env: map[string]string{"null": "~", "N": "1e3", "Q": "\"\\\n\t'\u202e😀"}, Tools: []string{"007"},
		Limits: Limits{Timeout: 1500e6, Disk: None, Memory: 1e9, Output: 12345}, Tests: []Test{{true, Write, "/out/x y"}},
	}
	built := mustNew(t, spec)
	for _, text := range [][]byte{spec.YAML(), spec.JSON()} {
		loaded, err := loadText(t, root, string(text))
		if err != nil || loaded.Digest() != built.Digest() || meaning(loaded) != meaning(built) || !slices.Equal(loaded.spec.Tests, spec.Tests) {
			t.Errorf("%v, from:\n%s", err, text)
		}
	}
}

func TestDigest(t *testing.T) {
	const text = "version: 1\nfilesystem:\n  mounts: [{host: ./data, guest: /a}, {host: out, guest: /b, access: write}]\n  deny: ['**/x', /a/y]\n"
	const recorded = "sha256:c0c296daedfbae9d5abfd25bd70756c1e977128d78d5614a23a92c9470caeca5" // audit logs and locks hold digests, so this may never change
	for edit, same := range map[[2]string]bool{
		{"", ""}: true, {"./data", "data/"}: true, {"write", "RW"}: true, {"'**/x', /a/y", "/a/y/**, x"}: true,
		{"version: 1", "version: 1\nlimits: {timeout: 30}\ntests: [{allow: read /a}]"}: true,
		{"write", "review"}: false, {"/a/y", "/a/z"}: false, {"./data", "out"}: false,
		{"version: 1", "version: 1\nlimits: {timeout: 31}"}: false, {"version: 1", "version: 1\nenv: {A: ''}"}: false,
	} {
		p, err := loadText(t, folders(t), strings.Replace(text, edit[0], edit[1], 1))
		if err != nil || (p.Digest() == recorded) != same {
			t.Errorf("%q: %s, %v", edit, p.Digest(), err)
		}
	}
}

func TestTheSchemaHasTheKeysThatLoadDoes(t *testing.T) {
	type object struct {
		Properties  map[string]object
		Definitions map[string]object
	}
	var schema object
	if err := json.Unmarshal(Schema(), &schema); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		object
		keys []string
	}{
		{schema, topKeys}, {schema.Properties["filesystem"], filesystemKeys}, {schema.Properties["limits"], limitKeys()},
		{schema.Definitions["mount"], mountKeys}, {schema.Definitions["test"], testKeys},
	} {
		if got := slices.Sorted(maps.Keys(c.Properties)); !slices.Equal(got, slices.Sorted(slices.Values(c.keys))) {
			t.Errorf("the schema has %v, and Load %v", got, c.keys)
		}
	}
}

func TestPresetsLoadWithoutWarnings(t *testing.T) {
	root := treetest.Make(t, map[string]string{"data/.env": "", ".git/config": "", "tls.key": ""})
	for _, name := range presetNames {
		text, _, _ := Preset(name)
		if p, err := loadText(t, root, string(text)); err != nil || len(p.Warnings(true)) > 0 {
			t.Errorf("%s: %v, %v", name, err, p.Warnings(true))
		}
	}
}

func TestWarnings(t *testing.T) {
	root := treetest.Make(t, map[string]string{
		"home/me/notes": "", "repo/.git/config": "", "keys/a/id_rsa": "", "keys/.ssh/x": "", "keys/.env.example": "", "keys/b.csv": "",
		"links/sub/token": "-> ../plain", "links/plain": "",
	})
	t.Setenv("HOME", root+"/home/me")
	t.Chdir(root)
	for want, specs := range map[string][]Spec{
		"root":          {{Mounts: []Mount{{Host: "/"}}}},
		"home":          {{Mounts: []Mount{{Host: "~"}}}, {Mounts: []Mount{{Host: "home"}}}},
		"git":           {{Mounts: []Mount{{Host: "repo", Access: Write}}}, {Mounts: []Mount{{Host: "repo/.git", Access: Write}}}},
		"secret secret": {{Mounts: []Mount{{Host: "keys"}}}},
		"secret":        {{Mounts: []Mount{{Host: "keys/a/id_rsa"}}}},
		"dead-rule":     {{Mounts: []Mount{{Host: "repo"}}, Deny: []string{"/n/**"}}, {Deny: []string{"**/.env"}}},
		"denied-link":   {{Mounts: []Mount{{Host: "links"}}, Deny: []string{"token"}}},
		"": {
			{Mounts: []Mount{{Host: "repo"}}, Deny: []string{"/m/not/yet"}}, {Mounts: []Mount{{Host: "repo", Access: Review}}},
			{Mounts: []Mount{{Host: "repo", Access: Write}}, Deny: []string{".git"}},
			{Mounts: []Mount{{Host: "keys", Include: []string{"**/*.csv"}}}}, {Mounts: []Mount{{Host: "home/me/notes"}}},
		},
	} {
		for _, spec := range specs {
			for i := range spec.Mounts {
				spec.Mounts[i].Guest = "/m"
			}
			var kinds []string
			for _, w := range mustNew(t, spec).Warnings(true) {
				kinds = append(kinds, w.Kind)
			}
			if got := strings.Join(kinds, " "); got != want {
				t.Errorf("got %q, want %q, for:\n%s", got, want, spec.YAML())
			}
		}
	}
}

func TestDiffFilesFindsTheRightFolder(t *testing.T) {
	const text = "version: 1\nfilesystem: {mounts: [{host: ./data, guest: /d}]}"
	root := treetest.Make(t, map[string]string{"new/p.yaml": text, "new/data/": "", "copy/p.yaml": text, "other/p.yaml": text, "other/data/": "",
		"bare/p.yaml": text, "bare/sub.yaml": strings.Replace(text, "./data, guest: /d", "./data/sub, guest: /d/sub", 1)})
	for _, c := range []struct {
		older, newer     string
		sameFolder, more bool
	}{
		{"copy/p.yaml", "new/p.yaml", false, false}, {"other/p.yaml", "new/p.yaml", false, true}, {"other/p.yaml", "new/p.yaml", true, false},
		{"bare/p.yaml", "bare/p.yaml", false, false}, {"bare/p.yaml", "bare/sub.yaml", false, true},
	} {
		if found, err := DiffFiles(root+"/"+c.older, root+"/"+c.newer, c.sameFolder); err != nil || len(found) > 0 != c.more {
			t.Errorf("%+v: %v, %v", c, found, err)
		}
	}
	if _, err := os.Stat(root + "/bare/data"); err == nil {
		t.Error("a folder was made")
	}
}
