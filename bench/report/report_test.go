package main

import (
	"encoding/xml"
	"strings"
	"testing"
)

func TestTheReport(t *testing.T) {
	r, failed, err := parse(strings.NewReader(`
BenchmarkPristine/subprocess-2   10  1 ns/op  10000000 p50-ns
BenchmarkPristine/belljar-2      10  1 ns/op    250000 p50-ns  2000000 p99-ns
BenchmarkPristine/eryx
    runners_test.go:1: missing: eryx
BenchmarkPristine/subprocess-2   10  1 ns/op  20000000 p50-ns
BenchmarkPristine/belljar-2      10  1 ns/op   1000000 p50-ns  2000000 p99-ns
BenchmarkCompute/a  1  90 belljar-ns  10 subprocess-ns
BenchmarkCompute/a  1  20 belljar-ns  15 subprocess-ns
BenchmarkCompute/b  1  80 belljar-ns  10 subprocess-ns
`))
	if failed || err != nil {
		t.Fatal(failed, err)
	}
	var tables strings.Builder
	r.writeTables(&tables)
	for _, want := range []string{
		"against a subprocess | 30 × quicker | at least 25 | yes", "against Eryx | missing | at least 1 | no", "p50 | 5.0 × | at most 4 | no",
		"wazero, against native | 4.0 × |", "wasmtime, against native | missing", "checks | missing", "| belljar | 0.625 ms | 2 ms |", "| Eryx | missing | missing |",
	} {
		if !strings.Contains(tables.String(), want) {
			t.Errorf("no %q in:\n%s", want, &tables)
		}
	}
	var chart struct {
		Dots []struct{} `xml:"circle"`
	}
	if err := xml.Unmarshal([]byte(r.chart()), &chart); err != nil || len(chart.Dots) != 2 || strings.Contains(r.chart(), "%!") {
		t.Errorf("%v, in:\n%s", err, r.chart())
	}
}
