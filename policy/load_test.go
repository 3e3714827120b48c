package policy

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/belljar/belljar/internal/treetest"
	"github.com/belljar/belljar/internal/yamlfile"
)

func folders(t testing.TB) string {
	return treetest.Make(t, map[string]string{"data/": "", "out/": "", "my données/": "", "one.csv": ""})
}

func loadText(t testing.TB, root, text string) (*Policy, error) {
	t.Helper()
	if err := os.WriteFile(root+"/policy.yaml", []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load(root + "/policy.yaml")
}

// meaning is what a policy grants, without how it was written.
func meaning(p *Policy) string {
	text := fmt.Sprint(p.Env(), p.Limits())
	for _, m := range p.Mounts() {
		text += fmt.Sprint(" ", m.resolved, m.Guest, m.Access, m.Links)
	}
	return text
}

func inUTF16(text string, order binary.AppendByteOrder) (out string) {
	for _, unit := range utf16.Encode([]rune(text)) {
		out += string(order.AppendUint16(nil, unit))
	}
	return out
}

const clean = `version: 1
filesystem:
  mounts:
    - {host: ./data, guest: /data, access: read}
    - {host: ./my données, guest: /out, access: write, links: true}
network: deny
env: {ZIP: "007", FLAG: "no"}
limits: {timeout: 90s, memory: 1536MiB, disk: 512000000}
`

func TestFilesAsPeopleSaveThem(t *testing.T) {
	root := folders(t)
	t.Setenv("HOME", root)
	want, err := loadText(t, root, clean)
	if err != nil {
		t.Fatal(err)
	}
	if l := want.Limits(); l != (Limits{90 * time.Second, 1536 << 20, 512e6, 64 << 10, 10_000, 256, 100}) || want.Env()["ZIP"] != "007" || len(want.Mounts()) != 2 {
		t.Fatalf("the clean file gave %s", meaning(want))
	}
	with := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	for name, text := range map[string]string{
		"BOM":             "\ufeff" + clean,
		"CRLF":            with("\n", "\r\n"),
		"CR":              with("\n", "\r"),
		"UTF-16 LE":       inUTF16("\ufeff"+with("\n", "\r\n"), binary.LittleEndian),
		"UTF-16 BE":       inUTF16("\ufeff"+clean, binary.BigEndian),
		"UTF-16, no BOM":  inUTF16(clean, binary.LittleEndian),
		"comments":        "# about\n---\n" + with("\n", " \t# note\n\t\n") + "...\n# end",
		"no last newline": strings.TrimSpace(clean),
		"unquoted":        with(`"`, ""),
		"sizes":           with("1536MiB", "1.5GiB", "512000000", "512MB"),
		"spaced sizes":    with("1536MiB", "1.5 gi", "512000000", "512 M"),
		"seconds":         with("90s", "90"),
		"minutes":         with("90s", "1m30s"),
		"words":           with("90s", "1.5 minutes", "read", "Read", "write", "RW", "true", "yes", "deny", "Deny"),
		"ro by default":   with(", access: read", ""),
		"slashes":         with("./data", "data/", "/data,", "//data/,"),
		"home":            with("./data", "~/data"),
		"absolute":        with("./data", root+"/data"),
		"anchors":         with("- {host: ./data", "- &first {host: ./data", "- {host: ./my", "- {<<: *first, host: ./my"),
		"JSON": "{\n\t\"version\": 1.0,\n\t\"filesystem\": {\"mounts\": [\n\t\t{\"host\": \"data\", \"guest\": \"\\/data\"},\n" +
			`{"host":"my donn\u00e9es","guest":"/out","access":"write","links":true}]},"env":{"ZIP":"007","FLAG":"no"},` +
			`"limits":{"timeout":90,"memory":"1536MiB","disk":512000000}}`,
	} {
		if got, err := loadText(t, root, text); err != nil {
			t.Errorf("%s: %v", name, err)
		} else if meaning(got) != meaning(want) {
			t.Errorf("%s: got %s", name, meaning(got))
		}
	}
}

func TestMistakesAreLocatedAndExplained(t *testing.T) {
	const mount = "version: 1\nfilesystem:\n  mounts:\n    - "
	bomb := "version: 1\nenv:\n  a0: &a0 [x, x, x, x, x, x, x, x]\n"
	for n := 1; n < 12; n++ {
		bomb += fmt.Sprintf("  a%d: &a%d [%s]\n", n, n, strings.Repeat(fmt.Sprintf("*a%d, ", n-1), 8))
	}
	for text, want := range map[string]string{
		"":                                    "1:1: the version is missing",
		"version: 2\nfuture: true":            "1:10: unknown version",
		"version: 1\nlimts: {}":               `2:1: unknown key "limts"; did you mean "limits"?`,
		"version: 1\nlimits: {Timeout: 1}":    `2:10: unknown key "Timeout"; did you mean "timeout"?`,
		"version: 1\nenv: {}\nenv: {}":        `3:1: duplicate key "env"; merge it with the one on line 2`,
		"version: 1\nlimits:\n\ttimeout: 1":   "3:1: a tab is used as indentation",
		"version: 1\n---\nlimits: {}":         "3:1: a second document",
		"---\n---\nversion: 1":                "3:1: a second document",
		"version: 1\n...\nlimits: {}":         "3:1: a second document",
		"version: 1\nnetwork: allow":          "2:10: network cannot be",
		"version: 1\nlimits: {memory: lots}":  "2:18: cannot read",
		"version: 1\nlimits: {memory: 512}":   "2:18: memory of 512B is out of range",
		"version: 1\nlimits: {memory: 8GiB}":  "out of range",
		"version: 1\nlimits: {timeout: 0}":    "out of range",
		"version: 1\nlimits: {timeout: -1s}":  "cannot read",
		"version: 1\nlimits: {timeout: 1 0s}": "cannot read",
		"version: 1\nlimits: {disk: '1,5GB'}": "cannot read",
		"version: 1\nlimits: {files: 1.5}":    "cannot read",
		"version: 1\nlimits:\n  timeout:":     "found nothing",
		"version: 1\nenv: [A=b]":              "2:6: expected keys and values",
		"version: 1\nenv: {A=b: c}":           "cannot be a variable",
		"version: 1\nenv: {A: !secret b}":     "2:10: tags such as",
		"version: 1\nenv: {A: caf\xe9}":       "2:13: this is neither UTF-8",
		"version: 1\nenv: {A: \u202eb}":       "2:10: invisible character",
		"version: 1\nenv: {A: 'b}":            "2:10: ",
		"- version: 1":                        "found a list",

		mount + "{host: missing, guest: /a}":                             `4:14: host path "missing" does not exist`,
		mount + "{host: /dev/null, guest: /a}":                           "4:14: host path \"/dev/null\" is a device",
		mount + "{host: data}":                                           "needs both host and guest",
		mount + "{host: data, guest: a}":                                 "4:27: guest path",
		mount + "{host: data, guest: /a/..}":                             "4:27: guest path",
		mount + "{host: one.csv, guest: /}":                              "a file cannot be mounted at /",
		mount + "{host: data, guest: /a, access: wirte}":                 `did you mean "write"?`,
		mount + "{host: data, guest: /a, acess: write}":                  `did you mean "access"?`,
		mount + "{host: data, guest: /a, links: true}":                   "4:38: links cannot be made",
		mount + "{host: data, guest: /a}\n    - {host: out, guest: /a/}": "5:26: /a is mounted twice",
		mount + "{host: data, guest: /a}\n   limits: {}":                 "5:4: ",
		mount + "{host: data, guest: /a}\n  limits: {}":                  `5:3: unknown key "limits"`,
		bomb: "aliases expand",
		"version: 1\nenv: " + strings.Repeat("[", 20_000):      "nested more than",
		"version: 1\nenv:\n" + strings.Repeat("- ", 10_000):    "nested more than",
		"version: 1\n" + strings.Repeat("# comment\n", 30_000): "larger than",
	} {
		_, err := loadText(t, folders(t), text)
		if located, ok := errors.AsType[*yamlfile.Error](err); !ok || located.Hint == "" || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80q: got %v, want %q", text, err, want)
		}
	}
}

