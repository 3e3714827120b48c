package sandboxed

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"github.com/belljar/belljar/engine"
	"github.com/belljar/belljar/policy"
	"github.com/belljar/belljar/runtimes/python"
	"github.com/belljar/belljar/toolkit"
)

// SessionLimits bound the sessions of all agents together. One agent can have half of each.
type SessionLimits struct {
	Max    int           // default 2,048
	Memory int64         // bytes of saved state; default 4 GiB
	Idle   time.Duration // after which one expires; default 30 min
}

// Sessions are the live sessions of execute_python. They are in memory, and end with the process.
type Sessions struct {
	mu     sync.Mutex
	limits SessionLimits
	byID   map[string]*session
	total  usage
	agents map[string]usage
}

type usage struct {
	count int
	bytes int64
}

type owner struct{ agent, subject string }

type session struct {
	owner
	id, policy string
	turn       chan struct{}
	paused     atomic.Bool

	// Under Sessions.mu:
	state  *python.Session
	bytes  int64
	users  int
	expiry *time.Timer
	used   time.Time
}

// NewSessions returns an empty set.
func NewSessions(limits SessionLimits) *Sessions {
	s := &Sessions{byID: map[string]*session{}, agents: map[string]usage{}}
	s.Update(limits, nil)
	return s
}

// Update changes the limits, and ends the sessions that were not begun under a policy like pol. Those that
// are over the limits stay, but cannot grow.
func (s *Sessions) Update(l SessionLimits, pol *policy.Policy) {
	s.endUnless(pol.Digest())
	s.mu.Lock()
	defer s.mu.Unlock()
	s.limits = SessionLimits{cmp.Or(l.Max, 2048), cmp.Or(l.Memory, 4<<30), cmp.Or(l.Idle, 30*time.Minute)}
}

// Usage returns how many sessions there are, and the bytes that they hold.
func (s *Sessions) Usage() (count int, bytes int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.total.count, s.total.bytes
}

// End ends them all.
func (s *Sessions) End() { s.endUnless("") }

func (s *Sessions) endUnless(digest string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, one := range s.byID {
		if one.policy != digest {
			s.remove(one)
		}
	}
}

func (s *Sessions) remove(one *session) {
	if s.byID[one.id] == one {
		delete(s.byID, one.id)
		s.charge(one.agent, -1, -one.bytes)
		one.expiry.Stop()
		one.state.Close()
	}
}

// charge refuses growth beyond a limit.
func (s *Sessions) charge(agent string, count int, bytes int64) bool {
	own := s.agents[agent]
	own, total := usage{own.count + count, own.bytes + bytes}, usage{s.total.count + count, s.total.bytes + bytes}
	if count > 0 && (total.count > s.limits.Max || own.count > (s.limits.Max+1)/2) || bytes > 0 && (total.bytes > s.limits.Memory || own.bytes > s.limits.Memory/2) {
		return false
	}
	if s.total, s.agents[agent] = total, own; own.count == 0 {
		delete(s.agents, agent)
	}
	return true
}

// turn is one call's claim on a session.
type turn struct {
	py *python.Interpreter
	owner
	policy, id string
	fork       bool
	bridge     *bridge
}

// find returns the session that a call is to run in, making it if need be. It must be followed by leave.
func (s *Sessions) find(t turn) (*session, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	one := s.byID[t.id]
	var state *python.Session
	switch {
	case t.id == "new":
		state = t.py.NewSession()
	case one == nil || one.owner != t.owner || one.policy != t.policy:
		return nil, toolkit.Refuse(`the session %.60q is unknown or has expired: one ends after %v without a call, when the policy changes, and when the server stops. `+
			`Nothing was run. Pass session "new", and run your earlier code again`, t.id, s.limits.Idle)
	case t.fork:
		state, one.used = one.state.Fork(), time.Now()
	}
	if state != nil {
		one = &session{owner: t.owner, id: t.bridge.gate.Place() + uuid.NewString(), policy: t.policy, turn: make(chan struct{}, 1), state: state, bytes: state.Size()}
		if !s.charge(t.agent, 1, one.bytes) {
			state.Close()
			return nil, &toolkit.Error{Status: toolkit.Busy, Message: "there are too many sessions, or they hold too much; nothing was run. Continue one that you have, or run without a session"}
		}
		s.byID[one.id], one.expiry = one, time.AfterFunc(s.limits.Idle, func() { s.expire(one) })
	}
	one.users++
	return one, nil
}

func (s *Sessions) leave(one *session, remove bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if one.users, one.used = one.users-1, time.Now(); remove {
		s.remove(one)
	}
}

func (s *Sessions) expire(one *session) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch left := s.limits.Idle - time.Since(one.used); {
	case s.byID[one.id] != one:
	case one.users > 0:
		one.expiry.Reset(s.limits.Idle)
	case left > 0:
		one.expiry.Reset(left)
	default:
		s.remove(one)
	}
}

const (
	turnTime   = 30 * time.Second
	rolledBack = "The session was rolled back to the end of its last completed call; writes to mounted files and tool calls were not undone."
)

func (one *session) await(ctx context.Context) error {
	if !one.paused.Load() {
		select {
		case one.turn <- struct{}{}:
			return nil
		case <-ctx.Done():
			return &toolkit.Error{Status: toolkit.Canceled, Message: "the call was canceled before it ran"}
		case <-time.After(turnTime):
		}
	}
	return &toolkit.Error{Status: toolkit.Busy, Message: "the session is running another call, or is paused for an approval; nothing was run. Wait for that call, or pass fork"}
}

func (s *Sessions) run(ctx context.Context, t turn, request python.Request, value *Result) (_ *engine.Result, err error) {
	one, err := s.find(t)
	if err != nil {
		return nil, err
	}
	defer func() { s.leave(one, err != nil && one.id != t.id) }() // nobody would learn a new one's ID
	if err := one.await(ctx); err != nil {
		return nil, err
	}
	defer func() { <-one.turn }()
	t.bridge.paused = &one.paused

	s.mu.Lock()
	state := one.state
	s.mu.Unlock()
	before := state.Fork()
	defer func() { before.Close() }()
	result, kept, err := state.Run(ctx, request)
	if err != nil {
		return nil, err
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	value.Session, value.RolledBack = one.id, !kept
	switch size := state.Size(); {
	case s.byID[one.id] != one:
		value.Session, value.RolledBack, value.Note = "", false, "The session has ended, as its policy changed."
	case s.charge(one.agent, 0, size-one.bytes):
		one.bytes = size
	default:
		one.state, before, value.RolledBack = before, state, true
		result.Status, result.ExitCode, result.Value = engine.OutOfMemory, 137, nil
		result.Error = &engine.Failure{Type: "OutOfMemory", Message: fmt.Sprintf("the code ran, but the sessions have no room to keep its %d MiB of state; keep less in variables and /work", size>>20)}
	}
	if value.RolledBack {
		value.Note = rolledBack
	}
	return result, nil
}
