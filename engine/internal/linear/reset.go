package linear

import (
	"bytes"
	"iter"
)

// pageSize is the unit in which memories are compared.
const pageSize = 4096

var zeros [pageSize]byte

// span is a range of offsets.
type span struct{ from, to int }

// suspects returns the parts that may differ from the original, and whether the system narrowed them.
func (m *Memory) suspects() (_ []span, narrowed bool) {
	if m.mapped {
		if m.spans, narrowed = written(m.Bytes(), m.spans[:0]); narrowed {
			return m.spans, true
		}
	}
	return []span{{0, m.size}}, false
}

// original returns a page as it was before any guest ran.
func (m *Memory) original(at int) []byte {
	switch t := m.tail; {
	case t != nil && at >= t.start && at-t.start < len(t.Bytes):
		return t.Bytes[at-t.start:][:pageSize]
	case at < len(m.base.Bytes):
		return m.base.Bytes[at:][:pageSize]
	}
	return zeros[:]
}

// changed yields the offsets and contents of the pages that differ from the original.
func (m *Memory) changed(within []span) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		now := m.Bytes()
		for _, s := range within {
			for at := s.from; at < s.to; at += pageSize {
				if page := now[at : at+pageSize]; !bytes.Equal(page, m.original(at)) && !yield(at, page) {
					return
				}
			}
		}
	}
}

const (
	// mostKept bounds the private pages that an idle memory holds, in bytes.
	mostKept = 16 << 20
	// spareKept is how much of that may be left over from earlier calls, beyond what the last one changed.
	spareKept = 1 << 20
)

// Reset makes the memory equal to its original again, at its present size. Copying a page back keeps
// it private, which spares the next call a page fault but has every later Reset compare it.
func (m *Memory) Reset() error {
	m.Refused = false
	spans, narrowed := m.suspects()
	private, restored := 0, 0
	for _, s := range spans {
		private += s.to - s.from
	}
	if m.mapped && (!narrowed || private > mostKept) {
		return discard(m.Bytes())
	}
	for at, page := range m.changed(spans) {
		restored += copy(page, m.original(at))
	}
	if m.mapped && private > 2*restored+spareKept {
		return discard(m.Bytes())
	}
	return nil
}

// Method says how Reset works on this system.
func Method() string {
	if !canMap {
		return "copied, and compared whole after each call"
	} else if scans() {
		return "mapped copy-on-write; the written pages are copied back"
	}
	return "mapped copy-on-write; the written pages are discarded, as this kernel has no PAGEMAP_SCAN"
}
