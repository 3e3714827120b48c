package natsstore

import (
	"context"
	"encoding/json"
	"strings"
	"time"
)

// Trim is as in toolkit.Store. It takes ended calls to expire in the order in which they ended.
func (s *Store) Trim(_ context.Context, now time.Time, room int64) error {
	if err := s.removeOutdated(); err != nil {
		return err
	}
	state, err := s.state()
	if err != nil {
		return err
	}
	edge, err := s.lastExpired(now, state.FirstSeq, state.LastSeq)
	if edge != 0 && err == nil {
		err = s.purgeThrough(edge, done, kept, fenced)
	}
	for step := (state.LastSeq - state.FirstSeq) / 32; err == nil; {
		if state, err = s.state(); err != nil || int64(state.Bytes) <= room {
			break
		}
		var m message
		if m, err = s.nextEnded(max(edge+1, state.FirstSeq) + step); m.Seq == 0 {
			break
		}
		edge, err = m.Seq, s.purgeThrough(m.Seq, done)
	}
	return err
}

// removeOutdated finishes the moves that a crash has interrupted. Otherwise, purging a call would bring back its open state.
func (s *Store) removeOutdated() error {
	for m, err := range s.all("call."+open+".*", 0) {
		var last message
		if err == nil {
			last, err = s.last(strings.Replace(m.Subject, open, "*", 1))
		}
		if err == nil && last.Seq != 0 && last.Subject != m.Subject {
			err = s.remove(m.Seq)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) nextEnded(from uint64) (message, error) {
	plain, err := s.next("call."+done+".*", from)
	if err != nil {
		return plain, err
	}
	keyed, err := s.next("call."+kept+".*", from)
	if plain.Seq == 0 || keyed.Seq != 0 && keyed.Seq < plain.Seq {
		return keyed, err
	}
	return plain, err
}

// lastExpired searches by halves. It returns 0 if no call has expired.
func (s *Store) lastExpired(now time.Time, low, high uint64) (found uint64, _ error) {
	for low = max(low, 1); low <= high; {
		middle := low + (high-low)/2
		m, err := s.nextEnded(middle)
		var e envelope
		if m.Seq != 0 && err == nil {
			err = json.Unmarshal(m.Data, &e)
		}
		if err != nil {
			return 0, err
		}
		if e.expired(now) {
			found, low = m.Seq, m.Seq+1
		} else {
			high = middle - 1
		}
	}
	return found, nil
}

// purgeThrough removes the calls in some phases up to a sequence number, and the large values of all that have ended.
func (s *Store) purgeThrough(seq uint64, phases ...string) error {
	filters := []string{"part." + done + ".>"}
	for _, phase := range phases {
		if filters = append(filters, "call."+phase+".*"); phase == kept {
			filters = append(filters, "key."+done+".*")
		}
	}
	for _, filter := range filters {
		if err := s.purge(filter, seq+1); err != nil {
			return err
		}
	}
	return nil
}
