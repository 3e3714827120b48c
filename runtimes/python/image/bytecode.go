package image

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"io"
	"maps"
	"strings"
	"time"

	"github.com/belljar/belljar/engine"
	"github.com/belljar/belljar/policy"
	"github.com/belljar/belljar/runtimes/python/image/internal/wheel"
	"github.com/belljar/belljar/runtimes/python/internal/driver"
	"github.com/belljar/belljar/runtimes/python/internal/start"
)

//go:embed compile_packages.py
var bytecodeScript string

func withSnapshot(ctx context.Context, sandbox *engine.Engine, a *archive, use func(*engine.Snapshot) error) error {
	module, snapshot, err := start.Interpreter(ctx, sandbox, a.SHA256, cmp.Or(a.Code, a.SHA256), a.files[wasmEntry], a.home())
	if err != nil {
		return err
	}
	defer module.Close()
	return use(snapshot)
}

// try starts an image that is not yet installed, which also spares its first user the wait.
func (a *archive) try(ctx context.Context, sandbox *engine.Engine) error {
	return withSnapshot(ctx, sandbox, a, func(*engine.Snapshot) error { return nil })
}

// compileAll has an image's interpreter compile sources, and returns the files to put beside them.
func compileAll(ctx context.Context, sandbox *engine.Engine, a *archive, sources []engine.Input) (files map[string][]byte, err error) {
	pol, err := policy.New(policy.Spec{Limits: policy.Limits{Timeout: 30 * time.Minute, Memory: 1 << 30}})
	if err != nil {
		return nil, err
	}
	request := []byte("script 1000 false 0 \n" + bytecodeScript)
	call := engine.Call{Export: driver.Run, Policy: pol, Scratch: true, Files: sources, Host: func(context.Context, []byte) ([]byte, error) { return request, nil }}
	err = withSnapshot(ctx, sandbox, a, func(snapshot *engine.Snapshot) error {
		result, err := snapshot.Run(ctx, call)
		if err != nil {
			return err
		} else if result.Status != engine.OK || len(result.Files) != 1 {
			return fmt.Errorf("compiling the packages ended with %s: %.2000s", result.Status, result.Stderr)
		}
		data, err := io.ReadAll(result.Files[0].Open())
		if err == nil {
			files, err = wheel.Unzip(data)
		}
		return err
	})
	maps.DeleteFunc(files, func(name string, _ []byte) bool { return !strings.HasSuffix(name, ".pyc") })
	return files, err
}
