package toolkit

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
)

const queueTime = 10 * time.Second

// admission bounds the calls that run, queue and are paused: of each agent, and in all.
type admission struct {
	mu       *sync.Mutex
	total    *share
	agents   map[string]*share
	perAgent Limits
}

type share struct {
	Limits
	slots         *semaphore.Weighted
	calls, paused int // the first counts the running and the queued
}

func newShare(limits Limits) *share {
	return &share{Limits: limits, slots: semaphore.NewWeighted(int64(limits.Running))}
}

func newAdmission(total, perAgent Limits) admission {
	return admission{new(sync.Mutex), newShare(total), map[string]*share{}, perAgent}
}

// count adds n to a number in an agent's share and in the total, unless either would be too many.
func (a admission) count(agent string, n int, number func(*share) (count *int, most int)) (shares [2]*share, ok bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	own := a.agents[agent]
	if own == nil {
		own = newShare(a.perAgent)
	}
	shares = [2]*share{own, a.total}
	for _, s := range shares {
		if count, most := number(s); *count+n > most {
			return shares, false
		}
	}
	for _, s := range shares {
		count, _ := number(s)
		*count += n
	}
	if a.agents[agent] = own; own.calls+own.paused == 0 {
		delete(a.agents, agent)
	}
	return shares, true
}

func calls(s *share) (*int, int) { return &s.calls, s.Running + s.Queued }

func pauses(s *share) (*int, int) { return &s.paused, s.Paused }

// admit waits briefly for a turn to run. It returns nil if none came.
func (a admission) admit(ctx context.Context, agent string) (release func()) {
	shares, ok := a.count(agent, 1, calls)
	if !ok {
		return nil
	}
	held := 0
	release = func() {
		for _, s := range shares[:held] {
			s.slots.Release(1)
		}
		a.count(agent, -1, calls)
	}
	for _, s := range shares {
		if !s.slots.TryAcquire(1) {
			brief, cancel := context.WithTimeout(ctx, queueTime)
			err := s.slots.Acquire(brief, 1)
			if cancel(); err != nil {
				release()
				return nil
			}
		}
		held++
	}
	return release
}

// pause returns nil if too many scripts are paused.
func (a admission) pause(agent string) (release func()) {
	if _, ok := a.count(agent, 1, pauses); !ok {
		return nil
	}
	return func() { a.count(agent, -1, pauses) }
}
