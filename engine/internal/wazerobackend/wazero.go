// Package wazerobackend is the default back end. It uses wazero to compile and run code, and none of
// wazero's WASI, memory or interruption.
package wazerobackend

import (
	"context"
	"fmt"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/belljar/belljar/engine/internal/backend"
	"github.com/belljar/belljar/engine/internal/linear"
	"github.com/belljar/belljar/engine/internal/rewrite"
)

// module has a runtime to itself, since wazero ties a cache folder to a runtime.
type module struct {
	cache    wazero.CompilationCache
	runtime  wazero.Runtime
	compiled wazero.CompiledModule
}

// compile takes the machine code from the source's folder if it is there, and otherwise leaves it there.
func compile(ctx context.Context, source backend.Source, binary []byte) (_ backend.Module, err error) {
	m := &module{}
	if m.cache, err = wazero.NewCompilationCacheWithDir(filepath.Join(source.Dir, codeFolder)); err != nil {
		return nil, err
	}
	m.runtime = wazero.NewRuntimeWithConfig(ctx, wazero.NewRuntimeConfig().WithCompilationCache(m.cache).WithDebugInfoEnabled(false))
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("the compiler failed: %.200v", r)
		}
		if err != nil {
			m.Close()
		}
	}()
	if err := m.link(ctx, source.Imports); err != nil {
		return nil, err
	}
	if source.Trusted { // a panic on a worker's goroutine could not be recovered
		ctx = experimental.WithCompilationWorkers(ctx, runtime.GOMAXPROCS(0))
	}
	if m.compiled, err = m.runtime.CompileModule(ctx, binary); err != nil {
		return nil, err
	}
	return m, nil
}

func (m *module) link(ctx context.Context, imports []rewrite.Import) error {
	builders := map[string]wazero.HostModuleBuilder{}
	for index, i := range imports {
		if builders[i.Module] == nil {
			builders[i.Module] = m.runtime.NewHostModuleBuilder(i.Module)
		}
		builders[i.Module].NewFunctionBuilder().
			WithGoFunction(hostFunction(index, i.Params), []api.ValueType(i.Params), []api.ValueType(i.Results)).
			Export(i.Name)
	}
	for _, builder := range builders {
		if _, err := builder.Instantiate(ctx); err != nil {
			return err
		}
	}
	return nil
}

// call is the context of one running guest, and so how a shared host function finds its Host.
type call struct {
	context.Context
	host backend.Host
	err  error
}

func hostFunction(index int, params string) api.GoFunc {
	return func(ctx context.Context, stack []uint64) {
		for i := range len(params) {
			if params[i] == rewrite.I32 {
				stack[i] = uint64(uint32(stack[i])) // wazero leaves garbage in the upper half
			}
		}
		c := ctx.(*call)
		if c.err = c.host.Invoke(index, stack); c.err != nil {
			panic(c.err) // wazero's way to unwind a guest
		}
	}
}

func (m *module) Close() {
	_ = m.runtime.Close(context.Background())
	_ = m.cache.Close(context.Background())
}

// borrowed ignores Free, which wazero may call while the engine still needs the memory.
type borrowed struct{ backend.Memory }

func (b borrowed) Reallocate(size uint64) []byte { return b.Resize(size) }

func (borrowed) Free() {}

func (m *module) Instantiate(memory backend.Memory) (_ backend.Instance, err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("the module could not be set up: %.200v", r)
		}
	}()
	ctx := experimental.WithMemoryAllocator(context.Background(),
		experimental.MemoryAllocatorFunc(func(_, _ uint64) experimental.LinearMemory { return borrowed{memory} }))
	mod, err := m.runtime.InstantiateModule(ctx, m.compiled, wazero.NewModuleConfig().WithName("").WithStartFunctions())
	if err != nil {
		return nil, err
	}
	return &instance{mod, map[string]api.Function{}}, nil
}

type instance struct {
	module    api.Module
	functions map[string]api.Function // each keeps its native stack between calls
}

func (i *instance) Call(export string, host backend.Host) (uint32, error) {
	if i.functions[export] == nil {
		i.functions[export] = i.module.ExportedFunction(export)
	}
	c, result := &call{Context: context.Background(), host: host}, make([]uint64, 1)
	err := i.functions[export].CallWithStack(c, result)
	switch {
	case c.err != nil:
		return 0, c.err
	case err != nil:
		return 0, classify(err)
	}
	return uint32(result[0]), nil
}

// classify goes by the text, as wazero's trap type is internal.
func classify(err error) error {
	line, _, _ := strings.Cut(err.Error(), "\n")
	switch message, isTrap := strings.CutPrefix(line, "wasm error: "); {
	case message == "stack overflow":
		return &backend.Trap{Kind: backend.StackOverflow, Message: message}
	case message == "out of bounds memory access":
		return &backend.Trap{Kind: backend.OutOfBounds, Message: message}
	case isTrap:
		return &backend.Trap{Message: message}
	}
	return err
}

func (i *instance) Grow(size int) bool {
	memory := i.module.Memory()
	_, ok := memory.Grow(uint32(size/linear.PageSize) - memory.Size()/linear.PageSize)
	return ok
}

func (i *instance) Global(export string) uint64 { return i.module.ExportedGlobal(export).Get() }

func (i *instance) SetGlobal(export string, value uint64) {
	i.module.ExportedGlobal(export).(api.MutableGlobal).Set(value)
}

func (i *instance) Close() { _ = i.module.Close(context.Background()) }
