// Package image builds, finds and moves the images that Python runs from.
//
// An image is CPython for WebAssembly with its standard library, in one file in the user's cache.
// [Build] makes it from a recipe that is part of this package, and is the only function in belljar
// that downloads anything.
package image
