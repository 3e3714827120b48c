// Package unwind gives a module C++ exceptions and longjmp, with no help from the engine or the host.
//
// LLVM can lower both to calls through functions named invoke_*, which it expects to catch what is thrown
// beneath them. Here a throw only sets a flag and returns. After linking, Instrument has each function
// that a throw can pass through return at once while the flag is set, as far as the nearest invoke_*.
package unwind
