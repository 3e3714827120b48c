package natsstore

import (
	"encoding/json"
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

// takeKey is false if another call has the key. It waits for one that is about to.
func (s *Store) takeKey(r *toolkit.Record) (bool, error) {
	for ; ; time.Sleep(10 * time.Millisecond) {
		old, holder, err := s.holder(r.Key)
		free := old.Seq == 0
		if holder == nil && err == nil && !free {
			free, err = s.fence(old, r.Key)
		}
		if free && err == nil {
			free, err = s.replace("key.*."+token(r.Key), old, "key."+phaseOf(r)+"."+token(r.Key), []byte(r.ID))
		}
		if free || holder != nil || err != nil {
			return free && err == nil, err
		}
	}
}

// fence makes sure that the call which last took a key does not hold it, and never will. If that call has
// not been stored in time, an expired one is put in its way.
func (s *Store) fence(taken message, key string) (bool, error) {
	id := string(taken.Data)
	_, e, err := s.read(id)
	switch {
	case !errors.Is(err, toolkit.ErrUnknown):
		return err == nil && (e.Key != key || e.expired(time.Now())), err
	case taken.Subject != "key."+open+"."+token(key): // it has ended, and been purged
		return true, nil
	case time.Since(taken.Time) < keyTime:
		return false, nil
	}
	data, _ := json.Marshal(toolkit.Record{ID: id, State: toolkit.Done, Status: toolkit.Expired})
	return s.replace("call.*."+token(id), message{}, "call."+fenced+"."+token(id), data)
}

// ageKey moves a key to just after its ended call, with which Trim then removes it.
func (s *Store) ageKey(key, id string) {
	filter := "key.*." + token(key)
	if old, _ := s.last(filter); string(old.Data) == id {
		_, _ = s.replace(filter, old, "key."+done+"."+token(key), old.Data)
	}
}
