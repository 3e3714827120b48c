// Package bench measures belljar beside what it replaces. Run `go test -bench . ./bench`; the method
// and the current figures are in docs/performance.md.
package bench
