package rewrite

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const (
	externFunction = 0
	externMemory   = 2
	externGlobal   = 3
	pageSize       = 64 << 10
)

func (w *rewriter) addType(s Signature) uint32 {
	out := &w.out[secType]
	out.add(0x60)
	out.sized([]byte(s.Params))
	out.sized([]byte(s.Results))
	return out.next()
}

func (w *rewriter) readTypes(r *reader) {
	values := func(most int64, what string) string {
		types := make([]byte, r.count(most, what))
		for i := range types {
			types[i] = r.valueType()
		}
		return string(types)
	}
	for range r.count(maxTypes, "types") {
		if r.byte() != 0x60 {
			r.unsupported("a type that is not a function's (garbage collection)")
		}
		s := Signature{values(maxParams, "parameters"), values(maxResults, "results")}
		w.types = append(w.types, s)
		w.addType(s)
	}
}

func (w *rewriter) addImport(i Import, typeIndex uint32) {
	out := &w.out[secImport]
	out.next()
	out.sized([]byte(i.Module))
	out.sized([]byte(i.Name))
	out.op(externFunction, typeIndex)
}

func (w *rewriter) readImports(r *reader) {
	var unknown []string
	for range r.count(maxImports, "imports") {
		wanted := Import{Module: r.name(), Name: r.name()}
		name := fmt.Sprintf("%.100q", wanted.Module+"."+wanted.Name)
		if r.byte() != externFunction {
			refuse("the module has an unknown import, %s: only WASI preview-1 functions can be imported, not memories, tables or globals", name)
		}
		typeIndex := r.index(len(w.types), "type")
		wanted.Signature = w.types[typeIndex]
		switch i := slices.IndexFunc(w.Imports, func(i Import) bool { return i.Module == wanted.Module && i.Name == wanted.Name }); {
		case i < 0:
			unknown = append(unknown, name)
		case w.Imports[i] != wanted:
			unknown = append(unknown, name+" (with the wrong type)")
		}
		w.functions = append(w.functions, typeIndex)
		w.addImport(wanted, typeIndex)
	}
	if len(unknown) > 5 {
		unknown = append(unknown[:5], fmt.Sprintf("and %d more", len(unknown)-5))
	}
	if unknown != nil {
		refuse("the module has unknown imports: %s; belljar provides wasi_snapshot_preview1 alone", strings.Join(unknown, ", "))
	}
	w.imports = len(w.functions)
	w.addImport(Tick, w.addType(Tick.Signature))
	w.addImport(Bulk, w.addType(Bulk.Signature))
}

// function gives the new index of one of the original module's functions.
func (w *rewriter) function(index uint32) uint32 {
	if int(index) < w.imports {
		return index
	}
	return index + addedImports
}

func (w *rewriter) readFunctions(r *reader) {
	out := &w.out[secFunction]
	for range r.count(maxFunctions, "functions") {
		typeIndex := r.index(len(w.types), "type")
		w.functions = append(w.functions, typeIndex)
		out.next()
		out.u32(typeIndex)
	}
}

// limits reads a minimum and a maximum, and lowers the maximum to most.
func (r *reader) limits(most uint32, what string) (low, high uint32) {
	flags := r.byte()
	if flags > 1 {
		r.unsupported("shared or 64-bit memory (threads or memory64)")
	}
	low, high = r.u32(), most
	bound(int64(low), int64(most), what)
	if flags == 1 {
		high = min(r.u32(), most)
	}
	if high < low {
		r.malformed("a maximum is below its minimum")
	}
	return low, high
}

func (w *rewriter) readTables(r *reader) {
	out := &w.out[secTable]
	w.tables = r.count(maxTables, "tables")
	for range w.tables {
		out.next()
		out.add(r.refType())
		low, high := r.limits(uint32(maxElements/w.tables), "table elements")
		out.op(1, low)
		out.u32(high)
	}
}

// readMemory gives a module without a memory an empty one, so that the host always has one.
func (w *rewriter) readMemory(r *reader) {
	var high uint32
	switch r.u32() {
	case 0:
	case 1:
		w.Pages, high = r.limits(maxPages, "pages of initial memory")
	default:
		r.unsupported("several memories")
	}
	out := &w.out[secMemory]
	out.next()
	out.op(1, w.Pages)
	out.u32(high)
	w.export(Memory, externMemory, 0)
}

