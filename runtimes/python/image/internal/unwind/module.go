package unwind

import (
	"encoding/binary"
	"fmt"
)

// The few opcodes that matter here.
const (
	opIf           = 0x04
	opEnd          = 0x0B
	opReturn       = 0x0F
	opCall         = 0x10
	opCallIndirect = 0x11
	opMisc         = 0xFC
	emptyBlock     = 0x40
)

// reader reads what the linker has just written. It panics on anything else.
type reader struct {
	data []byte
	pos  int
}

func (r *reader) done() bool { return r.pos >= len(r.data) }

func (r *reader) bytes(n int) []byte {
	r.pos += n
	return r.data[r.pos-n : r.pos : len(r.data)]
}

func (r *reader) byte() byte { return r.bytes(1)[0] }

// number reads an unsigned number, or skips a signed one.
func (r *reader) number() (n int) {
	for shift := 0; ; shift += 7 {
		b := r.byte()
		if n |= int(b&0x7F) << shift; b < 0x80 {
			return n
		}
	}
}

func (r *reader) sized() []byte { return r.bytes(r.number()) }

func (r *reader) skip(numbers int) {
	for range numbers {
		r.number()
	}
}

func appendSized(to, contents []byte) []byte {
	return append(binary.AppendUvarint(to, uint64(len(contents))), contents...)
}

// module is what Instrument needs of one. Its slices are by function index, so imports come first.
type module struct {
	results          [][]byte
	bodies           [][]byte // nil for an import
	exports          map[string]int
	codeFrom, codeTo int // the code section, with its header
}

func parse(wasm []byte) *module {
	const types, imports, functions, exports, code = 1, 2, 3, 7, 10
	m, file := &module{exports: map[string]int{}}, reader{wasm, 8}
	var results [][]byte
	for !file.done() {
		from := file.pos
		id := file.byte()
		r := reader{data: file.sized()}
		if id == code {
			m.codeFrom, m.codeTo = from, file.pos
		} else if id != types && id != imports && id != functions && id != exports {
			continue
		}
		for range r.number() {
			switch id {
			case types:
				r.byte()
				r.sized()
				results = append(results, r.sized())
			case imports:
				if _, name := r.sized(), r.sized(); r.byte() != 0 {
					panic(fmt.Errorf("the import %s is not a function", name))
				}
				m.results, m.bodies = append(m.results, results[r.number()]), append(m.bodies, nil)
			case functions:
				m.results = append(m.results, results[r.number()])
			case exports:
				name, _ := r.sized(), r.byte()
				m.exports[string(name)] = r.number()
			case code:
				m.bodies = append(m.bodies, r.sized())
			}
		}
	}
	return m
}

// indirect is the callee of a call through a pointer.
const indirect = -1

// calls visits each call in a body, with the position just after it.
func calls(body []byte, visit func(callee, end int)) {
	if body == nil {
		return
	}
	r := reader{data: body}
	r.skip(2 * r.number()) // the locals
	for !r.done() {
		switch op := r.byte(); {
		case op == opCall:
			callee := r.number()
			visit(callee, r.pos)
		case op == opCallIndirect:
			r.skip(2)
			visit(indirect, r.pos)
		case op <= 0x01, op == 0x05, op == opEnd, op == opReturn, op == 0x1A, op == 0x1B, op >= 0x45 && op <= 0xC4:
		case op <= opIf, op == 0x0C, op == 0x0D, op >= 0x20 && op <= 0x24, op >= 0x3F && op <= 0x42: // blocks, branches, variables, integers
			r.skip(1)
		case op == 0x0E: // br_table
			r.skip(r.number() + 1)
		case op >= 0x28 && op <= 0x3E: // loads and stores
			r.skip(2)
		case op == 0x43, op == 0x44: // f32.const, f64.const
			r.bytes(4 << (op - 0x43))
		case op == opMisc:
			r.skip([]int{8: 2, 9: 1, 10: 2, 11: 1}[r.number()])
		default:
			panic(fmt.Errorf("instruction %#x is not known", op))
		}
	}
}
