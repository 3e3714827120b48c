//go:build !wasmtime

package testbackend

// Name is for engine.Options.Backend.
const Name = "wazero"
