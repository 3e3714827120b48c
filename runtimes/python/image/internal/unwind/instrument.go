package unwind

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
)

// zeros has a constant of each type, for a function that is left early to return.
var zeros = map[byte][]byte{0x7F: {0x41, 0}, 0x7E: {0x42, 0}, 0x7D: {0x43, 0, 0, 0, 0}, 0x7C: {0x44, 0, 0, 0, 0, 0, 0, 0, 0}}

// Instrument completes a module that was linked with Objects. A throw passes through any direct call, but
// through a call by pointer only in the code that was compiled for it: the interpreter pays nothing.
func Instrument(wasm []byte) (_ []byte, err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("the linker's output cannot be read: %v", r)
		}
	}()
	m := parse(wasm)
	first, start, last := m.exports["unwind:pending"], m.exports["unwind:start"], m.exports["unwind:end"]
	if first == 0 || start == 0 || last <= first {
		return nil, errors.New("the module was not linked for unwinding")
	}
	inside := func(function int) bool { return first < function && function < last }
	throws := m.throwers(start, inside)
	readFlag := m.bodies[first][1 : len(m.bodies[first])-1] // without its empty list of locals, and its end

	var bodies []byte
	count := 0
	for function, body := range m.bodies {
		if body == nil {
			continue
		} else if count++; throws[function] {
			test := append(slices.Clone(readFlag), opIf, emptyBlock)
			for _, result := range m.results[function] {
				test = append(test, zeros[result]...)
			}
			body = insert(body, append(test, opReturn, opEnd), func(callee int) bool {
				return callee == indirect && inside(function) || callee != indirect && throws[callee]
			})
		}
		bodies = appendSized(bodies, body)
	}
	section := appendSized([]byte{wasm[m.codeFrom]}, append(binary.AppendUvarint(nil, uint64(count)), bodies...))
	return slices.Concat(wasm[:m.codeFrom], section, wasm[m.codeTo:]), nil
}

// throwers finds the functions that can return with the flag set.
func (m *module) throwers(start int, inside func(function int) bool) []bool {
	callers, queue := make([][]int, len(m.bodies)), []int{start}
	for function, body := range m.bodies {
		calls(body, func(callee, _ int) {
			if callee != indirect {
				callers[callee] = append(callers[callee], function)
			} else if inside(function) {
				queue = append(queue, function)
			}
		})
	}
	throws := make([]bool, len(m.bodies))
	for ; len(queue) > 0; queue = queue[1:] {
		if !throws[queue[0]] {
			throws[queue[0]], queue = true, append(queue, callers[queue[0]]...)
		}
	}
	return throws
}

func insert(body, test []byte, after func(callee int) bool) (out []byte) {
	copied := 0
	calls(body, func(callee, end int) {
		if after(callee) {
			out, copied = append(append(out, body[copied:end]...), test...), end
		}
	})
	return append(out, body[copied:]...)
}
