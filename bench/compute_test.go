package bench

import (
	_ "embed"
	"fmt"
	"maps"
	"slices"
	"testing"
)

//go:embed testdata/workloads.py
var workloads string

// BenchmarkCompute reports each engine's best time, as taken inside the interpreter. The engines take
// short turns, since a shared machine's speed can halve from one second to the next.
func BenchmarkCompute(b *testing.B) {
	const turns = 10
	runners := map[string]runner{}
	for _, c := range []contender{subprocess, onWazero, stock, onWasmtime, warmPyodide} {
		if run, err := c.start(b); err == nil {
			runners[c.name] = run
		} else {
			b.Logf("%s is missing: %v", c.name, err)
		}
	}
	names := slices.Sorted(maps.Keys(runners))
	for _, work := range []string{"calls", "arithmetic", "dicts", "serialising", "sorting", "matching"} {
		b.Run(work, func(b *testing.B) {
			times, answers := map[string][]float64{}, map[string]bool{}
			for b.Loop() {
				for _, name := range slices.Repeat(names, turns) {
					var answer string
					var took float64
					stdout, _ := runners[name](b, workloads+"report("+work+")")
					must(fmt.Sscan(stdout, &answer, &took))(b)
					times[name], answers[answer] = append(times[name], took), true
				}
			}
			if len(answers) != 1 {
				b.Fatalf("the engines disagree: %v", answers)
			}
			b.ReportMetric(0, "ns/op")
			for _, name := range names {
				b.ReportMetric(slices.Min(times[name]), name+"-ns")
			}
		})
	}
}
