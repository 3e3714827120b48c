package build

import (
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/belljar/belljar/engine"
	"github.com/belljar/belljar/policy"
	"github.com/belljar/belljar/runtimes/python/internal/driver"
)

// helper is a build tool that has been compiled to WebAssembly.
type helper struct {
	*engine.Module
	b *builder
}

func (b *builder) helper(wasm []byte, home map[string][]byte) (helper, error) {
	module, err := b.Engine.CompileRuntime(b.ctx, engine.Runtime{Wasm: wasm, Home: driver.Home, Files: home})
	return helper{module, b}, err
}

// run gives the tool copies of files in /work, and returns its output and the files that it wrote
// there. It is given no host folder: the build's are in the cache, where no guest may write.
func (h helper) run(files map[string][]byte, args ...string) (stdout []byte, written map[string][]byte, err error) {
	if err := h.b.cores.Acquire(h.b.ctx, 1); err != nil {
		return nil, nil, err
	}
	defer h.b.cores.Release(1)
	pol, err := policy.New(policy.Spec{Limits: policy.Limits{Timeout: time.Hour, Output: 1 << 20}})
	if err != nil {
		return nil, nil, err
	}
	call := engine.Call{Policy: pol, Args: args, Scratch: true}
	for name, data := range files {
		call.Files = append(call.Files, engine.Input{Path: name, Data: data})
	}
	result, err := h.Run(h.b.ctx, call)
	if err != nil {
		return nil, nil, err
	}
	if result.Status != engine.OK {
		return nil, nil, fmt.Errorf("%s ended with %s (%v): %s", args[0], result.Status, result.Error, result.Stderr)
	}
	written = map[string][]byte{}
	for _, file := range result.Files {
		if written[strings.TrimPrefix(file.Path, "/work/")], err = io.ReadAll(file.Open()); err != nil {
			return nil, nil, err
		}
	}
	return result.Stdout, written, nil
}

// runOn is run for files of the host's, by the names that the tool should see. What the tool writes
// goes to the folder out.
func (h helper) runOn(paths map[string]string, out string, args ...string) (err error) {
	files := map[string][]byte{}
	for name, path := range paths {
		if files[name], err = os.ReadFile(path); err != nil {
			return err
		}
	}
	_, written, err := h.run(files, args...)
	if err != nil {
		return err
	}
	return writeTree(out, written)
}
