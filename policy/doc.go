// Package policy says what a guest may do: which host files it reaches, which variables it sees and
// how much it may use. It knows nothing of WebAssembly.
//
// A [Policy] comes from a file, with [Load], or from Go, with [New], and never changes afterwards.
// A nil *Policy is valid everywhere: it grants nothing, under the default limits.
package policy
