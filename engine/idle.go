package engine

import (
	"runtime"
	"slices"
	"sync"

	"github.com/belljar/belljar/engine/internal/linear"
)

// idle is a snapshot's instances that have been reset, the longest unused first.
type idle struct {
	mu        sync.Mutex
	instances []*instance
}

// take returns the instance that would have to grow least to hold a state, or nil if none suits it.
func (p *idle) take(state *linear.Diff) *instance {
	p.mu.Lock()
	defer p.mu.Unlock()
	best := -1
	for n, i := range p.instances {
		if i.memory.Suits(state) && (best < 0 || len(i.memory.Bytes()) >= len(p.instances[best].memory.Bytes())) {
			best = n
		}
	}
	if best < 0 {
		return nil
	}
	i := p.instances[best]
	p.instances = slices.Delete(p.instances, best, best+1)
	return i
}

func (p *idle) put(i *instance) {
	var oldest *instance
	p.mu.Lock()
	if p.instances = append(p.instances, i); len(p.instances) > 4+2*runtime.GOMAXPROCS(0) {
		oldest = p.instances[0]
		p.instances = slices.Delete(p.instances, 0, 1)
	}
	p.mu.Unlock()
	if oldest != nil {
		oldest.close()
	}
}

func (p *idle) drop(unwanted func(*instance) bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.instances = slices.DeleteFunc(p.instances, func(i *instance) bool {
		if !unwanted(i) {
			return false
		}
		i.close()
		return true
	})
}
