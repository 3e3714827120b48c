package cluster

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/belljar/belljar/toolkit"
	"github.com/belljar/belljar/toolkit/internal/relay"
	"github.com/belljar/belljar/toolkit/internal/tree"
)

const (
	protocol = 1
	// maxLine has room for the largest value, in the outcome of a tool that code has called.
	maxLine = 2 * toolkit.MaxValue
	// answerTime is how long a worker has to answer, beyond any time that it may hold the request.
	answerTime = time.Second
)

// request is every message from a replica: a question about tools, an offer, or a step of a link. An offer with no
// Link only asks whether the worker has the same tool.
type request struct {
	Protocol int    `json:"protocol"`
	Describe string `json:"describe,omitempty"` // the digest of what the replica knows of the tools
	From     int    `json:"from,omitempty"`     // how much of the description it has

	Link      string `json:"link,omitempty"`
	Tool      string `json:"tool,omitempty"`
	Signature string `json:"signature,omitempty"`

	Piece piece `json:"piece,omitzero"`
	Close bool  `json:"close,omitempty"`
}

type reply struct {
	Worker string `json:"worker,omitempty"` // if it has accepted
	// Refused says why a worker will never accept. With neither, it has no room now.
	Refused string `json:"refused,omitempty"`
	Gone    bool   `json:"gone,omitempty"` // it is stopping, or does not know the link
	Piece   piece  `json:"piece,omitzero"`
}

// piece is some of one end's bytes, and says how many of the other's have arrived. Sending one twice does no harm.
type piece struct {
	At   int    `json:"at"`
	Data []byte `json:"data,omitempty"`
	More bool   `json:"more,omitempty"`
	Have int    `json:"have"`
}

// order is a line from the replica. The first has Start.
type order struct {
	Start  *start           `json:"start,omitempty"`
	Cancel bool             `json:"cancel,omitempty"`
	Paused *bool            `json:"paused,omitempty"`
	Tools  []toolkit.Info   `json:"tools,omitzero"`
	Answer *toolkit.Outcome `json:"answer,omitempty"`
}

type start struct {
	toolkit.Call
	ID      string        `json:"id"`
	Attempt int           `json:"attempt"` // 0 to check the arguments
	Timeout time.Duration `json:"timeout"`
	Stream  bool          `json:"stream,omitempty"`
}

// news is a line from the worker. The last has End.
type news struct {
	Output *relay.Piece    `json:"output,omitempty"`
	Report *toolkit.Report `json:"report,omitempty"`
	List   bool            `json:"list,omitempty"`
	Call   *innerCall      `json:"call,omitempty"`
	End    *end            `json:"end,omitempty"`
}

type innerCall struct {
	Tool      string `json:"tool"`
	Arguments []byte `json:"arguments"` // as the guest wrote them
}

// end is what a handler returned.
type end struct {
	Value   json.RawMessage `json:"value,omitempty"`
	Failed  bool            `json:"failed,omitempty"`
	Status  toolkit.Status  `json:"status,omitempty"`
	Message string          `json:"message,omitempty"`
	Retry   bool            `json:"retry,omitempty"`
}

func endOf(value any, err error) *end {
	e := &end{Failed: err != nil}
	if typed, ok := errors.AsType[*toolkit.Error](err); ok {
		e.Status, e.Retry, value = typed.Status, typed.Retry, typed.Value
	}
	if err != nil {
		e.Message = err.Error()
	}
	if value != nil {
		if e.Value, err = tree.Marshal(value); err != nil || len(e.Value) > toolkit.MaxValue {
			return &end{Failed: true, Message: fmt.Sprintf("the tool ran, but its result cannot be returned: it has to be JSON of up to %d MiB", toolkit.MaxValue>>20)}
		}
	}
	return e
}

func (e *end) result() (value any, _ error) {
	if e.Value != nil {
		value = e.Value
	}
	if !slices.Contains([]toolkit.Status{toolkit.InvalidArguments, toolkit.Busy, toolkit.Canceled, toolkit.Timeout}, e.Status) {
		e.Status = toolkit.Failed // the rest are the gate's to give
	}
	if e.Failed {
		return nil, &toolkit.Error{Status: e.Status, Message: e.Message, Value: value, Retry: e.Retry}
	}
	return value, nil
}

// link is one end of two streams of lines.
type link struct {
	mu       sync.Mutex
	out      []byte // not known to have arrived
	sent     int    // bytes before out
	in       []byte // the start of a line
	received int
	written  chan struct{} // nil, or closed at the next write
}

func (l *link) write(line any) {
	text, err := tree.Marshal(line)
	if err != nil {
		panic(err) // what is raw in it has been marshalled before
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.out = append(append(l.out, text...), '\n'); l.written != nil {
		close(l.written)
		l.written = nil
	}
}

// next returns the piece to send, and a channel that is closed when there is more.
func (l *link) next(size int) (piece, <-chan struct{}) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.written == nil {
		l.written = make(chan struct{})
	}
	return piece{l.sent, l.out[:min(size, len(l.out))], len(l.out) > size, l.received}, l.written
}

// take returns the lines that a piece completes.
func take[Line any](l *link, p piece) (lines []Line, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if p.Have > l.sent && p.Have-l.sent <= len(l.out) {
		l.out, l.sent = l.out[p.Have-l.sent:], p.Have
	}
	if p.At < 0 || p.At > l.received || l.received-p.At >= len(p.Data) {
		return nil, nil
	}
	fresh := p.Data[l.received-p.At:]
	l.received += len(fresh)
	for text := range bytes.Lines(fresh) {
		if l.in = append(l.in, text...); len(l.in) > maxLine {
			return nil, errors.New("a line is too long")
		} else if text[len(text)-1] == '\n' {
			lines = append(lines, *new(Line))
			if err, l.in = json.Unmarshal(l.in, &lines[len(lines)-1]), nil; err != nil {
				return nil, err
			}
		}
	}
	return lines, nil
}
