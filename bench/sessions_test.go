package bench

import (
	"fmt"
	"os"
	"runtime/debug"
	"testing"

	"github.com/belljar/belljar/runtimes/python"
)

func cell(b *testing.B, session *python.Session, code string) string {
	result, _, err := session.Run(b.Context(), python.Request{Code: code})
	return succeeded(b, result, err)
}

// BenchmarkSession's calls each leave a point to roll back to.
func BenchmarkSession(b *testing.B) {
	py := interpreter(b)
	for _, state := range []struct{ name, code string }{{"empty", ""}, {"200MiB", "kept = [b'x' * 2**20 for _ in range(200)]"}} {
		session := py.NewSession()
		cell(b, session, "count = 0\n"+state.code)
		b.Run(state.name+"/call", func(b *testing.B) {
			measure(b, func() { expect(b, cell(b, session, "count += 1; print(count > 0)"), "True\n") })
		})
		b.Run(state.name+"/fork", func(b *testing.B) {
			measure(b, func() {
				fork := session.Fork()
				expect(b, cell(b, fork, "print(count >= 0)"), "True\n")
				fork.Close()
			})
		})
		session.Close()
	}
}

// resident is the memory that the process holds.
func resident(b *testing.B) float64 {
	debug.FreeOSMemory()
	text, err := os.ReadFile("/proc/self/statm")
	if err != nil {
		b.Skip("missing: ", err)
	}
	var size, pages int
	must(fmt.Sscan(string(text), &size, &pages))(b)
	return float64(pages * os.Getpagesize())
}

// BenchmarkIdleSessions opens sessions that each hold a small table.
func BenchmarkIdleSessions(b *testing.B) {
	py := interpreter(b)
	run(b, py, python.Request{Code: "pass"})
	for _, n := range []int{100, 1000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				before, sessions := resident(b), make([]*python.Session, n)
				b.StartTimer()
				for i := range sessions {
					sessions[i] = py.NewSession()
					cell(b, sessions[i], "import json, random\nrows = [{'id': n, 'x': random.random()} for n in range(100)]")
				}
				b.StopTimer()
				b.ReportMetric((resident(b)-before)/float64(n), "B/session")
				for _, session := range sessions {
					session.Close()
				}
				b.StartTimer()
			}
		})
	}
}
