package main

import (
	"fmt"
	"html"
	"math"
	"strings"
)

// chart draws the pristine calls as dots on a logarithmic axis, in SVG.
func (r results) chart() string {
	const left, decade, top, line, least = 270, 90, 50, 26, 1e5
	x := func(ns float64) float64 { return left + decade*min(max(math.Log10(ns/least), 0), 5) }
	bottom := top + line*len(pristine)

	var svg strings.Builder
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="780" height="%d" font-family="sans-serif" font-size="13" fill="#222">
<rect width="100%%" height="100%%" fill="#fff"/>
<text x="12" y="24" font-weight="bold">print(1+1) in a clean interpreter: median time, on a logarithmic scale</text>
`, bottom+30)
	for ns := least; ns <= 1e10; ns *= 10 {
		fmt.Fprintf(&svg, `<path d="M%.0f %dV%d" stroke="#ddd"/><text x="%.0[1]f" y="%[4]d" text-anchor="middle" fill="#666">%s</text>`+"\n",
			x(ns), top-8, bottom-4, bottom+14, duration(ns))
	}
	for i, row := range pristine {
		y, ns, at, colour := top+line*i+8, r.typical(row.benchmark, "p50-ns"), float64(left), "#888"
		if strings.HasPrefix(row.what, "belljar") {
			colour = "#0b6bcb"
		}
		if !math.IsNaN(ns) {
			at = x(ns)
			fmt.Fprintf(&svg, `<circle cx="%.1f" cy="%d" r="6" fill="%s"/>`, at, y, colour)
		}
		fmt.Fprintf(&svg, `<text x="12" y="%d">%s</text><text x="%.1f" y="%[1]d">%[4]s</text>`+"\n", y+4, html.EscapeString(row.what), at+11, duration(ns))
	}
	return svg.String() + "</svg>\n"
}
