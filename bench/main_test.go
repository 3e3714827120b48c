package bench

import (
	"context"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/belljar/belljar/engine"
	_ "github.com/belljar/belljar/engine/wasmtime"
	"github.com/belljar/belljar/runtimes/python"
	"github.com/belljar/belljar/runtimes/python/image"
)

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		check(t, err)
		return value
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(b *testing.B, path, text string) string {
	check(b, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// measure times work.
func measure(b *testing.B, work func()) {
	sample(b, func() time.Duration {
		start := time.Now()
		work()
		return time.Since(start)
	})
}

// sample reports the times that work gives of itself, after a first run that is not counted.
func sample(b *testing.B, work func() time.Duration) {
	work()
	var times []time.Duration
	var total time.Duration
	for b.Loop() {
		times = append(times, work())
		total += times[len(times)-1]
	}
	slices.Sort(times)
	b.ReportMetric(float64(total)/float64(len(times)), "ns/op")
	b.ReportMetric(float64(times[len(times)/2]), "p50-ns")
	b.ReportMetric(float64(times[len(times)*99/100]), "p99-ns")
}

var builtImage = sync.OnceValues(func() (image.Info, error) { return image.Build(context.Background(), image.Base, image.Options{}) })

func interpreter(b *testing.B) *python.Interpreter {
	return interpreterOn(b, must(engine.New(engine.Options{}))(b))
}

func interpreterOn(b *testing.B, sandbox *engine.Engine) *python.Interpreter {
	must(builtImage())(b)
	py := must(python.New(b.Context(), python.Options{Engine: sandbox}))(b)
	b.Cleanup(func() { check(b, py.Close()) })
	return py
}

// succeeded returns what a script printed.
func succeeded(b *testing.B, result *python.Result, err error) string {
	if err != nil || result.Status != engine.OK {
		b.Fatalf("got %+v, %v", result, err)
	}
	return string(result.Stdout)
}

func run(b *testing.B, py *python.Interpreter, request python.Request) string {
	result, err := py.Run(b.Context(), request)
	return succeeded(b, result, err)
}

func expect(b *testing.B, got, want string) {
	if got != want {
		b.Fatalf("got %.200q, want %.200q", got, want)
	}
}
