//go:build wasmtime

package wasmtime

import (
	"cmp"
	"errors"
	"math"
	"runtime/cgo"

	"github.com/bytecodealliance/wasmtime-go/v48"

	"github.com/belljar/belljar/engine/internal/backend"
	"github.com/belljar/belljar/engine/internal/linear"
	"github.com/belljar/belljar/engine/internal/rewrite"
)

type instance struct {
	store    *wasmtime.Store
	instance *wasmtime.Instance
	memory   cgo.Handle
	call     call
}

// call is a store's data, and so how a shared host function finds its Host.
type call struct {
	host backend.Host
	err  error
}

// longerTurns spaces the ticks out. Each costs far more through cgo, and Go need not wait for one to collect.
const longerTurns = 8

func hostFunction(index int, i rewrite.Import) func(*wasmtime.Caller, []wasmtime.Val) ([]wasmtime.Val, *wasmtime.Trap) {
	return func(caller *wasmtime.Caller, args []wasmtime.Val) ([]wasmtime.Val, *wasmtime.Trap) {
		stack := make([]uint64, max(len(args), 1))
		for n, arg := range args {
			stack[n] = bits(arg)
		}
		c := caller.Data().(*call)
		switch c.err = c.host.Invoke(index, stack); {
		case c.err != nil:
			return nil, wasmtime.NewTrap("the host ended the call")
		case i.Results == "":
			return nil, nil
		case i == rewrite.Tick:
			stack[0] *= longerTurns
		}
		return []wasmtime.Val{wasmtime.ValI32(int32(stack[0]))}, nil
	}
}

func bits(v wasmtime.Val) uint64 {
	switch v.Kind() {
	case wasmtime.KindI64:
		return uint64(v.I64())
	case wasmtime.KindF32:
		return uint64(math.Float32bits(v.F32()))
	case wasmtime.KindF64:
		return math.Float64bits(v.F64())
	}
	return uint64(uint32(v.I32()))
}

func value(kind wasmtime.ValKind, bits uint64) wasmtime.Val {
	switch kind {
	case wasmtime.KindI64:
		return wasmtime.ValI64(int64(bits))
	case wasmtime.KindF32:
		return wasmtime.ValF32(math.Float32frombits(uint32(bits)))
	case wasmtime.KindF64:
		return wasmtime.ValF64(math.Float64frombits(bits))
	}
	return wasmtime.ValI32(int32(bits))
}

// Call starts at the bottom of a thread's stack, as guestStack assumes, even if its caller is another guest's host.
func (i *instance) Call(export string, host backend.Host) (code uint32, err error) {
	panicked := make(chan any)
	go func() {
		defer func() { panicked <- recover() }()
		code, err = i.enter(export, host)
	}()
	if p := <-panicked; p != nil {
		panic(p)
	}
	return code, err
}

func (i *instance) enter(export string, host backend.Host) (uint32, error) {
	i.call = call{host: host}
	defer func() { i.call = call{} }()
	result, err := i.instance.GetFunc(i.store, export).Call(i.store)
	if i.call.err != nil {
		return 0, i.call.err
	} else if trap, ok := errors.AsType[*wasmtime.Trap](err); ok && trap.Code() != nil {
		return 0, new(cmp.Or(traps[*trap.Code()], backend.Trap{Message: "a trap"}))
	}
	code, _ := result.(int32)
	return uint32(code), err
}

// traps are worded as the default back end words them.
var traps = map[wasmtime.TrapCode]backend.Trap{
	wasmtime.StackOverflow:          {Kind: backend.StackOverflow, Message: "stack overflow"},
	wasmtime.MemoryOutOfBounds:      {Kind: backend.OutOfBounds, Message: "out of bounds memory access"},
	wasmtime.TableOutOfBounds:       {Message: "invalid table access"},
	wasmtime.IndirectCallToNull:     {Message: "invalid table access"},
	wasmtime.BadSignature:           {Message: "indirect call type mismatch"},
	wasmtime.IntegerOverflow:        {Message: "integer overflow"},
	wasmtime.IntegerDivisionByZero:  {Message: "integer divide by zero"},
	wasmtime.BadConversionToInteger: {Message: "invalid conversion to integer"},
	wasmtime.UnreachableCodeReached: {Message: "unreachable"},
}

func (i *instance) Grow(size int) bool {
	memory := i.instance.GetExport(i.store, rewrite.Memory).Memory()
	pages := uint64(size/linear.PageSize) - memory.Size(i.store)
	if pages == 0 {
		return true
	}
	_, err := memory.Grow(i.store, pages)
	return err == nil
}

func (i *instance) Global(export string) uint64 {
	return bits(i.instance.GetExport(i.store, export).Global().Get(i.store))
}

func (i *instance) SetGlobal(export string, to uint64) {
	global := i.instance.GetExport(i.store, export).Global()
	if err := global.Set(i.store, value(global.Get(i.store).Kind(), to)); err != nil {
		panic(err) // the rewriter exports only mutable ones
	}
}

func (i *instance) Close() {
	i.store.Close()
	i.memory.Delete()
}
