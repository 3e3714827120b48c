//go:build !linux

package linear

import (
	"errors"
	"os"
)

// Only Linux promises that discarding a private page brings the file's contents back.
const canMap = false

func mapPrivate([]byte, *os.File) error { return errors.ErrUnsupported }

func anonymousFile() (*os.File, error) { return nil, errors.ErrUnsupported }

func mapShared(*os.File, int) ([]byte, error) { return nil, errors.ErrUnsupported }

func unmap([]byte) {}

func scans() bool { return false }

func written([]byte, []span) ([]span, bool) { return nil, false }

func discard([]byte) error { return errors.ErrUnsupported }
