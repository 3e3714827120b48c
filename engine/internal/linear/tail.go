package linear

import (
	"errors"
	"runtime"
	"sync"
)

// tail is a memory from somewhere before the end of its base, in a file that exists only in memory. The garbage
// collector cannot see how large that is, so its users are counted.
type tail struct {
	Image
	start           int
	mu              sync.Mutex
	diffs, memories int
	cleanup         runtime.Cleanup
}

// newTail returns nil if the system has no such file to give.
func newTail(memory []byte, start int) *tail {
	contents := memory[start:]
	file, err := anonymousFile()
	if err != nil {
		return nil
	}
	t := &tail{Image: Image{File: file}, start: start, diffs: 1}
	if _, err = file.Write(contents); err == nil {
		t.Bytes, err = mapShared(file, len(contents))
	}
	if err != nil {
		_ = file.Close()
		return nil
	}
	t.cleanup = runtime.AddCleanup(t, unmap, t.Bytes) // for owners who never release it
	return t
}

func (t *tail) count(byDiff bool) *int {
	if byDiff {
		return &t.diffs
	}
	return &t.memories
}

// hold is false if there is no tail, or no longer one.
func (t *tail) hold(byDiff bool) bool {
	if t == nil {
		return false
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.diffs+t.memories == 0 {
		return false
	}
	*t.count(byDiff)++
	return true
}

func (t *tail) release(byDiff bool) {
	if t == nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if *t.count(byDiff)--; t.diffs+t.memories == 0 {
		t.cleanup.Stop()
		unmap(t.Bytes)
		_ = t.File.Close()
	}
}

func (t *tail) unwanted() bool {
	if t == nil {
		return false
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.diffs == 0
}

func (m *Memory) mapTail(t *tail) error {
	if !t.hold(false) {
		return errors.New("the checkpoint has been closed")
	}
	m.tail, m.size = t, t.start+len(t.Bytes)
	return mapPrivate(m.Bytes()[t.start:], t.File)
}
