package bench

import (
	"cmp"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/belljar/belljar/engine"
	"github.com/belljar/belljar/runtimes/python"
	"github.com/belljar/belljar/runtimes/python/image"
)

// measure reports the median and the 99th percentile of work, and returns the median.
func measure(b *testing.B, work func()) time.Duration {
	work()
	var times []time.Duration
	for b.Loop() {
		start := time.Now()
		work()
		times = append(times, time.Since(start))
	}
	slices.Sort(times)
	b.ReportMetric(float64(times[len(times)/2]), "p50-ns")
	b.ReportMetric(float64(times[len(times)*99/100]), "p99-ns")
	return times[len(times)/2]
}

// nativePython finds the interpreter itself, since a version manager's shim would add its own time.
func nativePython(b *testing.B) string {
	name := cmp.Or(os.Getenv("BELLJAR_BENCH_PYTHON"), "python3")
	path, err := exec.CommandContext(b.Context(), name, "-c", "import sys; print(sys.executable)").Output()
	if err != nil {
		b.Fatalf("the native peer is missing (%v); install python3, or set BELLJAR_BENCH_PYTHON", err)
	}
	return strings.TrimSpace(string(path))
}

// BenchmarkPristine runs a script in a clean interpreter, back to back. belljar's time includes the reset.
func BenchmarkPristine(b *testing.B) {
	if _, err := image.Build(b.Context(), image.Base, image.Options{}); err != nil {
		b.Fatal(err)
	}
	py, err := python.New(b.Context(), python.Options{})
	if err != nil {
		b.Fatal(err)
	}
	defer py.Close()

	for _, script := range []struct{ name, code, want string }{
		{"print", "print(1+1)", "2\n"},
		{"imports", "import json, re, math, datetime, collections, csv\nprint(json.dumps([math.isqrt(4)]))", "[2]\n"},
	} {
		var subprocess time.Duration
		b.Run(script.name+"/subprocess", func(b *testing.B) {
			native := nativePython(b)
			subprocess = measure(b, func() {
				if out, err := exec.CommandContext(b.Context(), native, "-I", "-S", "-c", script.code).Output(); string(out) != script.want {
					b.Fatalf("got %q, %v", out, err)
				}
			})
		})
		b.Run(script.name+"/belljar", func(b *testing.B) {
			median := measure(b, func() {
				result, err := py.Run(b.Context(), python.Request{Code: script.code})
				if err != nil || result.Status != engine.OK || string(result.Stdout) != script.want {
					b.Fatalf("got %+v, %v", result, err)
				}
			})
			if subprocess > 0 {
				b.ReportMetric(float64(subprocess)/float64(median), "x-faster")
			}
		})
	}
}
