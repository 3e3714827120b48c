package python

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/belljar/belljar/engine"
	"github.com/belljar/belljar/policy"
	"github.com/belljar/belljar/runtimes/python/image"
	"github.com/belljar/belljar/runtimes/python/internal/driver"
)

// Options configure an Interpreter. The zero value is ready to use.
type Options struct {
	// Engine runs the calls, and says where the cache is and what else is protected. The default is
	// an engine with default options.
	Engine *engine.Engine
	// Image names the image. The default is image.Base.
	Image string
}

// Interpreter runs Python. It is safe for concurrent use.
type Interpreter struct {
	snapshot *engine.Snapshot
	close    func() error
}

// New loads an image. The first time, it compiles and starts the interpreter, which takes some
// seconds; the cache then makes it quick. It never downloads: if the image has not been built, the
// error wraps [image.ErrNotBuilt], and [image.Build] is the remedy.
func New(ctx context.Context, options Options) (_ *Interpreter, err error) {
	sandbox := options.Engine
	if sandbox == nil {
		if sandbox, err = engine.New(engine.Options{}); err != nil {
			return nil, err
		}
	}
	img, err := image.Open(cmp.Or(options.Image, image.Base), image.Options{CacheDir: sandbox.CacheDir()})
	if err != nil {
		return nil, err
	}
	module, err := sandbox.CompileRuntime(ctx, engine.Runtime{Wasm: img.Wasm, ID: img.ID, Home: driver.Home, Files: img.Files})
	if err != nil {
		return nil, errors.Join(err, img.Close())
	}
	py := &Interpreter{close: sync.OnceValue(func() error { return errors.Join(module.Close(), img.Close()) })}
	patient, err := policy.New(policy.Spec{Limits: policy.Limits{Timeout: 10 * time.Minute}})
	if err == nil {
		py.snapshot, err = module.Snapshot(ctx, img.ID, engine.Call{Export: driver.Boot, Policy: patient, Scratch: true})
	}
	if err != nil {
		return nil, errors.Join(err, py.Close())
	}
	return py, nil
}

// Close cancels the calls that are running, waits for them, and frees the interpreter.
func (py *Interpreter) Close() error { return py.close() }
