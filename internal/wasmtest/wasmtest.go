// Package wasmtest assembles small WebAssembly modules for tests, hostile ones included.
package wasmtest

import (
	"encoding/binary"
	"slices"
	"strings"
)

// Instructions, and short runs of them.
const (
	Unreachable = "\x00"
	Block       = "\x02\x40"
	Loop        = "\x03\x40"
	If          = "\x04\x40"
	End         = "\x0b"
	Drop        = "\x1a"
	Load        = "\x28\x02\x00"
	Store       = "\x36\x02\x00"
	MemorySize  = "\x3f\x00"
	MemoryGrow  = "\x40\x00"
	Add         = "\x6a"
	Sub         = "\x6b"
	Mul         = "\x6c"
	NullFunc    = "\xd0\x70"
	MemoryCopy  = "\xfc\x0a\x00\x00"
	MemoryFill  = "\xfc\x0b\x00"
	TableGrow   = "\xfc\x0f\x00"
	TableFill   = "\xfc\x11\x00"
)

// U encodes an unsigned number.
func U(n int) string { return string(binary.AppendUvarint(nil, uint64(n))) }

func signed(n int64) string {
	var b []byte
	for ; n < -64 || n > 63; n >>= 7 {
		b = append(b, byte(n)|0x80)
	}
	return string(append(b, byte(n)&0x7f))
}

// I32 pushes constants.
func I32(values ...int) (code string) {
	for _, n := range values {
		code += "\x41" + signed(int64(int32(n)))
	}
	return code
}

// I64 pushes a constant.
func I64(n int64) string { return "\x42" + signed(n) }

// Invoke calls a function. Imports are numbered first.
func Invoke(function int) string { return "\x10" + U(function) }

// Get pushes a global.
func Get(global int) string { return "\x23" + U(global) }

// Set pops a global.
func Set(global int) string { return "\x24" + U(global) }

// Forever loops over code.
func Forever(code string) string { return Loop + code + "\x0c\x00" + End }

// Func is a function or, with a Module, an import. Params and Results have i for i32 and I for i64.
type Func struct {
	Module, Name    string // a function of the module's own is exported if it has a name
	Params, Results string
	Body            string
}

// WASI imports a function that returns an error number.
func WASI(name, params string) Func {
	return Func{Module: "wasi_snapshot_preview1", Name: name, Params: params, Results: "i"}
}

// Program is a module with one memory and one table.
type Program struct {
	Funcs   []Func // imports first
	Pages   int
	Globals []int  // the initial values of mutable i32s
	Data    string // at address 0
	Start   *int
}

// Command is a module of one page, whose _start is body.
func Command(body string, imports ...Func) Program {
	return Program{Funcs: append(slices.Clone(imports), Func{Name: "_start", Body: body}), Pages: 1}
}

// Header starts every module.
const Header = "\x00asm\x01\x00\x00\x00"

// Sized prefixes the length.
func Sized(s string) string { return U(len(s)) + s }

// Section makes a section that is a vector of items.
func Section(id byte, items ...string) string {
	return string(id) + Sized(U(len(items))+strings.Join(items, ""))
}

var types = strings.NewReplacer("i", "\x7f", "I", "\x7e")

// Bytes assembles the module.
func (m Program) Bytes() []byte {
	var signatures, imports, functions, globals, exports, bodies []string
	for i, f := range m.Funcs {
		signatures = append(signatures, "\x60"+Sized(types.Replace(f.Params))+Sized(types.Replace(f.Results)))
		if f.Module != "" {
			imports = append(imports, Sized(f.Module)+Sized(f.Name)+"\x00"+U(i))
			continue
		}
		functions, bodies = append(functions, U(i)), append(bodies, Sized("\x00"+f.Body+End))
		if f.Name != "" {
			exports = append(exports, Sized(f.Name)+"\x00"+U(i))
		}
	}
	for _, value := range m.Globals {
		globals = append(globals, "\x7f\x01"+I32(value)+End)
	}
	start := ""
	if m.Start != nil {
		start = "\x08" + Sized(U(*m.Start))
	}
	return []byte(Header + Section(1, signatures...) + Section(2, imports...) + Section(3, functions...) +
		Section(4, "\x70\x00\x01") + Section(5, "\x00"+U(m.Pages)) + Section(6, globals...) + Section(7, exports...) +
		start + Section(10, bodies...) + Section(11, "\x00"+I32(0)+End+Sized(m.Data)))
}
