// Package portable lets tests and benchmarks on Linux take the paths that other systems take.
package portable

// Reset makes the engines created while it is true copy a snapshot, and not map it.
var Reset bool
