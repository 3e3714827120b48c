package toolkit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"
	"go.uber.org/zap"
)

// Options configure a Kit. The zero value keeps everything in memory, and shows every agent every tool.
type Options struct {
	Agents map[string][]string // as in Catalog
	Lock   *Lock

	Store  Store       // default: MemoryStore()
	Audit  Auditor     // default: none
	Logger *zap.Logger // default: none
	// Scope names this set of tools among the kits that share the store. A kit leaves alone the approved
	// calls of another scope.
	Scope string

	// Approver, if set, is asked during Call, which then goes on. If it returns nil or an error, the call
	// stays pending.
	Approver func(context.Context, Approval) (*Decision, error)
	// Middleware wraps every attempt; the first is outermost.
	Middleware []Middleware

	ApprovalTTL time.Duration // how long a call waits for a decision, and again to be run; default 1 h
	Retention   time.Duration // how long an outcome is kept; default 24 h
	// Room is about how many bytes the outcomes may take. Beyond it, the oldest go early; one that has an
	// idempotency key loses only its value. The default is 64 MiB.
	Room int64
	// Lease is how long after its process dies a running call becomes UnknownOutcome; default 10 s.
	Lease time.Duration

	// Total and PerAgent bound the calls. The defaults are {128, 1024, 1000, 32} and {16, 256, 200, 8}.
	Total, PerAgent Limits
}

// Limits bound how many calls there are of each kind. Beyond one, a call is Busy.
type Limits struct {
	Running int
	Queued  int // each waits up to 10 s for its turn to run
	Pending int // awaiting approval
	Paused  int // scripts, which count as running too
}

func (l Limits) or(d Limits) Limits {
	return Limits{cmp.Or(l.Running, d.Running), cmp.Or(l.Queued, d.Queued), cmp.Or(l.Pending, d.Pending), cmp.Or(l.Paused, d.Paused)}
}

// Kit is a set of tools behind the gate. It is safe for concurrent use, and its tools can change while
// calls run.
type Kit struct {
	options Options
	id      string
	store   Store
	audit   Auditor
	logger  *zap.Logger

	catalog atomic.Pointer[catalog]
	editing sync.Mutex
	asking  sync.Mutex // counting the pending calls, and adding one
	asked   []string   // under asking: the calls made pending that Serve has yet to hear of

	admission   admission
	subscribers subscribers
	serving     atomic.Bool
	decisions   chan struct{} // wakes Serve
	written     atomic.Int64  // bytes of records since the last trim
	trimmed     atomic.Int64  // when that was
	outage      atomic.Int64  // when the state was last out of reach

	mu      sync.Mutex
	flights map[string]*flight
	changed chan struct{} // closed when a call changes in a way that someone may be waiting for
	closed  bool
}

// New returns a kit without tools. It starts nothing that has to be stopped.
func New(options Options) *Kit {
	options.ApprovalTTL, options.Retention = cmp.Or(options.ApprovalTTL, time.Hour), cmp.Or(options.Retention, 24*time.Hour)
	options.Room, options.Lease = cmp.Or(options.Room, 64<<20), cmp.Or(options.Lease, 10*time.Second)
	options.Total, options.PerAgent = options.Total.or(Limits{128, 1024, 1000, 32}), options.PerAgent.or(Limits{16, 256, 200, 8})
	k := &Kit{options: options, id: uuid.NewString(), store: options.Store, audit: options.Audit, logger: options.Logger, flights: map[string]*flight{}}
	if k.store == nil {
		k.store = MemoryStore()
	}
	if k.logger == nil {
		k.logger = zap.NewNop()
	}
	k.admission = newAdmission(options.Total, options.PerAgent)
	k.decisions = make(chan struct{}, 1)
	k.subscribers.missed = map[chan Event]int{}
	k.catalog.Store(new(newCatalog(options.Agents, options.Lock, nil)))
	return k
}

// changes returns a channel that is closed at the next call of notify.
func (k *Kit) changes() <-chan struct{} {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.changed == nil {
		k.changed = make(chan struct{})
	}
	return k.changed
}

func (k *Kit) notify() {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.changed != nil {
		close(k.changed)
		k.changed = nil
	}
}

var errClosing = errors.New("belljar is shutting down")

// Close makes new calls Busy, ends paused scripts, and waits for the running calls. When ctx ends, it
// cancels them and waits for that. Pending calls stay in the store, which it does not close.
func (k *Kit) Close(ctx context.Context) {
	for {
		changed := k.changes()
		k.mu.Lock()
		k.closed = true
		left := len(k.flights)
		for _, f := range k.flights {
			if ctx.Err() != nil || f.paused.Load() {
				f.cancel(errClosing)
			}
		}
		k.mu.Unlock()
		if left == 0 {
			return
		} else if ctx.Err() != nil {
			<-changed
			continue
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}

// ErrInvalid means that a name in a call is too long, or is not text.
var ErrInvalid = errors.New("an agent, subject, approver or key must be up to 256 bytes of UTF-8")

func checkNames(names ...string) error {
	for _, name := range names {
		if len(name) > maxName || !utf8.ValidString(name) {
			return fmt.Errorf("%.40q: %w", name, ErrInvalid)
		}
	}
	return nil
}

// tidy trims the store now and then, as calls end.
func (k *Kit) tidy(ctx context.Context, r *Record) {
	now := time.Now()
	last := k.trimmed.Load()
	if k.written.Add(r.size()) < k.options.Room/4 && now.Sub(time.Unix(0, last)) < min(time.Minute, k.options.Retention) || !k.trimmed.CompareAndSwap(last, now.UnixNano()) {
		return
	}
	k.written.Store(0)
	_, err := k.open(ctx) // which ends the calls that nobody came back for
	if err = errors.Join(err, k.store.Trim(ctx, now, k.options.Room)); err != nil {
		k.logger.Error("old outcomes cannot be removed", zap.Error(err))
	}
}
