package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"

	"github.com/belljar/belljar/engine/internal/backend"
	"github.com/belljar/belljar/engine/internal/memfs"
	"github.com/belljar/belljar/engine/internal/rewrite"
	"github.com/belljar/belljar/engine/internal/store"
)

// Module is compiled code. It is safe for concurrent use.
type Module struct {
	engine  *Engine
	wasm    []byte
	shape   *rewrite.Module
	code    backend.Module
	key     string
	builtin map[string]*memfs.FS

	closing context.Context
	cancel  context.CancelFunc
	mu      sync.Mutex
	running sync.WaitGroup
	cleanup []func()
}

var errClosed = errors.New("the sandbox has been closed")

// Compile checks and compiles a WASI preview-1 command, which need not be trusted. The caller must
// not change wasm afterwards. The machine code is cached on disk.
func (e *Engine) Compile(ctx context.Context, wasm []byte) (*Module, error) {
	return e.compile(ctx, wasm, "", rewrite.Options{Imports: wasiImports})
}

// CompileFile is Compile for a file, of which it reads no more than a module can hold.
func (e *Engine) CompileFile(ctx context.Context, path string) (*Module, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if info, err := f.Stat(); err == nil && info.Size() > rewrite.MaxSize {
		return nil, fmt.Errorf("%s: %w", path, rewrite.ErrTooLarge)
	}
	wasm, err := io.ReadAll(io.LimitReader(f, rewrite.MaxSize+1))
	if err != nil {
		return nil, err
	}
	m, err := e.Compile(ctx, wasm)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}

// Runtime is an interpreter that the host has built, with the files that it needs. None of the bytes
// may change until the module is closed.
type Runtime struct {
	Wasm  []byte
	ID    string            // if set, it must change whenever Wasm does, and Wasm is then not read to find its code in the cache
	Home  string            // the guest path at which Files appear, read-only
	Files map[string][]byte // by relative path
}

// CompileRuntime is Compile for code that the host trusts, though not what it will be fed. It leaves
// out the checks that only deliberately slow WebAssembly needs, and lets the module use [Call.Host].
func (e *Engine) CompileRuntime(ctx context.Context, runtime Runtime) (*Module, error) {
	tree := memfs.New(0)
	for path, data := range runtime.Files {
		if !fs.ValidPath(path) || tree.Put(path, memfs.Entry{Kind: store.Regular, Data: data}) != store.OK {
			return nil, fmt.Errorf("%q cannot be one of a runtime's files", path)
		}
	}
	tree.Freeze()
	m, err := e.compile(ctx, runtime.Wasm, runtime.ID, rewrite.Options{Imports: runtimeImports, Trusted: true})
	if err == nil && runtime.Home != "" {
		m.builtin = map[string]*memfs.FS{runtime.Home: tree}
	}
	return m, err
}

// enter keeps the module open until m.running.Done.
func (m *Module) enter() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.closing.Err() != nil {
		return errClosed
	}
	m.running.Add(1)
	return nil
}

// Close cancels the calls that are running, waits for them, and frees the module and its snapshots.
func (m *Module) Close() error {
	m.mu.Lock()
	m.cancel()
	m.mu.Unlock()
	m.running.Wait()

	m.mu.Lock()
	defer m.mu.Unlock()
	for _, clean := range m.cleanup {
		clean()
	}
	if m.code != nil {
		m.code.Close()
	}
	m.code, m.cleanup = nil, nil
	return nil
}

// Run runs the module as a command, in an instance of its own. Each mounted folder is preopened.
func (m *Module) Run(ctx context.Context, call Call) (*Result, error) {
	if call.From != nil || call.Keep {
		return nil, errors.New("only a snapshot's calls can have checkpoints")
	}
	return m.run(ctx, call, &fresh{module: m})
}
