package natsstore

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/belljar/belljar/toolkit"
	"github.com/belljar/belljar/toolkit/internal/tree"
)

// Log is a toolkit.Auditor whose stream refuses deletion. An event is JSON, in a message on the subject "event".
// A long one starts in messages on "part.NAME", and ends in one on "event.NAME".
type Log struct{ *stream }

// NewLog touches nothing until the log is used.
func NewLog(o Options) *Log {
	return &Log{newStream(o, "audit", jetstream.StreamConfig{DenyDelete: true, DenyPurge: true})}
}

// Append is as in toolkit.Auditor. How durable an event is depends on the servers.
func (l *Log) Append(_ context.Context, event toolkit.Event, _ bool) error {
	data, err := tree.Marshal(event)
	if err != nil {
		return err
	}
	pieces, name := slices.Collect(slices.Chunk(data, l.partSize())), ""
	if len(pieces) > 1 {
		name = "." + uuid.NewString()
	}
	for _, piece := range pieces[:len(pieces)-1] {
		if _, err := l.publish("part"+name, piece); err != nil {
			return err
		}
	}
	var once []jetstream.PublishOpt
	if event.Type == toolkit.ToolFinished { // which is tried again, if no answer came
		once = append(once, jetstream.WithMsgID(event.ID+" "+string(event.Status)))
	}
	_, err = l.publish("event"+name, pieces[len(pieces)-1], once...)
	return err
}

// ErrGap means that the stream has lost messages.
var ErrGap = errors.New("messages are missing from its stream")

// Read calls each with the events that the log has now, in order.
func (l *Log) Read(each func(toolkit.Event) error) error {
	state, err := l.state()
	if err != nil {
		return err
	}
	seq, begun := uint64(0), map[string][]byte{}
	for m, err := range l.all(">", 0) {
		if err != nil {
			return err
		} else if m.Seq != seq+1 || seq == state.LastSeq {
			break
		}
		kind, name, _ := strings.Cut(m.Subject, ".")
		if seq, begun[name] = m.Seq, append(begun[name], m.Data...); kind == "part" {
			continue
		}
		var event toolkit.Event
		if err = json.Unmarshal(begun[name], &event); err == nil {
			err = each(event)
		}
		if delete(begun, name); err != nil {
			return fmt.Errorf("message %d: %w", seq, err)
		}
	}
	if seq < state.LastSeq {
		return fmt.Errorf("%w, after number %d", ErrGap, seq)
	}
	return nil
}
