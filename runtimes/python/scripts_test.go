package python_test

import (
	"cmp"
	"encoding/json"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"

	"github.com/belljar/belljar/policy"
	"github.com/belljar/belljar/runtimes/python"
)

// script is one entry of a file in testdata. What it leaves out must be empty in the result.
type script struct {
	Code, Stdin string
	Args        []string
	Env, Limits map[string]string

	Status    string // default ok
	ExitCode  int    `yaml:"exit_code"`
	Stdout    string // not compared if Truncated
	Stderr    string // a regular expression; not compared if the script fails and this is left out
	Value     string
	Error     string // its type; not compared if left out
	Truncated bool
	Denials   []string          // their rules
	Files     map[string]string // some of those in /work
}

func TestScripts(t *testing.T) {
	checkScripts(t, "testdata/same.yaml")
	checkScripts(t, "testdata/different.yaml")
}

func checkScripts(t *testing.T, file string) {
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	var scripts map[string]script
	if err := yaml.UnmarshalWithOptions(text, &scripts, yaml.DisallowUnknownField(), yaml.AllowDuplicateMapKey()); err != nil {
		t.Fatal(err)
	}
	for name, s := range scripts {
		t.Run(name, s.check)
	}
}

func (s script) check(t *testing.T) {
	spec := policy.Spec{Env: s.Env}
	for key, text := range s.Limits {
		if err := spec.Limits.Set(key, text); err != nil {
			t.Fatal(err)
		}
	}
	direct, err := py.Run(t.Context(), python.Request{Code: s.Code, Args: s.Args, Stdin: strings.NewReader(s.Stdin), Policy: newPolicy(t, spec)})
	if err != nil {
		t.Fatal(err)
	}
	// What is checked is what a model would be shown.
	var got python.Result
	text, err := json.Marshal(direct)
	if err := cmp.Or(err, json.Unmarshal(text, &got)); err != nil {
		t.Fatal(err)
	}
	defer func() {
		if t.Failed() {
			t.Logf("%.3000s", text)
		}
	}()

	equal := func(what string, got, want any) {
		if got != want {
			t.Errorf("%s = %.300q, want %.300q", what, got, want)
		}
	}
	equal("status", string(got.Status), cmp.Or(s.Status, "ok"))
	equal("exit code", got.ExitCode, s.ExitCode)
	equal("value", *cmp.Or(got.Value, new("")), s.Value)
	if equal("truncated", got.Truncated.Stdout > 0, s.Truncated); !s.Truncated {
		equal("stdout", string(got.Stdout), s.Stdout)
	}
	if s.Stderr == "" && s.Status == "" {
		equal("stderr", string(got.Stderr), "")
	} else if !regexp.MustCompile(s.Stderr).Match(got.Stderr) {
		t.Errorf("stderr does not match %s", s.Stderr)
	}
	if s.Error != "" && (got.Error == nil || got.Error.Type != s.Error) {
		t.Errorf("the error is not a %s", s.Error)
	}
	if strings.Contains(string(got.Stderr), "_belljar") {
		t.Error("the driver shows in a traceback")
	}
	var rules []string
	for _, denial := range got.Denials {
		rules = append(rules, denial.Rule)
	}
	if !slices.Equal(rules, s.Denials) {
		t.Errorf("denied by %q, want %q", rules, s.Denials)
	}
	files := map[string]string{}
	for _, file := range direct.Files {
		contents, _ := io.ReadAll(file.Open())
		files[file.Path] = string(contents)
	}
	for name, want := range s.Files {
		equal(name, files["/work/"+name], want)
	}
}
