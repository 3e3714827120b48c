package natsstore

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/belljar/belljar/toolkit"
	"github.com/belljar/belljar/toolkit/internal/tree"
)

// Store is a toolkit.Store. Its stream holds one message for each of these subjects:
//
//	call.PHASE.ID         an envelope
//	part.PHASE.ID.SUM.N   a piece of a field that is too large for that
//	key.PHASE.KEY         the ID of the call that has an idempotency key
//	grants.OWNER          the grants of an agent and subject
//
// The phase is in the subject so that open calls can be listed, and ended ones purged, with one request.
type Store struct{ *stream }

// The phases. Only a call is ever kept, if it has ended and has a key; or fenced, if it was never stored.
const open, done, kept, fenced = "open", "done", "kept", "fenced"

func phaseOf(r *toolkit.Record) string {
	if r.State == toolkit.Done {
		return done
	}
	return open
}

// New touches nothing until the store is used. Whoever can publish to its stream can approve calls.
func New(o Options) *Store {
	return &Store{newStream(o, "state", jetstream.StreamConfig{MaxMsgsPerSubject: 1})}
}

var plainToken = regexp.MustCompile(`^[A-Za-z0-9-]{1,64}$`)

// token makes any text one word of a subject.
func token(text string) string {
	if plainToken.MatchString(text) {
		return text
	}
	return fmt.Sprintf("_%x", sha256.Sum256([]byte(text)))
}

type envelope struct {
	toolkit.Record
	// Order is when it was first stored.
	Order int64 `json:"order"`
	// Parts has the fields that are stored apart.
	Parts map[string]parts `json:"parts,omitempty"`
}

// read returns ErrUnknown, and no message, if there is no such call.
func (s *Store) read(id string) (m message, e envelope, err error) {
	if m, err = s.last("call.*." + token(id)); err == nil && m.Seq == 0 {
		return m, e, toolkit.ErrUnknown
	} else if err != nil {
		return m, e, err
	}
	err = json.Unmarshal(m.Data, &e)
	return m, e, err
}

// write stores a record in place of the message old, which held was.
func (s *Store) write(r toolkit.Record, old message, was envelope) (bool, error) {
	e, phase := envelope{Record: r, Order: cmp.Or(was.Order, time.Now().UnixNano())}, phaseOf(&r)
	if err := s.storeParts(&e, was); err != nil {
		return false, err
	}
	if phase == done && r.Key != "" {
		phase = kept
	}
	data, err := tree.Marshal(e)
	if err != nil {
		return false, err
	}
	return s.replace("call.*."+token(r.ID), old, "call."+phase+"."+token(r.ID), data)
}

// Create is as in toolkit.Store.
func (s *Store) Create(_ context.Context, r toolkit.Record) (bool, error) {
	if r.Key != "" {
		if taken, err := s.takeKey(&r); !taken {
			return false, err
		}
	}
	created, err := s.write(r, message{}, envelope{})
	if !created && err == nil {
		err = fmt.Errorf("%w: storing the call took too long", toolkit.ErrUnavailable)
	}
	return created, err
}

// Get is as in toolkit.Store.
func (s *Store) Get(_ context.Context, id string) (toolkit.Record, error) {
	for seen := uint64(0); ; {
		m, e, err := s.read(id)
		if err == nil {
			err = s.loadParts(&e)
		}
		if !errors.Is(err, errNoPart) || m.Seq == seen { // the call may have ended meanwhile
			return e.Record, err
		}
		seen = m.Seq
	}
}

// Swap is as in toolkit.Store.
func (s *Store) Swap(_ context.Context, r toolkit.Record) (bool, error) {
	old, was, err := s.read(r.ID)
	if errors.Is(err, toolkit.ErrUnknown) || err == nil && was.Revision != r.Revision-1 {
		return false, nil
	} else if err != nil {
		return false, err
	}
	swapped, err := s.write(r, old, was)
	if swapped && r.State == toolkit.Done { // what is left undone here only takes room
		if was.Key != "" {
			s.ageKey(was.Key, r.ID)
		}
		if was.Parts != nil {
			_ = s.purge("part."+open+"."+token(r.ID)+".>", 0)
		}
	}
	return swapped, err
}

// List is as in toolkit.Store. Besides Values, it leaves out Arguments and Logged if they are long.
func (s *Store) List(_ context.Context, q toolkit.Query) (records []toolkit.Record, err error) {
	var found []envelope
	switch {
	case q.Key != "":
		var holder *envelope
		if _, holder, err = s.holder(q.Key); holder != nil {
			found = append(found, *holder)
		}
	case q.Matches(&toolkit.Record{State: toolkit.Done}):
		found, err = s.latest(q)
	default:
		found, err = s.matching(q, "call."+open+".*", 0)
	}
	slices.SortFunc(found, func(a, b envelope) int { return cmp.Compare(b.Order, a.Order) })
	for _, e := range found {
		if q.Matches(&e.Record) && (q.Limit == 0 || len(records) < q.Limit) {
			records = append(records, e.Record)
		}
	}
	return records, err
}

func (s *Store) matching(q toolkit.Query, filter string, from uint64) (found []envelope, _ error) {
	for m, err := range s.all(filter, from) {
		var e envelope
		if err == nil {
			err = json.Unmarshal(m.Data, &e)
		}
		if err != nil {
			return nil, err
		} else if q.Matches(&e.Record) && !strings.HasPrefix(m.Subject, "call."+fenced) {
			found = append(found, e)
		}
	}
	return found, nil
}

// latest reads ever more of the stream's end, since it cannot be read backwards.
func (s *Store) latest(q toolkit.Query) (found []envelope, _ error) {
	state, err := s.state()
	for span := 8 * uint64(q.Limit); err == nil; span *= 4 {
		from := state.LastSeq - min(cmp.Or(span, state.LastSeq), state.LastSeq)
		if found, err = s.matching(q, "call.>", from); len(found) >= q.Limit || from <= state.FirstSeq {
			break
		}
	}
	return found, err
}

func (s *Store) grants(agent, subject string) (m message, grants map[string]bool, err error) {
	owner := "grants." + token(fmt.Sprintf("%q %q", agent, subject))
	if m, err = s.last(owner); m.Seq != 0 {
		err = json.Unmarshal(m.Data, &grants)
		return m, grants, err
	}
	return message{Subject: owner}, map[string]bool{}, err
}

// Grants is as in toolkit.Store.
func (s *Store) Grants(_ context.Context, agent, subject string) (map[string]bool, error) {
	_, grants, err := s.grants(agent, subject)
	return grants, err
}

// SetGrant is as in toolkit.Store.
func (s *Store) SetGrant(_ context.Context, agent, subject, tool string, granted bool) error {
	for {
		old, grants, err := s.grants(agent, subject)
		if err != nil {
			return err
		}
		grants[tool] = granted
		data, _ := json.Marshal(grants)
		if stored, err := s.replace(old.Subject, old, old.Subject, data); stored || err != nil {
			return err
		}
	}
}
