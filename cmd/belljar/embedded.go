package main

import _ "embed"

// embeddedImage is empty, except in a release: `make dist` has the compiler read the base image in its place.
//
//go:embed embedded.image
var embeddedImage []byte
