package sandboxed_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"testing"

	"github.com/belljar/belljar/engine"
	"github.com/belljar/belljar/internal/testbackend"
	"github.com/belljar/belljar/internal/treetest"
	"github.com/belljar/belljar/policy"
	"github.com/belljar/belljar/runtimes/python"
	"github.com/belljar/belljar/runtimes/python/image"
	"github.com/belljar/belljar/toolkit"
	. "github.com/belljar/belljar/toolkit/internal/kittest"
	"github.com/belljar/belljar/toolkit/sandboxed"
)

// py has room for two calls at once, so that nested calls would deadlock if they shared it.
var py *python.Interpreter

func TestMain(m *testing.M) {
	_, err := image.Build(context.Background(), image.Base, image.Options{})
	var sandbox *engine.Engine
	if err == nil {
		sandbox, err = engine.New(engine.Options{MemoryBudget: 2 << 30, Backend: testbackend.Name})
	}
	if err == nil {
		py, err = python.New(context.Background(), python.Options{Engine: sandbox})
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	m.Run()
}

type args = map[string]any

func allowing(t *testing.T, spec policy.Spec) *policy.Policy { return Must(policy.New(spec))(t) }

func functions(t *testing.T, source string, pol *policy.Policy) []*toolkit.Tool {
	t.Helper()
	dir := treetest.Make(t, map[string]string{"json.py": "import belljar\nfrom belljar import *\n" + source})
	return Must(sandboxed.Functions(t.Context(), py, dir+"/json.py", pol))(t)
}

func resultOf(t *testing.T, o toolkit.Outcome) (r sandboxed.Result) {
	t.Helper()
	if err := json.Unmarshal(o.Value, &r); err != nil {
		t.Fatalf("%+v", o)
	}
	return r
}
