package wazerobackend

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/tetratelabs/wazero"
	"golang.org/x/sys/cpu"

	"github.com/belljar/belljar/engine/internal/backend"
	"github.com/belljar/belljar/engine/internal/rewrite"
	"github.com/belljar/belljar/internal/version"
)

// wazero validates every function again before it looks in its cache, which for an interpreter takes
// longer than all the rest of a start. So a module is loaded by its outline, under whose name in the
// cache the whole module's machine code has been put.
const (
	codeFolder  = "wazero"
	outlineFile = "outline.wasm"
)

// Backend is a backend.Backend.
type Backend struct{}

// ID includes the version that wazero believes it has, which is not the same in tests. It also has what makes
// wazero interpret without saying so, since it would then run an outline's traps.
func (Backend) ID() string {
	return fmt.Sprint("wazero 1 ", version.Of("github.com/tetratelabs/wazero"), cpu.X86.HasSSE41, canCompile())
}

// Describe is for a person.
func Describe() string {
	name := "wazero " + version.Of("github.com/tetratelabs/wazero")
	if !canCompile() {
		return name + ", interpreting, which is far slower: memory cannot be made executable here"
	}
	return name + ", compiling"
}

// canCompile is false where memory cannot be made executable, as under systemd's MemoryDenyWriteExecute.
var canCompile = sync.OnceValue(func() bool {
	defer func() { _ = recover() }()
	return wazero.NewRuntimeWithConfig(context.Background(), wazero.NewRuntimeConfigCompiler()).Close(context.Background()) == nil
})

// Compile leaves out the outline if the cache is not as expected, as where wazero only interprets.
func (Backend) Compile(ctx context.Context, source backend.Source, shape *rewrite.Module) (backend.Module, error) {
	m, err := compile(ctx, source, shape.Binary)
	if err == nil {
		_ = graft(ctx, source, shape.Outline)
	}
	return m, err
}

func graft(ctx context.Context, source backend.Source, outline []byte) error {
	whole, err := codeFile(source.Dir)
	aside := filepath.Join(source.Dir, "whole")
	if err != nil {
		return err
	} else if err := os.Rename(whole, aside); err != nil {
		return err
	}
	traps, err := compile(ctx, source, outline)
	if err != nil {
		return err
	}
	traps.Close()
	place, err := codeFile(source.Dir)
	if err != nil {
		return err
	} else if err := os.Rename(aside, place); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(source.Dir, outlineFile), outline, 0o600)
}

// Load fails if wazero compiled the outline itself, as it does on another kind of processor.
func (Backend) Load(ctx context.Context, source backend.Source) (backend.Module, error) {
	outline, err := os.ReadFile(filepath.Join(source.Dir, outlineFile))
	if err != nil {
		return nil, err
	}
	m, err := compile(ctx, source, outline)
	if err != nil {
		return nil, err
	}
	if _, err := codeFile(source.Dir); err != nil {
		m.Close()
		return nil, err
	}
	return m, nil
}

// codeFile finds the only file in wazero's cache.
func codeFile(dir string) (string, error) {
	found, err := fs.Glob(os.DirFS(dir), codeFolder+"/*/*")
	if err != nil || len(found) != 1 {
		return "", errors.New("wazero's cache does not hold exactly one module")
	}
	return filepath.Join(dir, found[0]), nil
}
