package toolkit

import (
	"container/list"
	"context"
	"maps"
	"sync"
	"time"
)

// MemoryStore returns a Store that lasts as long as the process. It is a kit's default.
func MemoryStore() Store {
	return &memory{byID: map[string]*list.Element{}, byKey: map[string]*Record{}, open: map[string]*Record{}, grants: map[[2]string]map[string]bool{}}
}

type memory struct {
	mu     sync.Mutex
	order  list.List // of *Record, the oldest first
	byID   map[string]*list.Element
	byKey  map[string]*Record
	open   map[string]*Record // by ID
	size   int64
	grants map[[2]string]map[string]bool
}

func (r *Record) size() int64 {
	const fixed, perDenial = 1024, 512
	return int64(fixed + len(r.Arguments) + len(r.Logged) + len(r.Value) + len(r.Error) + perDenial*len(r.Denials))
}

func (m *memory) index(r *Record) {
	if m.size += r.size(); r.Key != "" {
		m.byKey[r.Key] = r
	}
	if r.State != Done {
		m.open[r.ID] = r
	}
}

func (m *memory) unindex(r *Record) {
	m.size -= r.size()
	delete(m.byKey, r.Key)
	delete(m.open, r.ID)
}

func (m *memory) Create(_ context.Context, r Record) (bool, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.byKey[r.Key] != nil {
		return false, nil
	}
	m.byID[r.ID] = m.order.PushBack(&r)
	m.index(&r)
	return true, nil
}

func (m *memory) Get(_ context.Context, id string) (Record, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if e := m.byID[id]; e != nil {
		return *e.Value.(*Record), nil
	}
	return Record{}, ErrUnknown
}

func (m *memory) Swap(_ context.Context, r Record) (bool, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	e := m.byID[r.ID]
	if e == nil || e.Value.(*Record).Revision != r.Revision-1 {
		return false, nil
	}
	stored := e.Value.(*Record)
	m.unindex(stored)
	*stored = r
	m.index(stored)
	return true, nil
}

func (m *memory) List(_ context.Context, q Query) (found []Record, _ error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	add := func(r *Record) {
		if r != nil && q.Matches(r) {
			found = append(found, *r)
		}
	}
	if q.Key != "" {
		add(m.byKey[q.Key])
		return found, nil
	}
	wantsDone, open := q.Matches(&Record{State: Done}), len(m.open)
	for e := m.order.Back(); e != nil && (wantsDone || open > 0) && (q.Limit == 0 || len(found) < q.Limit); e = e.Prev() {
		r := e.Value.(*Record)
		if add(r); r.State != Done {
			open--
		}
	}
	return found, nil
}

func (m *memory) Trim(_ context.Context, now time.Time, room int64) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, goes := range []func(*Record) bool{
		func(r *Record) bool { return r.Expires.Before(now) },
		func(r *Record) bool {
			if m.size > room && r.Key != "" {
				m.size, r.Value = m.size-int64(len(r.Value)), nil
			}
			return m.size > room && r.Key == ""
		},
	} {
		for e := m.order.Front(); e != nil; {
			r, next := e.Value.(*Record), e.Next()
			if r.State == Done && goes(r) {
				m.unindex(r)
				m.order.Remove(e)
				delete(m.byID, r.ID)
			}
			e = next
		}
	}
	return nil
}

func (m *memory) Grants(_ context.Context, agent, subject string) (map[string]bool, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.grants[[2]string{agent, subject}], nil
}

func (m *memory) SetGrant(_ context.Context, agent, subject, tool string, granted bool) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	grants := map[string]bool{}
	maps.Copy(grants, m.grants[[2]string{agent, subject}])
	grants[tool], m.grants[[2]string{agent, subject}] = granted, grants
	return nil
}
