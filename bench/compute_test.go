package bench

import (
	_ "embed"
	"fmt"
	"testing"
	"time"
)

//go:embed testdata/workloads.py
var workloads string

// BenchmarkCompute reports the best of ten runs within the interpreter, so starting it does not count.
func BenchmarkCompute(b *testing.B) {
	for _, work := range []string{"calls", "arithmetic", "dicts", "serialising", "sorting", "matching"} {
		agreed := ""
		for _, c := range []contender{stock, onWazero, subprocess, onWasmtime, warmPyodide} {
			b.Run(work+"/"+c.name, func(b *testing.B) {
				run := c.start(b)
				sample(b, func() (took time.Duration) {
					var answer string
					stdout, _ := run(workloads + "report(" + work + ")")
					must(fmt.Sscan(stdout, &answer, &took))(b)
					if agreed == "" {
						agreed = answer
					}
					expect(b, answer, agreed)
					return took
				})
			})
		}
	}
}
