//go:build wasmtime

package wasmtime

// #include <stdbool.h>
// #include <stddef.h>
// #include <stdint.h>
//
// void belljar_configure(void *config, size_t stack);
// void belljar_offer_memory(uintptr_t handle, void *start, size_t room);
// size_t belljar_thread_stack(void);
import "C"

import (
	"errors"
	"reflect"
	"runtime"
	"runtime/cgo"
	"unsafe"

	"github.com/bytecodealliance/wasmtime-go/v48"

	"github.com/belljar/belljar/engine/internal/backend"
)

func configureMemory(config *wasmtime.Config, stack int) {
	config.SetMaxWasmStack(stack)
	config.SetMemoryInitCOWSet(false)
	C.belljar_configure(reflect.ValueOf(config).Elem().FieldByName("_ptr").UnsafePointer(), C.size_t(stack))
	runtime.KeepAlive(config)
}

// withMemory gives the instance that instantiate makes its memory. The handle must outlive the instance.
func withMemory(handle cgo.Handle, instantiate func() error) error {
	room := handle.Value().(backend.Memory).Reserved()
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	C.belljar_offer_memory(C.uintptr_t(handle), unsafe.Pointer(unsafe.SliceData(room)), C.size_t(len(room)))
	defer C.belljar_offer_memory(0, nil, 0)
	return instantiate()
}

//export belljarResize
func belljarResize(handle C.uintptr_t, size C.size_t) C.bool {
	return cgo.Handle(handle).Value().(backend.Memory).Resize(uint64(size)) != nil
}

// guestStack is how much of a thread's stack a guest may use. Overflowing the stack itself would end the process.
func guestStack() (int, error) {
	const spare, most = 1 << 20, 8 << 20
	size := int(min(C.belljar_thread_stack(), most))
	if size < 2*spare {
		return 0, errors.New("wasmtime needs threads with 2 MiB of stack or more; raise `ulimit -s`")
	}
	return size - spare, nil
}
