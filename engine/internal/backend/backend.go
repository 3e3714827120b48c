// Package backend is all that the engine asks of a WebAssembly runtime: compile, instantiate, call.
// WASI, memory, limits and interruption stay on the engine's side of it.
package backend

import (
	"context"

	"github.com/belljar/belljar/engine/internal/rewrite"
)

// Backend makes machine code of rewritten modules.
type Backend interface {
	// ID changes whenever what Compile leaves in a folder may.
	ID() string
	// Compile also saves the code in the source's folder, which is empty.
	Compile(context.Context, Source, *rewrite.Module) (Module, error)
	// Load takes a folder that is as Compile left it. After an error, the module is compiled again.
	Load(context.Context, Source) (Module, error)
}

// Wasmtime is set by its package, in builds that have it.
var Wasmtime Backend

// Source is where a module's code is kept, and what it is linked with.
type Source struct {
	Dir     string
	Imports []rewrite.Import // Host.Invoke gets positions in this list
	// Trusted code may be compiled in ways that could not survive a crash of the compiler.
	Trusted bool
}

// Module is compiled code, safe for concurrent use.
type Module interface {
	Instantiate(Memory) (Instance, error)
	Close()
}

// Memory is an instance's linear memory. The engine owns it, and frees it after Instance.Close.
type Memory interface {
	// Resize returns the first size bytes, or nil to refuse.
	Resize(size uint64) []byte
	// Reserved returns address space that starts with the memory, and in which any other access faults.
	// It is nil if the memory may move.
	Reserved() []byte
}

// Instance is a module's state. One goroutine uses it at a time.
type Instance interface {
	// Call runs an export that takes no arguments, and returns its result or 0. The error is a *Trap,
	// one that host returned, or else a failure of the back end.
	Call(export string, host Host) (uint32, error)
	// Grow makes the guest see a memory of size bytes.
	Grow(size int) bool
	Global(export string) uint64
	SetGlobal(export string, value uint64)
	Close()
}

// Host serves a running guest's imports.
type Host interface {
	// Invoke takes arguments from stack and leaves results there. An i32 has a clean upper half.
	// An error unwinds the guest.
	Invoke(function int, stack []uint64) error
}

// Trap is a fault of the guest's.
type Trap struct {
	Kind    TrapKind
	Message string
}

func (t *Trap) Error() string { return t.Message }

// TrapKind tells apart the traps that the engine treats differently.
type TrapKind uint8

// The kinds of trap.
const (
	OtherTrap TrapKind = iota
	OutOfBounds
	StackOverflow
)