// constant copies a constant expression, and returns its value if that is an i32.
func (w *rewriter) constant(r *reader, out *buffer) (value uint32, isI32 bool) {
	op := r.byte()
	out.add(op)
	switch op {
	case opI32Const:
		n := r.signed(32)
		out.signed(n)
		value, isI32 = uint32(n), true
	case opRefFunc:
		out.u32(w.function(r.index(len(w.functions), "function")))
	case opVector:
		if r.u32() != opV128Const {
			r.malformed("expected a constant")
		}
		out.add(opV128Const)
		out.add(r.bytes(16)...)
	default:
		if !copyLiteral(op, r, out) {
			r.malformed("expected a constant")
		}
	}
	if r.byte() != opEnd {
		r.unsupported("an extended constant expression")
	}
	out.add(opEnd)
	return value, isI32
}

func (w *rewriter) readGlobals(r *reader) {
	out := &w.out[secGlobal]
	w.globals = r.count(maxGlobals, "globals")
	for range w.globals {
		index := out.next()
		valueType, mutable := r.valueType(), r.byte()
		if mutable > 1 {
			r.malformed("a global is neither constant nor mutable")
		}
		out.add(valueType, mutable)
		initial, _ := w.constant(r, &out.buffer)
		if mutable == 0 {
			continue
		}
		if w.mutableGlobals++; valueType < f64 {
			w.HiddenState = true
			continue
		}
		if w.Globals == nil {
			w.StackTop = initial
		}
		w.exportGlobal(index)
	}
	w.exportGlobal(out.next()) // the counter
	out.add(I32, 1)
	out.i32(Fuel)
	out.add(opEnd)
}

func (w *rewriter) exportGlobal(index uint32) {
	name := reserved + ":" + strconv.Itoa(len(w.Globals))
	w.Globals = append(w.Globals, name)
	w.export(name, externGlobal, index)
}

func (w *rewriter) export(name string, kind byte, index uint32) {
	out := &w.out[secExport]
	out.next()
	out.sized([]byte(name))
	out.op(kind, index)
}

func (w *rewriter) exportFunction(name string, index uint32) {
	w.Exports[name] = w.types[w.functions[index]]
	w.export(name, externFunction, w.function(index))
}

// readExports keeps only the module's own functions; the host holds the memory itself.
func (w *rewriter) readExports(r *reader) {
	for range r.count(maxExports, "exports") {
		name, kind := r.name(), r.byte()
		if _, twice := w.Exports[name]; twice || kind > externGlobal || strings.HasPrefix(name, reserved) {
			r.malformed("export %.100q is repeated, reserved or of an unknown kind", name)
		}
		if kind != externFunction {
			r.u32()
		} else if index := r.index(len(w.functions), "function"); int(index) >= w.imports {
			w.exportFunction(name, index)
		}
	}
}

func (w *rewriter) readElements(r *reader) {
	const notActive, explicit, expressions = 1, 2, 4
	out := &w.out[secElement]
	w.elements = r.count(maxSegments, "element segments")
	total := 0
	for range w.elements {
		out.next()
		flags := r.index(8, "kind of element segment")
		out.u32(flags)
		if flags&(notActive|explicit) == explicit {
			out.u32(r.index(w.tables, "table"))
		}
		if flags&notActive == 0 {
			w.constant(r, &out.buffer)
		}
		switch {
		case flags&(notActive|explicit) == 0:
		case flags&expressions != 0:
			out.add(r.refType())
		default:
			out.u32(r.index(1, "kind of element"))
		}
		n := r.count(maxElements, "table elements")
		total += n
		bound(int64(total), maxElements, "table elements")
		out.u32(uint32(n))
		for range n {
			if flags&expressions == 0 {
				out.u32(w.function(r.index(len(w.functions), "function")))
				continue
			}
			start := len(out.buffer)
			if w.constant(r, &out.buffer); out.buffer[start] != opRefFunc && out.buffer[start] != opRefNull {
				r.malformed("a table element is not a reference")
			}
		}
	}
}

// readData hands active segments to the host. Each leaves an empty passive one in its place, which
// is how an active segment behaves once it has been applied.
func (w *rewriter) readData(r *reader) {
	const passive, withMemory = 1, 2
	out := &w.out[secData]
	n := r.count(maxSegments, "data segments")
	if w.segments >= 0 && w.segments != n {
		r.malformed("the data count is wrong")
	}
	for range n {
		out.next()
		out.add(passive)
		kind := r.index(3, "kind of data segment")
		if kind == passive {
			out.sized(r.bytes(uint32(r.count(maxPassive, "bytes in a passive data segment"))))
			continue
		}
		if kind == withMemory {
			r.index(1, "memory")
		}
		offset, isI32 := w.constant(r, new(buffer))
		contents := r.bytes(r.u32())
		if !isI32 || int64(offset)+int64(len(contents)) > int64(w.Pages)*pageSize {
			r.malformed("a data segment lies outside the memory")
		}
		w.Data = append(w.Data, Segment{offset, r.pos - len(contents), r.pos})
		out.sized(nil)
	}
}
