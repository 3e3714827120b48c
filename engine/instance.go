package engine

import (
	"fmt"
	"slices"

	"github.com/belljar/belljar/engine/internal/backend"
	"github.com/belljar/belljar/engine/internal/linear"
	"github.com/belljar/belljar/engine/internal/rewrite"
	"github.com/belljar/belljar/engine/internal/vfs"
)

// instance is a module with a memory.
type instance struct {
	backend.Instance
	memory *linear.Memory
	shape  *rewrite.Module
	// state is what a snapshot's instance last started from or was saved as; nil for the snapshot itself.
	state *linear.Diff
}

// instantiate makes an instance on base that suits from, or on a zeroed memory if base is nil.
func (m *Module) instantiate(base *linear.Image, from *linear.Diff) (*instance, error) {
	memory, err := linear.New(base, from, m.engine.copying)
	if err != nil {
		return nil, err
	}
	memory.Limit = int64(m.shape.Pages) * linear.PageSize
	code, err := m.code.Instantiate(memory)
	if err != nil {
		memory.Close()
		return nil, err
	}
	return &instance{Instance: code, memory: memory, shape: m.shape}, nil
}

func (i *instance) close() {
	i.Close()
	i.memory.Close()
}

func (i *instance) globals() []uint64 {
	values := make([]uint64, len(i.shape.Globals))
	for n, name := range i.shape.Globals {
		values[n] = i.Global(name)
	}
	return values
}

func (i *instance) setGlobals(values []uint64) {
	for n, name := range i.shape.Globals {
		i.SetGlobal(name, values[n])
	}
}

// ranOffStack tells whether an access out of bounds came from a C or Rust stack that is laid out
// first in memory, and so overflows through address zero.
func (i *instance) ranOffStack() bool {
	if i.shape.StackTop < linear.PageSize/2 {
		return false
	}
	pointer := int32(i.Global(i.shape.Globals[0]))
	return pointer < 1024 && pointer > -16<<20
}

// origin is where a call's instance comes from, and goes back to.
type origin interface {
	// take returns an instance, and the exports to run before the call's own.
	take(call *Call) (*instance, []string, error)
	preopens(*vfs.FS) []string
	// give takes the instance back. It is intact if the guest returned or exited.
	give(i *instance, intact bool)
}

func fits(size int, call *Call) error {
	if limit := call.Policy.Limits().Memory; int64(size) > limit {
		return tooSmall{size, limit}
	}
	return nil
}

// tooSmall is a memory limit that a guest exceeds before it has run at all.
type tooSmall struct {
	size  int
	limit int64
}

func (e tooSmall) Error() string {
	return fmt.Sprintf("the program needs %.1f MiB of memory to start, and the limit is %.1f MiB; raise the limit", mebibytes(int64(e.size)), mebibytes(e.limit))
}

func mebibytes(n int64) float64 { return float64(n) / (1 << 20) }

// fresh makes a new instance for one call.
type fresh struct {
	module *Module
	// capture, if set, is handed the instance of a runtime that is being snapshotted.
	capture func(*instance)
}

func (f *fresh) take(call *Call) (*instance, []string, error) {
	shape := f.module.shape
	if err := fits(int(shape.Pages)*linear.PageSize, call); err != nil {
		return nil, nil, err
	}
	i, err := f.module.instantiate(nil, nil)
	if err != nil {
		return nil, nil, err
	}
	for _, segment := range shape.Data {
		copy(i.memory.Bytes()[segment.Offset:], f.module.wasm[segment.From:segment.To])
	}
	var first []string
	for _, name := range []string{rewrite.Start, "_initialize"} {
		if s, ok := shape.Exports[name]; ok && s == (rewrite.Signature{}) && name != call.Export {
			first = append(first, name)
		}
	}
	return i, first, nil
}

// preopens adds "/" to a command's mounts, so that a single mounted file can be reached, and so that
// a path outside the mounts comes to the host and is reported.
func (f *fresh) preopens(fs *vfs.FS) []string {
	if f.capture != nil {
		return onlyRoot
	}
	folders := fs.Folders()
	if (len(folders) > 0 || len(fs.Policy.Mounts()) > 0) && !slices.Contains(folders, "/") {
		folders = append(folders, "/")
	}
	return folders
}

// onlyRoot is what a snapshot has preopened. libc reads the list once, and mounts differ by call.
var onlyRoot = []string{"/"}

func (f *fresh) give(i *instance, intact bool) {
	if f.capture != nil && intact {
		f.capture(i)
	}
	i.close()
}
