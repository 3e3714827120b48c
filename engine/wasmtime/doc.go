// Package wasmtime is the optional second back end, for work that computes a lot. It needs cgo, and is empty
// without the build tag wasmtime.
//
//	import _ "github.com/belljar/belljar/engine/wasmtime"
//
//	sandbox, err := engine.New(engine.Options{Backend: "wasmtime"})
//
// Only the compiler differs. Memory, snapshots, WASI, policies and interruption stay the engine's.
package wasmtime
