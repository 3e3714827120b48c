// Report reads rounds of `go test -bench` output from package bench, and prints the tables of docs/performance.md.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
)

func main() {
	chart := flag.String("chart", "", "also draw the pristine calls in this SVG `file`")
	flag.Parse()
	r, failed, err := parse(os.Stdin)
	if err == nil && (failed || len(r) == 0) {
		err = errors.New("the benchmarks failed or did not run; see their output")
	}
	if err == nil {
		if r.writeTables(os.Stdout); *chart != "" {
			err = os.WriteFile(*chart, []byte(r.chart()), 0o644)
		}
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "report:", err)
		os.Exit(1)
	}
}
