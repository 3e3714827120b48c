package config

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/belljar/belljar/engine"
	"github.com/belljar/belljar/internal/userdir"
	"github.com/belljar/belljar/toolkit"
	"github.com/belljar/belljar/toolkit/audit"
	"github.com/belljar/belljar/toolkit/internal/cluster"
	"github.com/belljar/belljar/toolkit/internal/natsstore"
	"github.com/belljar/belljar/toolkit/sandboxed"
	"github.com/belljar/belljar/toolkit/sqlitestore"
)

// Options configure a Service. The zero value is ready to use, once the image has been built.
type Options struct {
	Logger *zap.Logger
	// Warn, if set, hears what is valid but risky, each time the configuration is loaded.
	Warn func(warning string)
	// Build, if set, is how a missing image comes to be. Without it, nothing is downloaded.
	Build func(ctx context.Context, image string, progress func(doing string, fraction float64)) error
	// Background is for servers. Python is started at once, and calls that come while its image is being
	// built are Busy. Python's tools appear when it is ready.
	Background bool
	// RequireLock refuses a configuration that has no lock.
	RequireLock bool
	// NoTools leaves out the tools, for deciding calls and looking them up.
	NoTools bool
	// Out is a folder that gets the files which execute_python writes in /work.
	Out string
	// Backend is as in engine.Options.
	Backend string
	// Middleware is as in toolkit.Options.
	Middleware []toolkit.Middleware
}

// Service is a toolkit that follows a configuration.
type Service struct {
	Kit *toolkit.Kit

	options  Options
	engine   *engine.Engine
	python   *interpreter
	sessions *sandboxed.Sessions
	state    []io.Closer
	conn     *cluster.Conn   // in a cluster
	worker   *cluster.Worker // if it is not a replica there
	cancel   context.CancelFunc
	config   atomic.Pointer[Config]

	mu      sync.Mutex // over loading
	current *set
	retired map[*set]*time.Timer
	closed  bool
}

// Stored outcomes can take this many bytes.
const room = 1 << 30

// newService makes what assembling tools needs, and no state.
func newService(c *Config, options Options) (*Service, error) {
	if options.Logger == nil {
		options.Logger = zap.NewNop()
	}
	if options.Warn == nil {
		options.Warn = func(string) {}
	}
	state, _ := c.StateDir() // Open minds if there is none
	sandbox, err := engine.New(engine.Options{StateDir: state, Backend: options.Backend})
	if err != nil {
		return nil, err
	}
	s := &Service{options: options, engine: sandbox, sessions: sandboxed.NewSessions(c.sessions), retired: map[*set]*time.Timer{}}
	s.python = &interpreter{engine: sandbox, image: c.chooseImage(), options: options, built: s.completeLoading}
	s.python.ctx, s.cancel = context.WithCancel(context.Background())
	s.config.Store(c)
	return s, nil
}

// openState opens the store and the log: in the state folder, or in a cluster's streams.
func (s *Service) openState(c *Config, dir string) (toolkit.Store, toolkit.Auditor, error) {
	if c.clustered() {
		conn, streams, err := c.connect(s.options.Background, s.options.Logger)
		if s.conn = conn; err != nil {
			return nil, nil, err
		}
		return natsstore.New(streams), natsstore.NewLog(streams), nil
	}
	store, err := sqlitestore.Open(filepath.Join(dir, "calls.db"))
	log := audit.Open(dir, audit.Options{})
	s.state = []io.Closer{store, log}
	return store, log, err
}

// Open assembles a configuration's toolkit on its state folder, which it creates if need be. With a cluster
// it is a replica: the state is in JetStream, and workers run the guests.
func Open(ctx context.Context, c *Config, options Options) (*Service, error) {
	state, err := c.StateDir()
	if err == nil {
		err = userdir.Ensure(state)
	}
	var s *Service
	if err == nil {
		s, err = newService(c, options)
	}
	if err != nil {
		return nil, err
	}
	store, log, err := s.openState(c, state)
	if err != nil {
		return nil, err
	}
	s.Kit = toolkit.New(toolkit.Options{
		Store: store, Audit: log, Logger: s.options.Logger, Scope: c.scope(state), Middleware: options.Middleware, Room: room,
		ApprovalTTL: time.Duration(c.gate.approvalTTL), Retention: time.Duration(c.gate.retention), Lease: time.Duration(c.gate.lease),
		Total: c.gate.total, PerAgent: c.gate.perAgent,
	})
	if options.NoTools {
		return s, nil
	}
	defer context.AfterFunc(ctx, s.cancel)()
	if err := s.Reload(ctx, c); err != nil {
		return nil, errors.Join(err, s.Close(ctx))
	}
	if options.Background && s.isReplica() {
		go s.watchForWorkers()
	} else if options.Background && c.python != nil {
		s.python.begin()
	}
	return s, nil
}

