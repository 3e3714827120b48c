package engine

import (
	"context"
	"slices"
	"strings"

	"github.com/belljar/belljar/engine/internal/backend"
	"github.com/belljar/belljar/engine/internal/linear"
	"github.com/belljar/belljar/engine/internal/rewrite"
	"github.com/belljar/belljar/engine/internal/wasi"
)

// Positions in allImports. WASI's functions follow.
const (
	importTick = iota
	importBulk
	importCall  // (message, length) → the length of the reply
	importReply // (buffer) copies the reply there
	firstWASI
)

var (
	allImports = append([]rewrite.Import{
		importTick:  rewrite.Tick,
		importBulk:  rewrite.Bulk,
		importCall:  {Module: "belljar", Name: "call", Signature: signature("ii", true)},
		importReply: {Module: "belljar", Name: "reply", Signature: signature("i", false)},
	}, describeWASI()...)
	runtimeImports = allImports[importCall:]
	wasiImports    = allImports[firstWASI:]
)

var valueTypes = strings.NewReplacer("i", string(rune(rewrite.I32)), "I", string(rune(rewrite.I64)))

func signature(params string, hasResult bool) rewrite.Signature {
	s := rewrite.Signature{Params: valueTypes.Replace(params)}
	if hasResult {
		s.Results = valueTypes.Replace("i")
	}
	return s
}

func describeWASI() (imports []rewrite.Import) {
	for _, f := range wasi.Functions {
		imports = append(imports, rewrite.Import{Module: wasi.Module, Name: f.Name, Signature: signature(f.Params, f.HasResult())})
	}
	return imports
}

// host serves one running guest.
type host struct {
	clock  *clock
	memory *linear.Memory
	system *wasi.System
	answer func(context.Context, []byte) ([]byte, error)
	reply  []byte
}

// stopped ends a guest whose clock has run out or whose caller has given up.
type stopped struct{}

func (stopped) Error() string { return "the guest was stopped" }

var errOutOfBounds = &backend.Trap{Kind: backend.OutOfBounds, Message: "out of bounds memory access"}

func (h *host) Invoke(function int, stack []uint64) (err error) {
	switch function {
	case importTick:
		stack[0] = rewrite.Fuel
	case importBulk:
		err = h.bulk(stack[0] != 0, stack[1], stack[2], stack[3])
	case importCall:
		err = h.call(stack)
	case importReply:
		var to []byte
		to, err = h.bytes(stack[0], uint64(len(h.reply)))
		copy(to, h.reply)
	default:
		if err = wasi.Functions[function-firstWASI].Call(h.system, stack); err != nil {
			return err
		}
	}
	if !h.clock.Alive() {
		return stopped{}
	}
	return err
}

func (h *host) bytes(pointer, length uint64) ([]byte, error) {
	memory := h.memory.Bytes()
	if pointer+length > uint64(len(memory)) {
		return nil, errOutOfBounds
	}
	return memory[pointer : pointer+length : pointer+length], nil
}

func (h *host) call(stack []uint64) error {
	message, err := h.bytes(stack[0], stack[1])
	if h.reply = nil; err == nil && h.answer != nil {
		h.clock.ticket.used.Store(int64(len(h.memory.Bytes())))
		h.reply, err = h.answer(h.clock, message)
	}
	stack[0] = uint64(len(h.reply))
	return err
}

// bulk does a long memory.copy or memory.fill in pieces, between which the guest can be stopped.
func (h *host) bulk(isCopy bool, to, from, length uint64) error {
	const piece = 256 << 10
	target, err := h.bytes(to, length)
	if err != nil {
		return err
	}
	if !isCopy {
		for part := range slices.Chunk(target, piece) {
			if !h.clock.Alive() {
				break
			}
			fill(part, byte(from))
		}
		return nil
	}
	source, err := h.bytes(from, length)
	for len(source) > 0 && h.clock.Alive() {
		n := min(len(source), piece)
		if rest := len(source) - n; to > from { // from the end, in case the two overlap
			copy(target[rest:], source[rest:])
			target, source = target[:rest], source[:rest]
		} else {
			copy(target[:n], source)
			target, source = target[n:], source[n:]
		}
	}
	return err
}

func fill(b []byte, value byte) {
	if value == 0 {
		clear(b)
		return
	}
	b[0] = value
	for done := 1; done < len(b); done *= 2 {
		copy(b[done:], b[:done])
	}
}
