package natsstore

import (
	"errors"
	"time"

	"github.com/belljar/belljar/toolkit"
)

// keyTime is how long a process has, after taking a key, to store its call.
const keyTime = 2 * requestTime

// holder returns a key's message, and the call that has the key, if any does.
func (s *Store) holder(key string) (message, *envelope, error) {
	m, err := s.last("key.*." + token(key))
	if m.Seq == 0 {
		return m, nil, err
	}
	_, e, err := s.read(string(m.Data))
	if errors.Is(err, toolkit.ErrUnknown) || err == nil && (e.Key != key || e.expired(time.Now())) {
		return m, nil, nil
	} else if err != nil {
		return m, nil, err
	}
	return m, &e, nil
}

func (e *envelope) expired(now time.Time) bool {
	return e.State == toolkit.Done && e.Expires.Before(now)
}

// takeKey is false if another call has the key, or is about to.
func (s *Store) takeKey(r *toolkit.Record) (bool, error) {
	old, holder, err := s.holder(r.Key)
	if holder != nil || err != nil {
		return false, err
	}
	if old.Seq != 0 {
		if free, err := s.fence(old, r.Key); !free {
			time.Sleep(10 * time.Millisecond) // the caller will ask again
			return false, err
		}
	}
	return s.replace("key.*."+token(r.Key), old, "key."+phaseOf(r)+"."+token(r.Key), []byte(r.ID))
}

// fence makes sure that the call which last took a key does not hold it, and never will. If that call was
// never stored, an ended one is put in its way.
func (s *Store) fence(taken message, key string) (bool, error) {
	_, e, err := s.read(string(taken.Data))
	if !errors.Is(err, toolkit.ErrUnknown) {
		return err == nil && (e.Key != key || e.expired(time.Now())), err
	} else if time.Since(taken.Time) < keyTime && taken.Subject == "key."+open+"."+token(key) {
		return false, nil
	}
	return s.write(toolkit.Record{ID: string(taken.Data), State: toolkit.Done, Status: toolkit.Expired, Expires: time.Now().Add(keyTime)}, message{}, envelope{})
}

// ageKey moves a key to just after its ended call, with which Trim then removes it.
func (s *Store) ageKey(key, id string) {
	filter := "key.*." + token(key)
	if old, _ := s.last(filter); string(old.Data) == id {
		_, _ = s.replace(filter, old, "key."+done+"."+token(key), old.Data)
	}
}