// Config returns the configuration in force.
func (s *Service) Config() *Config { return s.config.Load() }

// Sessions returns the live sessions of execute_python.
func (s *Service) Sessions() *sandboxed.Sessions { return s.sessions }

// Reload replaces the tools, policies, agents and lock as one set, or on any mistake leaves them as they
// were. Sessions and paused scripts end if their policy has changed.
func (s *Service) Reload(ctx context.Context, c *Config) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if was := s.Config(); s.closed {
		return errors.New("the service has been closed")
	} else if c.state != was.state || c.gate != was.gate || c.cluster != was.cluster || c.image != was.image && c.chooseImage() != s.python.image {
		return errors.New("state, cluster, image, approval_ttl, retention, lease and limits cannot change while belljar runs; restart it")
	}
	lock, err := c.readLock()
	if err != nil {
		return err
	} else if lock == nil && s.options.RequireLock {
		return errors.New("there is no lock; review the tools, and run `belljar tools lock`")
	}
	next, err := s.assemble(ctx, c, false)
	if err != nil {
		return err
	}
	if err = s.compare(next, lock); err == nil && s.worker != nil {
		err = s.offer(next, lock)
	} else if err == nil {
		s.load(ctx, next, lock)
	}
	if err != nil {
		next.close()
		return err
	}
	s.replace(next)
	for _, warning := range next.warnings {
		s.options.Warn(warning)
	}
	return nil
}

func (s *Service) load(ctx context.Context, next *set, lock *toolkit.Lock) {
	catalog := toolkit.Catalog{Tools: next.list(), Agents: next.agents(), Lock: lock}
	if next.partial && s.isReplica() {
		catalog.Loading = s.awaitWorker
	} else if next.partial {
		catalog.Loading = s.python.status
	}
	if err := s.Kit.Load(context.WithoutCancel(ctx), catalog); err != nil { // the tools have been checked, so it is the store's
		s.options.Logger.Error("waiting calls could not be checked against the new tools", zap.Error(err))
	}
}

// compare notes how a set differs from the lock.
func (s *Service) compare(next *set, lock *toolkit.Lock) error {
	now, err := toolkit.NewLock(next.list()...)
	if err != nil || lock == nil {
		if next.config.file != "" && s.options.Background && !next.partial {
			next.warnings = append(next.warnings, "there is no lock, so a changed tool or policy takes effect unreviewed; run `belljar tools lock`")
		}
		return err
	}
	for _, d := range lock.Compare(now) {
		text := fmt.Sprintf("%s does not match the lock, and will not run: %s; review it, and run `belljar tools lock`", d.Tool, d.Message)
		if next.tools[d.Tool] != nil {
			next.warnings = append(next.warnings, text)
		}
	}
	return nil
}

// retireTime is longer than a call can queue between finding its tool and starting it.
const retireTime = 30 * time.Second

func (s *Service) replace(next *set) {
	c, old := next.config, s.current
	s.current = next
	s.config.Store(c)
	if c.python == nil || old != nil && old.config.python != nil && old.config.python.policy.path != c.python.policy.path {
		s.sessions.End()
	}
	if c.python != nil {
		s.sessions.Update(c.sessions, c.python.policy.Policy)
	}
	if old != nil && len(old.closers) > 0 {
		s.retired[old] = time.AfterFunc(retireTime, func() {
			old.retire()
			s.mu.Lock()
			defer s.mu.Unlock()
			delete(s.retired, old)
		})
	}
}

func (s *Service) isPartial() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.current != nil && s.current.partial
}

// completeLoading adds the tools that waited for the image, or for a worker.
func (s *Service) completeLoading() {
	if !s.isPartial() {
		return
	}
	if err := s.Reload(s.python.ctx, s.Config()); err != nil && s.python.ctx.Err() == nil {
		s.options.Logger.Error("the tools cannot be loaded", zap.Error(err))
		s.python.say("some tools could not be loaded; tell the operator, whose log has the details")
	}
}

// Close waits for the running calls until ctx ends, cancels the rest, and frees everything.
func (s *Service) Close(ctx context.Context) error {
	if s.Kit != nil {
		s.Kit.Close(ctx)
	} else if s.worker != nil {
		s.worker.Close(ctx)
	}
	s.cancel()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil
	}
	s.closed = true
	for old, timer := range s.retired {
		if timer.Stop() {
			old.close()
		}
	}
	if s.current != nil {
		s.current.close()
	}
	s.sessions.End()
	if s.conn != nil {
		s.conn.Close()
	}
	err := s.python.close()
	for _, closer := range s.state {
		err = errors.Join(err, closer.Close())
	}
	return err
}
