package engine

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/belljar/belljar/engine/internal/backend"
	"github.com/belljar/belljar/engine/internal/codecache"
	"github.com/belljar/belljar/engine/internal/rewrite"
)

// shapeFile is what the rewriter found out, kept beside the machine code.
const shapeFile = "shape.json"

// compile finds a module in the cache by id, which defaults to its digest, or else puts it there.
func (e *Engine) compile(ctx context.Context, wasm []byte, id string, options rewrite.Options) (*Module, error) {
	if id == "" {
		id = digest(wasm)
	}
	// On arm64, wazero 1.12 can lose a remainder's quotient when registers are short.
	options.NoRemainder = runtime.GOARCH == "arm64" && e.backend != backend.Wasmtime
	m := &Module{engine: e, wasm: wasm, key: digest(fmt.Appendf(nil, "%q %s %s %v", id, e.backend.ID(), rewrite.Version(), options))}
	source := func(dir string) backend.Source {
		return backend.Source{Dir: dir, Imports: allImports, Trusted: options.Trusted}
	}
	load := func(dir string) error { return m.load(ctx, source(dir)) }
	if entry := e.cacheEntry(m.key); !entry.Load(ctx, load) {
		shape, err := rewrite.Rewrite(wasm, options)
		if err == nil {
			err = m.await(ctx, func() error {
				return entry.Build(ctx, load, func(dir string) error { return m.build(ctx, source(dir), shape) })
			})
		}
		if err != nil {
			return nil, cmp.Or(context.Cause(ctx), err)
		}
	}
	m.closing, m.cancel = context.WithCancel(context.Background())
	return m, nil
}

func (m *Module) load(ctx context.Context, source backend.Source) error {
	text, err := os.ReadFile(filepath.Join(source.Dir, shapeFile))
	if err != nil {
		return err
	}
	m.shape = new(rewrite.Module)
	if err = json.Unmarshal(text, m.shape); err == nil {
		m.code, err = m.engine.backend.Load(ctx, source)
	}
	return err
}

func (m *Module) build(ctx context.Context, source backend.Source, shape *rewrite.Module) error {
	text, err := json.Marshal(shape)
	if err = errors.Join(err, os.WriteFile(filepath.Join(source.Dir, shapeFile), text, 0o600)); err != nil {
		return err
	}
	if m.code, err = m.engine.backend.Compile(ctx, source, shape); err != nil && !errors.As(err, new(*fs.PathError)) {
		line, _, _ := strings.Cut(err.Error(), "\n")
		return fmt.Errorf("the module is malformed: %.300s", line)
	}
	m.shape, shape.Binary, shape.Outline = shape, nil, nil
	return err
}

// await returns when ctx ends. A compiler does not stop when asked, so it is left to finish on its own.
func (m *Module) await(ctx context.Context, compile func() error) error {
	done := make(chan error)
	go func() {
		err := compile()
		select {
		case done <- err:
		case <-ctx.Done():
			if err == nil {
				m.code.Close()
			}
		}
	}()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (e *Engine) cacheEntry(key string) codecache.Entry {
	return codecache.At(filepath.Join(e.cacheDir, "compiled"), key)
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:16])
}
