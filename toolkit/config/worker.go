package config

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/belljar/belljar/policy"
	"github.com/belljar/belljar/toolkit"
	"github.com/belljar/belljar/toolkit/internal/cluster"
)

// OpenWorker runs the sandboxed tools of a configuration for its cluster's replicas, up to so many calls at
// once. The Service has no Kit, and starts no other kind of tool. Close lets the running calls end.
func OpenWorker(ctx context.Context, c *Config, calls int, options Options) (*Service, error) {
	if !c.clustered() {
		return nil, errors.New("a worker needs a configuration with `cluster: {nats: URL}`")
	} else if calls < 1 {
		return nil, errors.New("a worker needs room for at least one call")
	}
	options.Background = false // it takes no call before it can run one
	s, err := newService(c, options)
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, s.cancel)()
	if s.conn, _, err = c.connect(true, s.options.Logger); err == nil {
		s.worker, err = cluster.NewWorker(s.conn, calls)
	}
	if err == nil {
		err = s.Reload(ctx, c)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close(ctx))
	}
	return s, nil
}

// prepareWorker checks what a replica need not have: the image, and the mounted folders.
func (s *Service) prepareWorker(out *set) (err error) {
	for _, pol := range out.config.policies() {
		if pol != nil {
			if _, err := policy.Load(pol.File()); err != nil {
				return err
			}
		}
	}
	if out.config.python != nil {
		if _, err := s.python.get(); err != nil {
			return err
		}
	}
	out.description.Image.Path, out.description.Functions = "", map[int][]function{}
	out.description.Digest, err = out.config.describedBy()
	return err
}

// note is called before anything has changed the tools.
func (s *set) note(from *source, tools []*toolkit.Tool) {
	place := slices.Index(s.config.sources, from)
	for _, tool := range tools {
		s.description.Functions[place] = append(s.description.Functions[place], function{tool.Spec, tool.Check != nil})
	}
}

// offer gives the worker the tools that match its own lock.
func (s *Service) offer(next *set, lock *toolkit.Lock) error {
	now, err := toolkit.NewLock(next.list()...)
	text, failure := json.Marshal(next.description)
	if err = errors.Join(err, failure); err != nil {
		return err
	}
	tools := slices.DeleteFunc(next.list(), func(tool *toolkit.Tool) bool {
		return lock != nil && slices.ContainsFunc(lock.Compare(now), func(d toolkit.Difference) bool { return d.Tool == tool.Name })
	})
	s.worker.Load(cluster.Catalog{Tools: tools, Digest: next.description.Digest, Description: text})
	return nil
}
