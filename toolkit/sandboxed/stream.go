package sandboxed

import (
	"io"
	"unicode/utf8"

	"github.com/belljar/belljar/toolkit/internal/relay"
)

// stream passes output on as text, and so holds back a character that has come only in part.
type stream struct {
	name string
	to   relay.Output
	held []byte
}

func newStream(name string, to relay.Output) io.Writer {
	if to == nil {
		return nil
	}
	return &stream{name: name, to: to}
}

func (s *stream) Write(p []byte) (int, error) {
	s.held = append(s.held, p...)
	whole := len(s.held)
	for at := whole - 1; at >= 0 && at > len(s.held)-utf8.UTFMax; at-- {
		if utf8.RuneStart(s.held[at]) && !utf8.FullRune(s.held[at:]) {
			whole = at
		}
	}
	if whole > 0 {
		s.to(s.name, string(s.held[:whole]))
	}
	s.held = s.held[whole:]
	return len(p), nil
}
