package bench

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"

	"github.com/belljar/belljar/internal/imagefile"
	"github.com/belljar/belljar/runtimes/python/image"
)

// stock boots the image's CPython for each call on wazero as it comes: compiled once, with wazero's own
// WASI, and with nothing that could interrupt it.
var stock = contender{"stock-wazero", func(b *testing.B) (runner, error) {
	must(builtImage())(b)
	img, _, err := imagefile.Open(image.Base, "")
	check(b, err)
	root, ctx := b.TempDir(), b.Context()
	for name, data := range img.Files {
		path := filepath.Join(root, "opt", "python", name)
		check(b, os.MkdirAll(filepath.Dir(path), 0o700))
		check(b, os.WriteFile(path, data, 0o600))
	}
	check(b, os.MkdirAll(filepath.Join(root, "opt/python/lib/python3.13/lib-dynload"), 0o700))
	runtime := wazero.NewRuntimeWithConfig(ctx, wazero.NewRuntimeConfig().WithCompilationCache(stockCache))
	b.Cleanup(func() { _, _ = runtime.Close(ctx), img.Close() })
	wasi_snapshot_preview1.MustInstantiate(ctx, runtime)
	// The driver's imports go unused.
	must(runtime.NewHostModuleBuilder("belljar").
		NewFunctionBuilder().WithFunc(func(_, _ uint32) uint32 { return 0 }).Export("call").
		NewFunctionBuilder().WithFunc(func(uint32) {}).Export("reply").Instantiate(ctx))(b)
	compiled := must(runtime.CompileModule(ctx, img.Wasm))(b)
	config := wazero.NewModuleConfig().WithStartFunctions("_initialize").WithSysNanotime().WithSysWalltime().WithStderr(os.Stderr).
		WithFSConfig(wazero.NewFSConfig().WithReadOnlyDirMount(root, "/"))
	return timed(func(b *testing.B, code string) string {
		var stdout strings.Builder
		module := must(runtime.InstantiateModule(ctx, compiled, config.WithStdin(strings.NewReader(code)).WithStdout(&stdout)))(b)
		defer module.Close(ctx)
		must(module.ExportedFunction("belljar_plain").Call(ctx))(b)
		return stdout.String()
	}), nil
}}

var stockCache = wazero.NewCompilationCache()
