//go:build wasmtime

package testbackend

import _ "github.com/belljar/belljar/engine/wasmtime" // which makes the name known

// Name is for engine.Options.Backend.
const Name = "wasmtime"
