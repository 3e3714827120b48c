//go:build wasmtime

package wasmtime

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime/cgo"
	"sync"

	"github.com/bytecodealliance/wasmtime-go/v48"

	"github.com/belljar/belljar/engine/internal/backend"
	"github.com/belljar/belljar/engine/internal/rewrite"
)

func init() { backend.Wasmtime = compiler{} }

const codeFile = "module.cwasm"

var shared = sync.OnceValues(func() (*wasmtime.Engine, error) {
	stack, err := guestStack()
	if err != nil {
		return nil, err
	}
	config := wasmtime.NewConfig()
	config.SetNativeUnwindInfo(false)
	configureMemory(config, stack)
	return wasmtime.NewEngineWithConfig(config), nil
})

type compiler struct{}

// ID can stay vague, since wasmtime refuses code from another version or for another processor.
func (compiler) ID() string { return "wasmtime 48" }

func (compiler) Compile(_ context.Context, source backend.Source, shape *rewrite.Module) (backend.Module, error) {
	return newModule(source, func(engine *wasmtime.Engine) (*wasmtime.Module, error) {
		compiled, err := wasmtime.NewModule(engine, shape.Binary)
		if err != nil {
			return nil, err
		}
		if code, err := compiled.Serialize(); err == nil { // without the file, the next run compiles again
			_ = os.WriteFile(filepath.Join(source.Dir, codeFile), code, 0o600)
		}
		return compiled, nil
	})
}

func (compiler) Load(_ context.Context, source backend.Source) (backend.Module, error) {
	return newModule(source, func(engine *wasmtime.Engine) (*wasmtime.Module, error) {
		return wasmtime.NewModuleDeserializeFile(engine, filepath.Join(source.Dir, codeFile))
	})
}

type module struct {
	engine   *wasmtime.Engine
	compiled *wasmtime.Module
	linker   *wasmtime.Linker
}

func newModule(source backend.Source, compile func(*wasmtime.Engine) (*wasmtime.Module, error)) (_ backend.Module, err error) {
	m := &module{}
	if m.engine, err = shared(); err != nil {
		return nil, err
	}
	if m.compiled, err = compile(m.engine); err != nil {
		return nil, err
	}
	m.linker = wasmtime.NewLinker(m.engine)
	for index, i := range source.Imports {
		signature := wasmtime.NewFuncType(valueTypes(i.Params), valueTypes(i.Results))
		err = errors.Join(err, m.linker.FuncNew(i.Module, i.Name, signature, hostFunction(index, i)))
	}
	if err != nil {
		m.Close()
		return nil, err
	}
	return m, nil
}

func valueTypes(types string) (list []*wasmtime.ValType) {
	kinds := map[rune]wasmtime.ValKind{rewrite.I32: wasmtime.KindI32, rewrite.I64: wasmtime.KindI64}
	for _, t := range types {
		list = append(list, wasmtime.NewValType(kinds[t]))
	}
	return list
}

func (m *module) Close() {
	m.linker.Close()
	m.compiled.Close()
}

func (m *module) Instantiate(memory backend.Memory) (backend.Instance, error) {
	i := &instance{memory: cgo.NewHandle(memory)}
	i.store = wasmtime.NewStoreWithData(m.engine, &i.call)
	if err := withMemory(i.memory, func() (err error) {
		i.instance, err = m.linker.Instantiate(i.store, m.compiled)
		return err
	}); err != nil {
		i.Close()
		return nil, err
	}
	return i, nil
}
