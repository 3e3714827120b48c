package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/belljar/belljar/internal/userdir"
)

// TestScripts drives the real binary, built as users build it, through the scripts in testdata.
func TestScripts(t *testing.T) {
	bin := t.TempDir()
	run := func(env []string, program string, args ...string) {
		cmd := exec.CommandContext(t.Context(), program, args...)
		cmd.Env = append(os.Environ(), env...)
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
	run([]string{"CGO_ENABLED=0"}, "go", "build", "-o", bin, ".")
	run([]string{"GOOS=wasip1", "GOARCH=wasm"}, "go", "build", "-o", filepath.Join(bin, "probe.wasm"), "./testdata/probe")
	run(nil, filepath.Join(bin, "belljar"), "image", "build")
	cache, err := userdir.Cache("")
	examples, err2 := filepath.Abs("../../examples")
	if err = errors.Join(err, err2); err != nil {
		t.Fatal(err)
	}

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
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "capture": capture},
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
