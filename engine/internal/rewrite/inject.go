package rewrite

// The functions added after the module's own, in order.
const (
	helperFill = iota
	helperCopy
	helperCharge
	helperRemainders // four, with Options.NoRemainder
)

func (w *rewriter) counter() uint32         { return uint32(w.globals) }
func (w *rewriter) tick() uint32            { return uint32(w.imports) }
func (w *rewriter) bulk() uint32            { return uint32(w.imports) + 1 }
func (w *rewriter) helper(which int) uint32 { return uint32(len(w.functions) + addedImports + which) }

// check counts one step, and calls the host if that was the last. It leaves the stack as it was, so
// it can stand between any two instructions.
func (w *rewriter) check(out *buffer) {
	w.countStep(out)
	w.testCounter(out)
}

func (w *rewriter) countStep(out *buffer) {
	out.op(opGlobalGet, w.counter())
	out.i32(1)
	out.add(opI32Sub)
	out.op(opGlobalSet, w.counter())
}

// testCounter runs the instructions in then after a call to the host.
func (w *rewriter) testCounter(out *buffer, then ...byte) {
	out.op(opGlobalGet, w.counter())
	out.i32(0)
	out.add(opI32LtS, opIf, emptyBlock)
	out.op(opCall, w.tick())
	out.op(opGlobalSet, w.counter())
	out.add(then...)
	out.add(opEnd)
}

// charge counts a step for each 256 bytes or elements of the length in a local.
func (w *rewriter) charge(out *buffer, length uint32) {
	out.op(opGlobalGet, w.counter())
	out.op(opLocalGet, length)
	out.i32(8)
	out.add(opI32ShrU, opI32Sub)
	out.op(opGlobalSet, w.counter())
}

// reference returns a constant global that holds a reference to a function. It stands in for
// ref.func, each run of which allocates in wazero for the life of the instance.
func (w *rewriter) reference(function uint32) uint32 {
	index, ok := w.references[function]
	if !ok {
		out := &w.out[secGlobal]
		index = out.next()
		out.add(funcref, 0)
		out.op(opRefFunc, w.function(function))
		out.add(opEnd)
		w.references[function] = index
	}
	return index
}

func (w *rewriter) addFunction(s Signature, code buffer) {
	w.out[secFunction].next()
	w.out[secFunction].u32(w.addType(s))
	w.out[secCode].next()
	w.out[secCode].sized(append(append(buffer{0}, code...), opEnd)) // no locals
}

func (w *rewriter) addHelpers() {
	for isCopy, instruction := range [][]byte{
		helperFill: {opMisc, opMemoryFill, 0},
		helperCopy: {opMisc, opMemoryCopy, 0, 0},
	} {
		const length = 2
		operands := []byte{opLocalGet, 0, opLocalGet, 1, opLocalGet, length}
		var code buffer
		code.op(opLocalGet, length)
		code.i32(bulkInline)
		code.add(opI32GtU, opIf, emptyBlock)
		code.i32(int64(isCopy))
		code.add(operands...)
		code.op(opCall, w.bulk())
		code.add(opReturn, opEnd)
		w.charge(&code, length)
		code.add(operands...)
		code.add(instruction...)
		w.addFunction(Signature{Params: i32s(3)}, code)
	}

	// helperCharge passes a length through, for the bulk instructions that are too rare to wrap.
	var code buffer
	w.charge(&code, 0)
	w.check(&code)
	code.op(opLocalGet, 0)
	w.addFunction(Signature{i32s(1), i32s(1)}, code)
	if w.NoRemainder {
		w.addRemainders()
	}
}
