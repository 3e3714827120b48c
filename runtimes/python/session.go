package python

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/belljar/belljar/engine"
)

// Session keeps variables and /work between calls, as a notebook does. While idle it holds only what
// differs from a pristine interpreter. It is safe for concurrent use, and runs one call at a time.
type Session struct {
	py   *Interpreter
	turn chan struct{}

	mu    sync.Mutex
	state *engine.Checkpoint // nil until a call has completed
	cells int
	// resumes is true if nothing else has gone on from state: no fork, and no call that was rolled back.
	resumes bool
	closed  bool
}

// NewSession returns an empty session. It costs nothing until it is used.
func (py *Interpreter) NewSession() *Session { return &Session{py: py, turn: make(chan struct{}, 1)} }

// Run runs code in the session. Request.Filename is not used, and Env and Args count in the first call alone.
//
// An exception keeps the state. Any other failure, such as a timeout, rolls the session back to the end
// of its last completed call: kept is then false. What the code wrote to the host's files, and the tools
// that it called, are not undone. Random numbers are then fresh, and the host's files that were open for
// writing give EBADF, so that nothing is written twice.
func (s *Session) Run(ctx context.Context, request Request) (result *Result, kept bool, err error) {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return nil, false, context.Cause(ctx)
	}
	s.mu.Lock()
	s.cells++
	call, cell, closed := engine.Call{From: s.state, Resume: s.resumes, Keep: true}, s.cells, s.closed
	s.resumes = false
	s.mu.Unlock()
	if closed {
		return nil, false, errors.New("the session has been closed")
	}

	result, _, err = s.py.run(ctx, header{Mode: "cell", Filename: fmt.Sprintf("<cell %d>", cell), Fresh: !call.Resume}, request, call)
	s.mu.Lock()
	defer s.mu.Unlock()
	if errors.Is(err, engine.ErrBusy) || errors.Is(err, engine.ErrInput) { // nothing ran
		s.resumes = call.Resume
	}
	if err != nil || result.Checkpoint == nil {
		return result, false, err
	}
	s.state.Close()
	if s.state, s.resumes, result.Checkpoint = result.Checkpoint, true, nil; s.closed {
		s.state.Close()
	}
	return result, true, nil
}

// Fork returns an independent copy of the session as its last completed call left it. It copies no memory.
// The copy is as after a rollback.
func (s *Session) Fork() *Session {
	s.mu.Lock()
	defer s.mu.Unlock()
	fork := s.py.NewSession()
	if fork.cells, fork.closed = s.cells, s.closed; s.state != nil {
		fork.state = s.state.Clone()
	}
	return fork
}

// Size returns about how many bytes the session holds, counting those that it shares with forks.
func (s *Session) Size() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.state == nil || s.closed {
		return 0
	}
	return s.state.Size()
}

// Close frees the session. A call that is running goes on to its end.
func (s *Session) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	s.state.Close()
}
