package config

import (
	"maps"
	"os"
	"strings"
	"testing"

	"github.com/belljar/belljar/internal/treetest"
	"github.com/belljar/belljar/runtimes/python/image"
	. "github.com/belljar/belljar/toolkit/internal/kittest"
)

var beside = map[string]string{
	"policy.yaml": "version: 1", "data/": "", "tools/a.py": "import belljar\n@belljar.tool(risk='low')\ndef note(): pass",
	"write.yaml": "{version: 1, filesystem: {mounts: [{host: data, guest: /d, access: write}]}}",
	"relay.yaml": "{version: 1, tools: [note, send, sned]}",
}

// assembled makes a configuration's tools without starting any.
func assembled(t *testing.T, text string) (*set, error) {
	files := maps.Clone(beside)
	files[FileName] = text
	t.Chdir(treetest.Make(t, files))
	c, err := Load(FileName)
	if err != nil {
		return nil, err
	}
	Must(image.Build(t.Context(), image.Base, image.Options{}))(t)
	s, _, err := pinned(t.Context(), c, Options{}, true)
	return s, err
}

func TestFormat1(t *testing.T) {
	text := string(Must(os.ReadFile("testdata/format1.yaml"))(t))
	s := Must(assembled(t, "\ufeff"+strings.ReplaceAll(text, "\n", "\r\n")))(t)
	refund := s.tools["refund"]
	if got := string(refund.Parameters); !strings.Contains(got, `"maximum":1234567890123456789},"zip":{"enum":["007","1",1e3,"no",true]}`) ||
		refund.Timeout.Seconds() != 6 || refund.Description != "Refund an order." || s.tools["note"].Risk != "medium" || len(s.tools) != 4 {
		t.Errorf("got %s and %+v", got, s.tools)
	}
}

const send = "{http: {method: POST, url: '${URL}/'}, name: send, description: Send."

func TestMistakesHaveAPlaceAndAHint(t *testing.T) {
	for text, want := range map[string]string{
		"overides: {}": `2:1: unknown key "overides"; did you mean "overrides"?`,
		"overrides: {execute_pyton: {risk: high}}":                             `2:13: there is no tool called "execute_pyton"; did you mean "execute_python"?`,
		"overrides: {execute_python: {approve: true}}":                         "2:30: unknown key",
		"overrides: {execute_python: {risk: hihg}}":                            `did you mean "high"?`,
		"overrides: {execute_python: {secret: [cod]}}":                         `no parameter called "cod"`,
		"overrides: {execute_python: {idempotent: ish}}":                       "write true or false",
		"agents: {a: {tools: [x]}}":                                            "2:22: there is no tool",
		"agents: {(operator): {}}":                                             "cannot be a name",
		"approvers: {a: {token_env: abc-123}}":                                 "not a variable's name",
		"python: {policy: absent.yaml}":                                        "2:18: open ",
		"python: {policy: belljar.yaml}":                                       `unknown key "python"`,
		"python: {policy: ''}":                                                 "empty",
		"python: {image: large}":                                               `no image called "large"`,
		"cluster: {name: a}":                                                   "has no address",
		"cluster: {nats: a, name: a.b}":                                        "cannot be a cluster's name",
		"cluster: {nats: a, tls: {cert: a}}":                                   "both cert and key",
		"cluster: {nats: a, tls: {}}":                                          "would not turn TLS on",
		"approval_ttl: 0":                                                      "out of range",
		"tools: [{pyhton: a.py}]":                                              `did you mean "python"?`,
		"tools: [{python: a.py, wasm: a.wasm}]":                                `unknown key "wasm"`,
		"tools: [{python: absent.py}]":                                         "belljar.yaml:2:10: lstat",
		"tools: [{wasm: a, name: a, description: A.}]":                         "not pinned",
		"tools: [{wasm: a, name: a, description: A., sha256: a, args: [{x}]}]": "put it in quotes",
		"tools: [{mcp: {command: [a]}}]":                                       "add `unsandboxed: true`",
		"tools: [{http: {url: 'http://a/'}}]":                                  "a name and a description",
		"tools: [" + send + "}, " + send + "}]":                                `the name "send" is taken`,
		"tools: [" + send + ", parameters: {type: list}}]":                     "2:10: tool \"send\"",
	} {
		if _, err := assembled(t, "version: 1\n"+text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
	if _, err := assembled(t, "version: 2\nlater: true"); err == nil || !strings.Contains(err.Error(), "newer belljar") {
		t.Errorf("got %v", err)
	}
	if s := Must(assembled(t, "version: 1\nagents:\n"))(t); s.config.HasAgent("a") || s.agents() == nil {
		t.Error("with an empty list of agents, anyone is one")
	}
}

func TestWarnings(t *testing.T) {
	t.Setenv("URL", "set")
	const relay = "version: 1\npython: {policy: relay.yaml}\ntools:\n- {python: tools, policy: write.yaml}\n- " + send
	for text, want := range map[string]string{
		relay + ", risk: medium}": "execute_python can both read host files (through note) and call the network tool send without approval",
		relay + "}":               "belljar.yaml:4: note is low-risk, but can write",
		relay + ", risk: low}":    "send is low-risk, but can write",
		relay + ", risk: high}":   `names the tool sned, which does not exist; did you mean "send"?`,
	} {
		got := strings.Join(Must(assembled(t, text))(t).warnings, "\n")
		if gated := !strings.Contains(text, "medium") && !strings.Contains(text, "low"); !strings.Contains(got, want) || strings.Contains(got, "can both") == gated {
			t.Errorf("%s gives:\n%s", text, got)
		}
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(Must(os.ReadFile("testdata/format1.yaml"))(f))
	path := f.TempDir() + "/" + FileName
	f.Fuzz(func(t *testing.T, text []byte) {
		Check(t, os.WriteFile(path, text, 0o600))
		c, r, _ := open(path)
		if c == nil {
			return
		}
		c.skimmed = true // so that no other file is opened
		if c.read(r); r.err != nil && !isLocated(r.err) {
			t.Errorf("%v has no place", r.err)
		}
	})
}
