//go:build !unix

package userdir

import "io/fs"

// Without owners and modes to check, the profile folder's own access list has to do.
func checkPrivate(string, fs.FileInfo) error { return nil }
