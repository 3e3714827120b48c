// Package start takes an image as far as its snapshot.
package start

import (
	"context"
	"errors"
	"time"

	"github.com/belljar/belljar/engine"
	"github.com/belljar/belljar/policy"
	"github.com/belljar/belljar/runtimes/python/internal/driver"
)

// Interpreter compiles and boots an image, unless the cache has that under the ids of the whole and of its code.
// The caller closes the module.
func Interpreter(ctx context.Context, sandbox *engine.Engine, id, code string, wasm []byte, home map[string][]byte) (*engine.Module, *engine.Snapshot, error) {
	patient, err := policy.New(policy.Spec{Limits: policy.Limits{Timeout: 10 * time.Minute}})
	if err != nil {
		return nil, nil, err
	}
	module, err := sandbox.CompileRuntime(ctx, engine.Runtime{Wasm: wasm, ID: code, Home: driver.Home, Files: home})
	if err != nil {
		return nil, nil, err
	}
	snapshot, err := module.Snapshot(ctx, id, engine.Call{Export: driver.Boot, Policy: patient, Scratch: true})
	if err != nil {
		return nil, nil, errors.Join(err, module.Close())
	}
	return module, snapshot, nil
}
