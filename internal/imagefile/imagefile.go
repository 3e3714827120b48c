// Package imagefile is the inside of an image, which only the interpreter needs and package image does not export.
package imagefile

import "io"

// Contents are read-only, and valid until Close.
type Contents struct {
	ID    string // changes whenever the contents do
	Code  string // changes whenever Wasm does
	Wasm  []byte
	Files map[string][]byte // the interpreter's home folder, by relative path
	io.Closer
}

// Open is set by package image. It finds an image as image.Describe does, and also returns its image.Info.
var Open func(name, cacheDir string) (_ Contents, info any, _ error)
