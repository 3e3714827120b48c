//go:build !linux

package linear

import (
	"errors"
	"os"
)

// Only Linux promises that discarding a private page brings the file's contents back.
const canMap = false

func mapPrivate([]byte, *os.File) error { return errors.ErrUnsupported }

func discard([]byte) error { return errors.ErrUnsupported }