// The fixture is a file as users of format 1 wrote it. It must go on loading with this meaning.
func TestFormat1(t *testing.T) {
	p, err := Load("testdata/format1.yaml")
	if err != nil {
		t.Fatal(err)
	}
	var mounts []string
	for _, m := range p.Mounts() {
		mounts = append(mounts, fmt.Sprintln(m.Guest, m.Access, m.Links))
	}
	got := []any{mounts, p.Env(), p.Limits()}
	want := []any{
		[]string{"/data read false\n", "/out write true\n", "/repo review false\n"}, map[string]string{"TZ": "Europe/Oslo"},
		Limits{Timeout: 5 * time.Second, Memory: 128 << 20, Disk: None, Output: 1000, Files: 7, OpenFiles: 16, ToolCalls: 3},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v", got)
	}
}

func FuzzLoad(f *testing.F) {
	f.Add([]byte(clean))
	f.Add([]byte(inUTF16("\ufeff"+clean, binary.LittleEndian)))
	f.Add([]byte("version: &v 1\nenv:\n  <<: [{A: *v}]\n  ? B\n  : |\n    text\n"))
	file := folders(f) + "/policy.yaml"
	f.Fuzz(func(t *testing.T, text []byte) {
		root, err := yamlfile.Parse(file, text)
		if err == nil {
			_, err = new(Policy).read(root, file, "")
		}
		if _, located := errors.AsType[*yamlfile.Error](err); err != nil && !located {
			t.Errorf("an error without a position: %v", err)
		}
	})
}
