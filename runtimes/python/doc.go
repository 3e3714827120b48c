// Package python runs Python on real CPython, in a sandbox that a policy confines.
//
// Every call starts from the same snapshot of a started interpreter, and nothing of it is left for
// the next. The interpreter comes from an image, which has to be built once: see package image.
package python
