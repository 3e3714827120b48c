package main

import (
	"bufio"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// results has each benchmark's figures by unit, one for each round.
type results map[string]map[string][]float64

var resultLine = regexp.MustCompile(`^Benchmark(\S+?)(?:-\d+)?\s+\d+\s+(.*)$`)

func parse(from io.Reader) (r results, failed bool, _ error) {
	r = results{}
	lines := bufio.NewScanner(from)
	for lines.Scan() {
		failed = failed || strings.HasPrefix(lines.Text(), "FAIL")
		match := resultLine.FindStringSubmatch(lines.Text())
		if match == nil {
			continue
		}
		if r[match[1]] == nil {
			r[match[1]] = map[string][]float64{}
		}
		for pair := range slices.Chunk(strings.Fields(match[2]), 2) {
			if value, err := strconv.ParseFloat(pair[0], 64); err == nil && len(pair) == 2 {
				r[match[1]][pair[1]] = append(r[match[1]][pair[1]], value)
			}
		}
	}
	return r, failed, lines.Err()
}

// A figure that is missing is NaN, and so is all that is worked out from it.
var missing = math.NaN()

func median(values []float64) float64 {
	if len(values) == 0 {
		return missing
	}
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

func (r results) typical(name, unit string) float64 { return median(r[name][unit]) }

// ratio divides within each round, since a shared machine's speed drifts between them.
func ratio(above, below []float64) float64 {
	var each []float64
	for i := range min(len(above), len(below)) {
		each = append(each, above[i]/below[i])
	}
	return median(each)
}

func (r results) versus(above, below, unit string) float64 {
	return ratio(r[above][unit], r[below][unit])
}

// compute is the geometric mean, over the workloads, of one engine's best time against another's.
func (r results) compute(above, below string) float64 {
	product, n := 1.0, 0.0
	for name := range r {
		if strings.HasPrefix(name, "Compute/") {
			ours, theirs := r[name][above+"-ns"], r[name][below+"-ns"]
			if len(ours) == 0 || len(theirs) == 0 {
				return missing
			}
			product, n = product*slices.Min(ours)/slices.Min(theirs), n+1
		}
	}
	if n == 0 {
		return missing
	}
	return math.Pow(product, 1/n)
}
