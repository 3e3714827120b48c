// Package engine runs WASI preview-1 modules under a policy.
//
// [Engine.Compile] takes any command, trusted or not, and [Module.Run] runs it. A language runtime is
// loaded with [Engine.CompileRuntime] instead, and [Module.Snapshot] saves it once it has started, so
// that each call begins from the same warm, pristine state.
//
// Whatever a guest does, the outcome is a [Result]. An error means that the host could not run it.
package engine
