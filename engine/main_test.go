package engine

import (
	"path/filepath"
	"testing"

	"github.com/belljar/belljar/internal/testbackend"
	"github.com/belljar/belljar/internal/wasmtest"
	"github.com/belljar/belljar/policy"
)

var (
	procExit = wasmtest.Func{Module: "wasi_snapshot_preview1", Name: "proc_exit", Params: "i"}
	fdWrite  = wasmtest.WASI("fd_write", "iiii")
	fdRead   = wasmtest.WASI("fd_read", "iiii")
	hostCall = wasmtest.Func{Module: "belljar", Name: "call", Params: "ii", Results: "i"}
)

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func newEngine(t testing.TB) *Engine {
	return must(New(Options{CacheDir: filepath.Join(t.TempDir(), "cache"), Backend: testbackend.Name}))(t)
}

func limited(t testing.TB, limits policy.Limits) *policy.Policy {
	return must(policy.New(policy.Spec{Limits: limits}))(t)
}

func compile(t testing.TB, e *Engine, m wasmtest.Program) *Module {
	t.Helper()
	module := must(e.Compile(t.Context(), m.Bytes()))(t)
	t.Cleanup(func() { _ = module.Close() })
	return module
}

func runOnce(t testing.TB, m wasmtest.Program, call Call) *Result {
	t.Helper()
	return must(compile(t, newEngine(t), m).Run(t.Context(), call))(t)
}
