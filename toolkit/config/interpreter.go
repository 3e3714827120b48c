package config

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"go.uber.org/zap"

	"github.com/belljar/belljar/engine"
	"github.com/belljar/belljar/runtimes/python"
	"github.com/belljar/belljar/runtimes/python/image"
	"github.com/belljar/belljar/toolkit"
)

// interpreter starts Python when it is first wanted, and builds its image if need be.
type interpreter struct {
	ctx     context.Context // of the service
	engine  *engine.Engine
	image   string
	options Options
	// built is called once a build in the background has ended well.
	built func()

	mu      sync.Mutex
	attempt *attempt
	doing   string
	closed  bool
}

// attempt is one try at starting. Its fields are set before done is closed.
type attempt struct {
	building, done chan struct{}
	py             *python.Interpreter
	err            error
}

func (i *interpreter) begin() *attempt {
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.attempt == nil {
		i.attempt = &attempt{building: make(chan struct{}), done: make(chan struct{})}
		go i.start(i.attempt)
	}
	return i.attempt
}

func (i *interpreter) start(a *attempt) {
	options := python.Options{Engine: i.engine, Image: i.image}
	a.py, a.err = python.New(i.ctx, options)
	builds := errors.Is(a.err, image.ErrNotBuilt) && i.options.Build != nil
	if builds {
		i.progress("starting", 0)
		close(a.building)
		if a.err = i.options.Build(i.ctx, i.image, i.progress); a.err == nil {
			a.py, a.err = python.New(i.ctx, options)
		}
	}
	close(a.done)
	if a.err != nil && i.options.Background && i.ctx.Err() == nil {
		i.options.Logger.Error("Python cannot be started", zap.Error(a.err))
	} else if a.err == nil && builds && i.options.Background {
		i.built()
	}
}

func (i *interpreter) progress(doing string, fraction float64) {
	i.say(fmt.Sprintf("belljar is building its Python image, which happens once and takes a few minutes (%.0f%%: %s); nothing was run, so try again in a minute", 100*fraction, doing))
}

// say sets what callers are told while there are tools to come.
func (i *interpreter) say(status string) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.doing = status
}

// status says how far the build has got. After one that failed, it begins another.
func (i *interpreter) status() string {
	if _, err := i.get(); err != nil && !isBusy(err) {
		return "Python could not be started, and belljar will try again; tell the operator, whose log has the details"
	}
	i.mu.Lock()
	defer i.mu.Unlock()
	return i.doing
}

func isBusy(err error) bool {
	typed, ok := errors.AsType[*toolkit.Error](err)
	return ok && typed.Status == toolkit.Busy
}

// get waits for Python to start. In the background it does not wait for a build, and is Busy instead.
func (i *interpreter) get() (*python.Interpreter, error) {
	a := i.begin()
	var building chan struct{}
	if i.options.Background {
		building = a.building
	}
	select {
	case <-a.done:
	case <-building:
	}
	i.mu.Lock()
	defer i.mu.Unlock()
	select {
	case <-a.done:
	default:
		return nil, &toolkit.Error{Status: toolkit.Busy, Message: i.doing}
	}
	if a.err != nil && i.attempt == a && !i.closed {
		i.attempt = nil
	}
	return a.py, a.err
}

// close comes after the context has ended.
func (i *interpreter) close() error {
	i.mu.Lock()
	a := i.attempt
	i.closed = true
	i.mu.Unlock()
	if a == nil {
		return nil
	}
	if <-a.done; a.err != nil {
		return nil //nolint:nilerr // there is nothing to close
	}
	return a.py.Close()
}
