// Package driver holds the part of belljar that runs inside the guest, and the facts about it that
// the host and the image's recipe share.
//
// None of it is a guard. The code that it runs can rewrite all of it.
package driver

import "embed"

// Files has the C in c/, and in lib/ the Python that joins the standard library.
//
//go:embed c/*.c c/*.h lib/_belljar/*.py lib/belljar/*.py
var Files embed.FS

const (
	// Protocol numbers the messages between host and driver. A host must go on speaking every
	// protocol that a released image has.
	Protocol = 1

	// Home is the guest path of the interpreter's own files.
	Home = "/opt/python"
	// Version is the interpreter's, as it appears in paths.
	Version = "3.13"
	// Module is the built-in module that c/ defines.
	Module = "_belljar_native"

	// Boot is the export that starts the interpreter, before the snapshot.
	Boot = "belljar_boot"
	// Run is the export that serves one call, and returns its exit code.
	Run = "belljar_run"
)
