package main

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/belljar/belljar/internal/userdir"
)

// The tests here drive the real binary, built as users build it, and kept in bin.
var bin string

func TestMain(m *testing.M) {
	var err error
	bin, err = os.MkdirTemp("", "belljar-test")
	defer os.RemoveAll(bin)
	run := func(env []string, program string, args ...string) {
		if err == nil {
			cmd := exec.Command(program, args...)
			cmd.Env, cmd.Stderr = append(os.Environ(), env...), os.Stderr
			err = cmd.Run()
		}
	}
	run([]string{"CGO_ENABLED=0"}, "go", "build", "-o", bin, ".")
	run([]string{"GOOS=wasip1", "GOARCH=wasm"}, "go", "build", "-o", filepath.Join(bin, "probe.wasm"), "./testdata/probe")
	run(nil, filepath.Join(bin, "belljar"), "image", "build")
	if err = errors.Join(err, os.Setenv("XDG_STATE_HOME", filepath.Join(bin, "state")), os.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))); err != nil {
		panic(err)
	}
	m.Run()
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		check(t, err)
		return value
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func contains(t testing.TB, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Fatalf("no %q in: %.3000s", want, text)
		}
	}
}

// eventually waits for what another process does. Its limit only stops a test that would hang.
func eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for start := time.Now(); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Since(start) > 2*time.Minute {
			t.Fatalf("never saw %s", what)
		}
	}
}

func TestScripts(t *testing.T) {
	cache, examples := must(userdir.Cache(""))(t), must(filepath.Abs("../../examples"))(t)
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Setenv("PATH", bin)
			env.Setenv("HOME", filepath.Join(env.WorkDir, "home"))
			env.Setenv("XDG_CACHE_HOME", filepath.Dir(cache))
			env.Setenv("PROBE", filepath.Join(bin, "probe.wasm"))
			env.Setenv("EXAMPLES", examples)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "capture": capture, "edit": edit, "pack": pack},
	})
}

// exits CODE ARGS... runs belljar, and expects an exit code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	err := ts.Exec("belljar", args[1:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// capture NAME PATTERN sets a variable to the pattern's group in the last command's output.
func capture(ts *testscript.TestScript, _ bool, args []string) {
	match := regexp.MustCompile(args[1]).FindStringSubmatch(ts.ReadFile("stdout") + ts.ReadFile("stderr"))
	if match == nil {
		ts.Fatalf("nothing matches %s", args[1])
	}
	ts.Setenv(args[0], match[1])
}

// edit FILE OLD NEW replaces the first OLD in a file.
func edit(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(replaceIn(ts.MkAbs(args[0]), args[1], args[2]))
}

// pack FOLDER FILE zips a folder.
func pack(ts *testscript.TestScript, _ bool, args []string) {
	var data bytes.Buffer
	w := zip.NewWriter(&data)
	ts.Check(errors.Join(w.AddFS(os.DirFS(ts.MkAbs(args[0]))), w.Close()))
	ts.Check(os.WriteFile(ts.MkAbs(args[1]), data.Bytes(), 0o600))
}

func replaceIn(path, old, replacement string) error {
	text, err := os.ReadFile(path)
	if err != nil || !strings.Contains(string(text), old) {
		return fmt.Errorf("%s has no %q (%w)", path, old, err)
	}
	return os.WriteFile(path, []byte(strings.Replace(string(text), old, replacement, 1)), 0o600)
}

// copyOf returns a copy of a folder that a test may change.
func copyOf(t testing.TB, folder string) string {
	dir := filepath.Join(t.TempDir(), "project")
	check(t, os.CopyFS(dir, os.DirFS(folder)))
	check(t, os.RemoveAll(filepath.Join(dir, ".belljar")))
	return dir
}

// TestTheExamplesRunAsTheirReadmesSay runs each line that starts with $. In what follows it, … is anything.
func TestTheExamplesRunAsTheirReadmesSay(t *testing.T) {
	for _, name := range []string{"library", "wordcount"} {
		dir, id := copyOf(t, "../../examples/"+name), ""
		steps := regexp.MustCompile("(?m)^\\$ (.*)\n((?:[^$`\n].*\n)*)").FindAllStringSubmatch(string(must(os.ReadFile(dir+"/README.md"))(t)), -1)
		for _, step := range steps {
			cmd := exec.CommandContext(t.Context(), "sh", "-c", step[1])
			cmd.Dir, cmd.Env = dir, append(os.Environ(), "ID="+id)
			out, err := cmd.Output()
			want := "^" + strings.ReplaceAll(regexp.QuoteMeta(step[2]), "…", ".*") + `\z`
			if !regexp.MustCompile(want).Match(out) || step[2] == "" && err != nil || len(steps) < 6 {
				t.Fatalf("%s gave %s (%v), want %s", step[1], out, err, step[2])
			}
			if match := regexp.MustCompile(`"approval":"(.*?)"`).FindSubmatch(out); match != nil {
				id = string(match[1])
			}
		}
	}
}
