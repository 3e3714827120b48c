// Package natsstore keeps a toolkit's calls, grants and audit log in JetStream, for any number of machines.
//
// It uses no consumer, so nothing is ever delivered twice. Every change to a call is a publication that names
// the sequence number which it replaces, and the stream's leader accepts one such.
package natsstore

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/synadia-io/orbit.go/jetstreamext"

	"github.com/belljar/belljar/toolkit"
)

const (
	formatKey, formatVersion = "belljar_format", "1"
	requestTime              = 3 * time.Second
)

// Options say where the streams are.
type Options struct {
	Conn *nats.Conn
	// Name starts every subject, and in capitals every stream's name.
	Name string
	// Copies is how many servers hold a new stream. The default is three if NATS is a cluster.
	Copies int
}

// stream is made when it is first wanted, since NATS may not be there at the start. Its methods take subjects without the prefix.
type stream struct {
	conn   *nats.Conn
	js     jetstream.JetStream
	config jetstream.StreamConfig
	prefix string
	ready  atomic.Bool
}

func newStream(o Options, kind string, config jetstream.StreamConfig) *stream {
	js, _ := jetstream.New(o.Conn) // it fails only for a bad option
	config.Name, config.Subjects = strings.ToUpper(o.Name+"_"+kind), []string{o.Name + "." + kind + ".>"}
	config.Replicas, config.AllowDirect, config.Metadata = o.Copies, true, map[string]string{formatKey: formatVersion}
	return &stream{conn: o.Conn, js: js, config: config, prefix: o.Name + "." + kind + "."}
}

// do runs one request. It is never interrupted, as nobody would know whether it had taken effect.
func (s *stream) do(request func(context.Context) error) error {
	if !s.conn.IsConnected() {
		return fmt.Errorf("%w: NATS cannot be reached", toolkit.ErrUnavailable)
	}
	ctx, cancel := context.WithTimeout(context.Background(), requestTime)
	defer cancel()
	err := s.ensure(ctx)
	if err == nil {
		err = request(ctx)
	}
	if err == nil || errors.Is(err, errFormat) || errors.Is(err, nats.ErrMaxPayload) {
		return err
	}
	s.ready.Store(false)
	return fmt.Errorf("%w: JetStream failed: %w", toolkit.ErrUnavailable, err)
}

var errFormat = errors.New("it was made by a newer belljar, or by another program")

func (s *stream) ensure(ctx context.Context) error {
	if s.ready.Load() {
		return nil
	}
	found, err := s.js.Stream(ctx, s.config.Name)
	if config := s.config; errors.Is(err, jetstream.ErrStreamNotFound) {
		if config.Replicas == 0 && s.conn.ConnectedClusterName() != "" {
			config.Replicas = 3
		}
		found, err = s.js.CreateStream(ctx, config)
	}
	if err == nil && found.CachedInfo().Config.Metadata[formatKey] != formatVersion {
		return fmt.Errorf("the stream %s: %w", s.config.Name, errFormat)
	}
	s.ready.Store(err == nil)
	return err
}

// message is one that is stored. The zero message stands for none.
type message struct {
	Subject string
	Seq     uint64
	Data    []byte
	Time    time.Time
}

type answer struct {
	Error   *jetstream.APIError
	Message message
	State   jetstream.StreamState
}

// ask goes to the stream's leader. The client library would read from any copy, which may be behind.
func (s *stream) ask(operation string, request map[string]any) (a answer, err error) {
	const noMessage, notDeleted = 10037, 10057
	body, _ := json.Marshal(request)
	err = s.do(func(ctx context.Context) error {
		reply, err := s.conn.RequestWithContext(ctx, "$JS.API.STREAM."+operation+"."+s.config.Name, body)
		if err == nil {
			err = json.Unmarshal(reply.Data, &a)
		}
		if err == nil && a.Error != nil && a.Error.ErrorCode != noMessage && a.Error.ErrorCode != notDeleted {
			return a.Error
		}
		return err
	})
	a.Message.Subject = strings.TrimPrefix(a.Message.Subject, s.prefix)
	return a, err
}

func (s *stream) last(filter string) (message, error) {
	a, err := s.ask("MSG.GET", map[string]any{"last_by_subj": s.prefix + filter})
	return a.Message, err
}

func (s *stream) next(filter string, from uint64) (message, error) {
	a, err := s.ask("MSG.GET", map[string]any{"next_by_subj": s.prefix + filter, "seq": max(from, 1)})
	return a.Message, err
}

func (s *stream) state() (jetstream.StreamState, error) {
	a, err := s.ask("INFO", map[string]any{})
	return a.State, err
}

func (s *stream) remove(seq uint64) error {
	_, err := s.ask("MSG.DELETE", map[string]any{"seq": seq, "no_erase": true})
	return err
}

// purge removes the messages that match and come before a sequence number above 1, or with 0 all that match.
func (s *stream) purge(filter string, before uint64) error {
	_, err := s.ask("PURGE", map[string]any{"filter": s.prefix + filter, "seq": before})
	return err
}

// publish is false if what an option expects is not so.
func (s *stream) publish(subject string, data []byte, options ...jetstream.PublishOpt) (stored bool, _ error) {
	const notLast, inProgress = 10071, 10164
	err := s.do(func(ctx context.Context) error {
		_, err := s.js.Publish(ctx, s.prefix+subject, data, options...)
		if refusal, ok := errors.AsType[*jetstream.APIError](err); ok && (refusal.ErrorCode == notLast || refusal.ErrorCode == inProgress) {
			return nil
		}
		stored = err == nil
		return err
	})
	return stored, err
}

// replace publishes only if the last message that matches filter is old.
func (s *stream) replace(filter string, old message, subject string, data []byte) (bool, error) {
	stored, err := s.publish(subject, data, jetstream.WithExpectLastSequenceForSubject(old.Seq, s.prefix+filter))
	if stored && old.Seq != 0 && old.Subject != subject {
		_ = s.remove(old.Seq) // readers take the last, and Trim removes what is left
	}
	return stored, err
}

// all yields the messages that match, from a sequence number on. They may come from a copy that is behind.
func (s *stream) all(filter string, from uint64) iter.Seq2[message, error] {
	const batch, batchBytes = 1000, 8 << 20
	return func(yield func(message, error) bool) {
		for more := true; more; {
			var page []message
			more = false
			err := s.do(func(ctx context.Context) error {
				found, err := jetstreamext.GetBatch(ctx, s.js, s.config.Name, batch,
					jetstreamext.GetBatchSubject(s.prefix+filter), jetstreamext.GetBatchSeq(max(from, 1)), jetstreamext.GetBatchMaxBytes(batchBytes))
				if err != nil {
					return err
				}
				for m, err := range found {
					if errors.Is(err, jetstreamext.ErrNoMessages) {
						break
					} else if err != nil {
						return err
					}
					page = append(page, message{strings.TrimPrefix(m.Subject, s.prefix), m.Sequence, m.Data, m.Time})
					from, more = m.Sequence+1, m.Header.Get("Nats-Num-Pending") != "0"
				}
				return ctx.Err()
			})
			if err != nil {
				yield(message{}, err)
				return
			}
			for _, m := range page {
				if !yield(m, nil) {
					return
				}
			}
		}
	}
}

// partSize is how much of something large goes in one message.
func (s *stream) partSize() int { return int(max(min(s.conn.MaxPayload(), 1<<20)/2, 1024)) }
