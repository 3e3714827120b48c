package bench

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/belljar/belljar/engine"
	"github.com/belljar/belljar/runtimes/python"
)

// build compiles one of the project's programs as a release would.
func build(b *testing.B, program string, env ...string) string {
	path := filepath.Join(b.TempDir(), filepath.Base(program))
	cmd := exec.CommandContext(b.Context(), "go", "build", "-o", path, "../"+program)
	cmd.Env, cmd.Stderr = append(os.Environ(), append(env, "CGO_ENABLED=0")...), os.Stderr
	check(b, cmd.Run())
	return path
}

// BenchmarkStart goes as far as a first result. The image has been built.
func BenchmarkStart(b *testing.B) {
	built := must(builtImage())(b)
	start := func(b *testing.B, cache string) {
		py := must(python.New(b.Context(), python.Options{Engine: must(engine.New(engine.Options{CacheDir: cache}))(b)}))(b)
		run(b, py, python.Request{Code: "pass"})
		check(b, py.Close())
	}
	b.Run("first", func(b *testing.B) {
		measure(b, func() {
			cache := filepath.Join(b.TempDir(), "cache")
			check(b, os.MkdirAll(filepath.Join(cache, "images"), 0o700))
			check(b, os.Symlink(built.Path, filepath.Join(cache, "images", filepath.Base(built.Path))))
			start(b, cache)
		})
	})
	b.Run("cached", func(b *testing.B) { measure(b, func() { start(b, "") }) })
	race(b, "pass", "", contender{"process", func(b *testing.B) (runner, error) {
		return command(build(b, "cmd/belljar"), "run", "-c"), nil
	}}, subprocess)
}
