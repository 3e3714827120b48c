package engine

import (
	"github.com/belljar/belljar/engine/internal/backend"
	"github.com/belljar/belljar/engine/internal/linear"
	"github.com/belljar/belljar/engine/internal/wazerobackend"
)

// Abilities says, in words for a person, which back ends this build has and how this system restores a snapshot.
func Abilities() (backends, snapshots string) {
	if backends = wazerobackend.Describe(); backend.Wasmtime != nil {
		backends += "; or wasmtime"
	}
	return backends, linear.Method()
}
