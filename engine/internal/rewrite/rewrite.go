package rewrite

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
)

// Signature is a function's type; each byte is one value type.
type Signature struct{ Params, Results string }

// Import is a function that the host provides.
type Import struct {
	Module, Name string
	Signature
}

// The functions that a rewritten module imports besides its own.
var (
	// Tick returns the new value of the counter.
	Tick = Import{reserved, "tick", Signature{"", i32s(1)}}
	// Bulk(isCopy, to, from or value, length) does a long memory.fill or memory.copy.
	Bulk = Import{reserved, "bulk", Signature{i32s(4), ""}}
)

const (
	reserved     = "belljar:engine"
	addedImports = 2
	// Start is the export that replaces a start section, so that it runs under a deadline.
	Start = reserved + ":start"
	// Memory is the memory's export.
	Memory = reserved + ":memory"
)

func i32s(n int) string { return string(bytes.Repeat([]byte{I32}, n)) }

// Options say what a module may import, and how far its code is trusted.
type Options struct {
	Imports []Import
	// Trusted drops the checks that only deliberately slow code needs: those around most calls and within
	// long straight runs. It is for code that belljar built; what that code is fed stays untrusted.
	Trusted bool
	// NoRemainder leaves no integer remainder instruction in the module.
	NoRemainder bool
}

// Module is a rewritten module, and what the host needs to know to run it.
type Module struct {
	Binary []byte `json:"-"`
	// Outline is Binary with a trap for the body of each function.
	Outline []byte               `json:"-"`
	Exports map[string]Signature // functions
	Pages   uint32               // the memory's initial size
	// Data is what the host must copy into a fresh memory. It has been taken out of Binary, so that
	// an instance can start on a snapshot without writing over it.
	Data []Segment
	// Globals names the exports of the mutable numeric globals, in order, and then the counter's.
	Globals []string
	// StackTop is the first mutable global's initial value, which in C and Rust is the stack pointer.
	StackTop uint32
	// HiddenState is true if the module can change anything besides its memory and Globals.
	HiddenState bool
}

// Segment is initial contents for memory: the original file's bytes between From and To.
type Segment struct {
	Offset   uint32
	From, To int
}

// Section identifiers.
const (
	secCustom byte = iota
	secType
	secImport
	secFunction
	secTable
	secMemory
	secGlobal
	secExport
	secStart
	secElement
	secCode
	secData
	secDataCount
	secTag
)

var sectionOrder = []byte{
	secType, secImport, secFunction, secTable, secMemory, secGlobal, secExport, secStart, secElement,
	secDataCount, secCode, secData,
}

type rewriter struct {
	Options
	Module
	out [secTag]vector

	// The original module's index spaces. Only these can be named by its code.
	types                     []Signature
	functions                 []uint32 // type indices, imports first
	imports                   int
	tables, globals, elements int
	segments                  int // from the data count section; -1 without one

	mutableGlobals int
	usesSegments   bool
	locals         int64
	work, squares  int64             // towards maxModuleWork and maxSquaredEdges
	references     map[uint32]uint32 // function → the global that holds its reference
	graph          callGraph
	recursions     []recursion // of the graph, from an earlier pass over trusted code
	body           body        // reused between functions
}

// Rewrite checks a module and instruments it. Its error says what is wrong with the module.
func Rewrite(wasm []byte, options Options) (m *Module, err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case refusal:
			m, err = nil, r.error
		default:
			panic(r)
		}
	}()
	if err := checkHeader(wasm); err != nil {
		return nil, err
	}
	w := pass(wasm, options, nil)
	if options.Trusted {
		w = pass(wasm, options, w.graph.recursions())
	}
	w.addHelpers()
	w.Binary = w.assemble()
	w.out[secCode].buffer = bytes.Repeat([]byte{3, 0, opUnreachable, opEnd}, w.out[secCode].count)
	w.Outline = w.assemble()
	return new(w.Module), nil
}

func pass(wasm []byte, options Options, recursions []recursion) *rewriter {
	w := &rewriter{Options: options, segments: -1, references: map[uint32]uint32{}, recursions: recursions}
	w.Exports = map[string]Signature{}
	sections := split(&reader{wasm, len(header)})
	for _, id := range sectionOrder {
		r, present := sections[id]
		if !present && (id == secStart || id == secDataCount) {
			continue
		} else if !present {
			r = reader{data: []byte{0}} // an empty vector
		}
		w.section(id, &r)
		if !r.done() {
			r.malformed("section %d is longer than its contents", id)
		}
	}
	return w
}

// ErrTooLarge is the error for a file of more than MaxSize.
var ErrTooLarge = fmt.Errorf("the module is too large: the most is %d MiB", MaxSize>>20)

const header = "\x00asm\x01\x00\x00\x00"

func checkHeader(wasm []byte) error {
	text := bytes.TrimSpace(wasm[:min(len(wasm), 256)])
	switch {
	case len(wasm) > MaxSize:
		return ErrTooLarge
	case bytes.HasPrefix(wasm, []byte(header)):
		return nil
	case bytes.HasPrefix(text, []byte("(")) || bytes.HasPrefix(text, []byte(";;")):
		return errors.New("this is not a WebAssembly binary but looks like its text format; convert it with wat2wasm")
	case !bytes.HasPrefix(wasm, []byte(header[:4])):
		return errors.New("this is not a WebAssembly module; build the program for wasm32-wasip1")
	case len(wasm) < len(header):
		return errors.New("the module is malformed: it ends within its header")
	case wasm[6] == 1:
		return errors.New("this is a component (WASI preview 2 or later), and belljar runs preview-1 modules; build the program for wasm32-wasip1")
	}
	return fmt.Errorf("the module is malformed: unknown version %x", wasm[4:8])
}

// split finds the sections, and leaves out the custom ones.
func split(r *reader) map[byte]reader {
	sections := map[byte]reader{}
	for last := -1; !r.done(); {
		id := r.byte()
		contents := r.sized()
		switch place := slices.Index(sectionOrder, id); {
		case id == secCustom:
		case id == secTag:
			r.unsupported("exception handling")
		case place <= last:
			contents.malformed("section %d is unknown, repeated or out of order", id)
		default:
			last, sections[id] = place, contents
		}
	}
	return sections
}

func (w *rewriter) section(id byte, r *reader) {
	switch id {
	case secType:
		w.readTypes(r)
	case secImport:
		w.readImports(r)
	case secFunction:
		w.readFunctions(r)
	case secTable:
		w.readTables(r)
	case secMemory:
		w.readMemory(r)
	case secGlobal:
		w.readGlobals(r)
	case secExport:
		w.readExports(r)
	case secStart:
		w.exportFunction(Start, r.index(len(w.functions), "function"))
		if w.Exports[Start] != (Signature{}) {
			r.malformed("the start function takes or returns values")
		}
	case secElement:
		w.readElements(r)
	case secDataCount:
		n := r.u32()
		bound(int64(n), maxSegments, "data segments")
		w.segments = int(n)
	case secCode:
		w.readCode(r)
	case secData:
		w.readData(r)
	}
}

func (w *rewriter) assemble() []byte {
	out := make(buffer, 0, len(w.out[secCode].buffer)+1<<16)
	out.add([]byte(header)...)
	for _, id := range sectionOrder {
		switch {
		case id == secDataCount && w.usesSegments:
			out.section(id, vector{count: w.segments})
		case id != secData || w.usesSegments:
			out.section(id, w.out[id])
		}
	}
	return out
}
