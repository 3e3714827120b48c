package python

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"github.com/belljar/belljar/engine"
	"github.com/belljar/belljar/internal/imagefile"
	"github.com/belljar/belljar/runtimes/python/image"
	"github.com/belljar/belljar/runtimes/python/internal/start"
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
	image    image.Info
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
	img, info, err := imagefile.Open(cmp.Or(options.Image, image.Base), sandbox.CacheDir())
	if err != nil {
		return nil, err
	}
	module, snapshot, err := start.Interpreter(ctx, sandbox, img.ID, img.Code, img.Wasm, img.Files)
	if err != nil {
		return nil, errors.Join(err, img.Close())
	}
	return &Interpreter{info.(image.Info), snapshot, sync.OnceValue(func() error { return errors.Join(module.Close(), img.Close()) })}, nil
}

// Image describes the interpreter's image.
func (py *Interpreter) Image() image.Info { return py.image }

// Close cancels the calls that are running, waits for them, and frees the interpreter.
func (py *Interpreter) Close() error { return py.close() }
