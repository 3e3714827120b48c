package engine

import (
	"context"
	"errors"
	"io"

	"github.com/belljar/belljar/policy"
)

// Call is one run of a guest.
type Call struct {
	Policy *policy.Policy // nil grants nothing
	Export string         // the function to run; default "_start". An i32 result is the exit code
	Args   []string       // the program's name first

	// Stdin is read only when the guest asks, on another goroutine. A read that is waiting when the
	// call ends is left to finish, and its bytes are lost. Nil is empty.
	Stdin io.Reader
	// Stdout and Stderr, if set, get what the Result will hold while the guest runs. A slow writer
	// never holds up the guest, only the return of the call.
	Stdout, Stderr io.Writer

	// Scratch gives the guest /work and /tmp, private and in memory, and the usual streams in /dev.
	// A mount of the policy's at one of those paths takes its place.
	Scratch bool
	// Files are put in /work first. They do not count against the disk limit.
	Files []Input

	// Observe, if set, hears of every use of the host's files as it happens, on the guest's goroutine
	// and time. Unlike Result.Accesses it has no bound, and includes stat and miss.
	Observe func(policy.Use)

	// Host answers a runtime's messages. The message is the guest's, so it must be checked; it is
	// valid only until Host returns. An error fails the call. See also [StopClock].
	Host func(ctx context.Context, message []byte) (reply []byte, err error)

	// From makes a snapshot's call continue from a checkpoint, and not start pristine.
	From *Checkpoint
	// Resume says that no other call has continued from From, or will. Only then do the host's files that
	// were open for writing stay open.
	Resume bool
	// Keep asks for Result.Checkpoint.
	Keep bool
}

// ErrInput means that one of a call's Files has no place.
var ErrInput = errors.New("it needs a plain relative path that is no folder's")

// Input is a file for a guest.
type Input struct {
	Path     string // relative to /work
	Data     []byte // not copied, and never written to
	Unlisted bool   // can be opened, but is left out of listings
}
