// Package rewrite turns an untrusted WebAssembly module into one that is safe to hand to a back end.
//
// It bounds every count before a back end's decoder can allocate from it, and writes every section
// and instruction out again in canonical form, so that the back end cannot read the bytes in another
// way than this package did. Type checking is left to the back end.
//
// The new module counts down a global in loops and calls, and calls the host each
// time that runs out. The call is where deadlines are enforced, and where Go, which cannot preempt
// compiled code, gets to schedule and collect. Indices are checked against the original module before
// anything is added, so a guest cannot name the counter.
package rewrite
