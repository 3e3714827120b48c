package python_test

import (
	"context"
	"os"
	"testing"

	"github.com/belljar/belljar/engine"
	"github.com/belljar/belljar/internal/testbackend"
	"github.com/belljar/belljar/policy"
	"github.com/belljar/belljar/runtimes/python"
	"github.com/belljar/belljar/runtimes/python/image"
)

// py is shared by the tests, as it would be by a server's requests.
var py *python.Interpreter

func TestMain(m *testing.M) {
	state, err := os.MkdirTemp("", "belljar-state") // the user's own is left alone
	defer os.RemoveAll(state)
	if err == nil {
		err = os.Setenv("XDG_STATE_HOME", state)
	}
	if err == nil {
		_, err = image.Build(context.Background(), image.Base, image.Options{})
	}
	var options python.Options
	if err == nil {
		options.Engine, err = engine.New(engine.Options{Backend: testbackend.Name})
	}
	if err == nil {
		py, err = python.New(context.Background(), options)
	}
	if err != nil {
		panic(err)
	}
	m.Run()
}

func newPolicy(t testing.TB, spec policy.Spec) *policy.Policy {
	t.Helper()
	pol, err := policy.New(spec)
	if err != nil {
		t.Fatal(err)
	}
	return pol
}

func run(t testing.TB, pol *policy.Policy, code string) *python.Result {
	t.Helper()
	result, err := py.Run(t.Context(), python.Request{Code: code, Policy: pol})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// output runs code that has to succeed, and returns what it printed.
func output(t testing.TB, pol *policy.Policy, code string) string {
	t.Helper()
	result := run(t, pol, code)
	if result.Status != "ok" {
		t.Fatalf("%s: %s%+v", result.Status, result.Stderr, result.Error)
	}
	return string(result.Stdout)
}
