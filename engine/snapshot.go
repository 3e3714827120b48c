package engine

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"github.com/belljar/belljar/engine/internal/linear"
	"github.com/belljar/belljar/engine/internal/vfs"
	"github.com/belljar/belljar/internal/sealed"
)

// snapshotFormat is part of the cache key. The file is the memory, then each global in eight bytes.
const snapshotFormat = "snapshot 1"

// Snapshot is a module's state after start-up. It is safe for concurrent use, and is closed with
// its module.
type Snapshot struct {
	module  *Module
	image   *linear.Image
	globals []uint64
	idle    idle
}

// Snapshot runs start, unless the cache has its outcome under key, and saves the memory and globals.
// The key must change whenever the runtime's files or start do. Open files are not saved.
// Guests of a snapshot have one preopened folder, "/", beneath which each call puts its own mounts.
func (m *Module) Snapshot(ctx context.Context, key string, start Call) (*Snapshot, error) {
	if m.shape.HiddenState {
		return nil, errors.New("the module changes its tables or segments, so it cannot be snapshotted")
	}
	if len(start.Policy.Mounts()) > 0 || len(start.Policy.Env()) > 0 || start.From != nil || start.Keep {
		return nil, errors.New("a snapshot is shared by all calls, so it is made without mounts, variables or checkpoints")
	}
	if err := m.enter(); err != nil {
		return nil, err
	}
	defer m.running.Done()

	var file *sealed.File
	if err := m.engine.cacheEntry(digest(fmt.Appendf(nil, "%s %s %q", snapshotFormat, m.key, key))).Locked(ctx, func(dir string) (err error) {
		path := filepath.Join(dir, "snapshot")
		if file, err = sealed.Open(path); err == nil {
			return nil
		}
		if err = m.writeSnapshot(ctx, path, start); err == nil {
			file, err = sealed.Open(path)
		}
		return err
	}); err != nil {
		return nil, err
	}

	size := len(file.Bytes) - 8*len(m.shape.Globals)
	if size < int(m.shape.Pages)*linear.PageSize || size%linear.PageSize != 0 {
		return nil, errors.Join(fmt.Errorf("%s is not this module's snapshot; remove it", file.Name()), file.Close())
	}
	s := &Snapshot{module: m, image: &linear.Image{File: file.File, Bytes: file.Bytes[:size]}}
	for i := range m.shape.Globals {
		s.globals = append(s.globals, binary.LittleEndian.Uint64(file.Bytes[size+8*i:]))
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.cleanup = append(m.cleanup, func() {
		s.idle.drop(func(*instance) bool { return true })
		_ = file.Close()
	})
	return s, nil
}

func (m *Module) writeSnapshot(ctx context.Context, path string, start Call) error {
	var contents []byte
	result, err := m.run(ctx, start, &fresh{m, func(i *instance) {
		contents = append(contents, i.memory.Bytes()...)
		for _, value := range i.globals() {
			contents = binary.LittleEndian.AppendUint64(contents, value)
		}
	}})
	switch {
	case err != nil:
		return err
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case result.Status != OK:
		return fmt.Errorf("the runtime did not start (%s, exit code %d): %s", result.Status, result.ExitCode, result.Stderr)
	}
	return sealed.Write(path, func(w io.Writer) error {
		_, err := w.Write(contents)
		return err
	})
}

// Run makes one call, on an instance that equals the snapshot or else Call.From.
func (s *Snapshot) Run(ctx context.Context, call Call) (*Result, error) {
	if call.From != nil {
		if call.From.snapshot != s {
			return nil, errors.New("the checkpoint belongs to another snapshot")
		}
		if call.From = call.From.Clone(); call.From == nil {
			return nil, errors.New("the checkpoint has been closed")
		}
		defer call.From.Close()
	}
	return s.module.run(ctx, call, s)
}

func (s *Snapshot) take(call *Call) (i *instance, _ []string, err error) {
	size, globals, state := len(s.image.Bytes), s.globals, (*linear.Diff)(nil)
	if call.From != nil {
		state = call.From.memory
		size, globals = state.Size, call.From.globals
	}
	if err := fits(size, call); err != nil {
		return nil, nil, err
	}
	if i = s.idle.take(state); i == nil {
		if i, err = s.module.instantiate(s.image, state); err != nil {
			return nil, nil, err
		}
	}
	if i.memory.Limit = int64(size); !i.Grow(size) {
		i.close()
		return nil, nil, errors.New("the host is out of memory")
	}
	if i.state = state; state != nil {
		i.memory.Apply(state)
	}
	i.setGlobals(globals)
	return i, nil, nil
}

func (*Snapshot) preopens(*vfs.FS) []string { return onlyRoot }

// give drops an instance that has outgrown its state, as a back end's memory never shrinks.
func (s *Snapshot) give(i *instance, intact bool) {
	if intact && i.memory.Suits(i.state) && i.memory.Reset() == nil {
		i.state = nil
		s.idle.put(i)
	} else {
		i.close()
	}
}
