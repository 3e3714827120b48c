package engine

import (
	"github.com/belljar/belljar/engine/internal/backend"
	"github.com/belljar/belljar/engine/internal/linear"
	"github.com/belljar/belljar/engine/internal/wazerobackend"
	"github.com/belljar/belljar/internal/version"
)

func init() {
	version.Engine = func() (backends, snapshots string) {
		if backends = wazerobackend.Describe(); backend.Wasmtime != nil {
			backends += "; or wasmtime"
		}
		return backends, linear.Method()
	}
}
