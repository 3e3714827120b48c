package rewrite

import "fmt"

// body is the state of one function as it is copied.
type body struct {
	code            buffer
	blocks          []block
	locals          int
	callees         []uint32
	edges, accesses int64
	// height is that of the operand stack. carried counts the values that cross edges on it.
	height  int
	carried int64
	// distance is the cost of the longest path to this point from a check.
	distance int
}

// block is an open block, loop or if.
type block struct {
	op              byte
	params, results int
	base            int // the height of the stack beneath it
	atIf            int // the distance on the way to an else
	atEnd           int // the greatest distance of the branches to its end
}

func (w *rewriter) readCode(r *reader) {
	bound(int64(len(r.data)-r.pos), maxCode, "bytes of code")
	if r.count(maxFunctions, "function bodies") != len(w.functions)-w.imports {
		r.malformed("the numbers of functions and of bodies differ")
	}
	out := &w.out[secCode]
	out.buffer = make(buffer, 0, (len(r.data)-r.pos)*5/4)
	var head buffer
	w.graph = make(callGraph, w.imports, len(w.functions))
	for _, typeIndex := range w.functions[w.imports:] {
		source := r.sized()
		bound(int64(len(source.data)-source.pos), maxBody, "bytes in one function")
		head = head[:0]
		w.copyFunction(&source, w.types[typeIndex], &head)
		out.next()
		out.u32(uint32(len(head) + len(w.body.code)))
		out.add(head...)
		out.add(w.body.code...)
	}
	bound(int64(out.count)*int64(w.out[secGlobal].count), maxDeclarations, "functions × globals")
}

// copyFunction leaves the locals and the entry check in head, and the rest in w.body.
func (w *rewriter) copyFunction(r *reader, s Signature, head *buffer) {
	b := &w.body
	*b = body{code: b.code[:0], blocks: append(b.blocks[:0], block{results: len(s.Results)})}

	locals := int64(len(s.Params))
	groups := r.count(maxLocals, "groups of locals")
	head.u32(uint32(groups))
	for range groups {
		n := r.u32()
		locals += int64(n)
		bound(locals, maxLocals, "locals in one function")
		head.u32(n)
		head.add(r.valueType())
	}
	b.locals = int(locals)
	w.locals += locals
	bound(w.locals, maxAllLocals, "locals")

	for len(b.blocks) > 0 {
		if w.travel(1); b.distance > maxDistance {
			w.checkHere()
		}
		w.instruction(r)
	}
	if !r.done() {
		r.malformed("a function goes on after its end")
	}
	w.entry(head)

	bound(b.edges, maxEdges, "branches and calls in one function")
	bound(b.accesses, maxAccesses, "loads and stores in one function")
	w.squares += b.edges * b.edges
	bound(w.squares, maxSquaredEdges, "branches × branches")
	work := b.edges*(locals+int64(w.mutableGlobals)+8) + 4*b.carried
	bound(work, maxFunctionWork, "variables × branches in one function")
	w.work += work
	bound(w.work, maxModuleWork, "variables × branches")
}

// travel adds to the distance, in code that may have been made slow on purpose.
func (w *rewriter) travel(cost int) {
	if !w.Trusted {
		w.body.distance += cost
	}
}

func (w *rewriter) checkHere() {
	w.check(&w.body.code)
	w.body.distance = 0
	w.body.edge()
}

func (b *body) edge() {
	b.edges++
	b.carried += int64(b.height)
}

// push follows the stack's height. It stops at the block's own part, as it must in unreachable code.
func (b *body) push(n int) { b.height = max(b.height+n, b.blocks[len(b.blocks)-1].base) }

// called follows an instruction that may have taken long. A deep recursion does all its returning
// without entering a function or a loop, so untrusted code is checked here too.
func (w *rewriter) called() {
	if w.body.edge(); !w.Trusted {
		w.checkHere()
	}
}

func (w *rewriter) instruction(r *reader) {
	b, out := &w.body, &w.body.code
	op := r.byte()
	b.push(int(stackEffects[op]))
	switch {
	case op >= opLocalGet && op <= opLocalTee:
		out.op(op, r.index(b.locals, "local"))
	case w.NoRemainder && w.replaceRemainder(op):
	case op >= opFirstNumeric && op <= opLastNumeric, op == opDrop, op == opSelect, op == opRefIsNull, op == opNop:
		out.add(op)
	case op >= opFirstAccess && op <= opLastAccess:
		out.add(op)
		w.memoryOperand(r)
	case op <= opCallIndirect && w.control(op, r):
	case op == opGlobalGet, op == opGlobalSet:
		out.op(op, r.index(w.globals, "global"))
	case op == opTableGet, op == opTableSet:
		out.op(op, r.index(w.tables, "table"))
		w.HiddenState = w.HiddenState || op == opTableSet
	case op == opMemorySize, op == opMemoryGrow:
		if out.op(op, r.index(1, "memory")); op == opMemoryGrow {
			w.called()
		}
	case op == opSelectTyped:
		if r.u32() != 1 {
			r.malformed("select takes one type")
		}
		out.add(op, 1, r.valueType())
	case op == opRefFunc:
		out.op(opGlobalGet, w.reference(r.index(len(w.functions), "function")))
	case op == opMisc:
		w.misc(r)
	case op == opVector:
		w.vector(r)
	default:
		if out.add(op); copyLiteral(op, r, out) {
			return
		}
		if feature, known := proposals[op]; known {
			r.unsupported(feature)
		}
		r.malformed("unknown instruction %#x", op)
	}
}

func (w *rewriter) control(op byte, r *reader) bool {
	b, out := &w.body, &w.body.code
	switch op {
	case opBlock, opLoop, opIf:
		w.open(op, r)
	case opElse:
		top := &b.blocks[len(b.blocks)-1]
		if top.op != opIf {
			r.malformed("else without if")
		}
		top.op, top.atEnd, b.distance = opElse, max(top.atEnd, b.distance), top.atIf
		b.height = top.base + top.params
		out.add(op)
	case opEnd:
		top := b.blocks[len(b.blocks)-1]
		b.blocks, b.distance = b.blocks[:len(b.blocks)-1], max(b.distance, top.atEnd)
		if b.height = top.base + top.results; top.op == opIf {
			b.distance = max(b.distance, top.atIf)
		}
		out.add(op)
	case opBrIf:
		out.op(op, w.branch(r))
	case opBr:
		out.op(op, w.branch(r))
		b.distance = 0
	case opBrTable:
		n := r.count(maxEdges, "targets of one branch")
		out.op(op, uint32(n))
		for range n + 1 {
			out.u32(w.branch(r))
		}
		b.distance = 0
	case opUnreachable, opReturn:
		out.add(op)
		b.distance = 0
	case opCall:
		index := r.index(len(w.functions), "function")
		w.calling(index)
		out.op(op, w.function(index))
		w.calledFunction(w.functions[index])
	case opCallIndirect:
		typeIndex := r.index(len(w.types), "type")
		w.calling(anyFunction)
		out.op(op, typeIndex)
		out.u32(r.index(w.tables, "table"))
		w.calledFunction(typeIndex)
	default:
		return false
	}
	return true
}

func (w *rewriter) calledFunction(typeIndex uint32) {
	s := w.types[typeIndex]
	w.body.carried += int64(len(s.Params))
	w.body.push(-len(s.Params))
	w.body.push(len(s.Results))
	w.called()
}

func (w *rewriter) open(op byte, r *reader) {
	b := &w.body
	opened := block{op: op, atIf: b.distance}
	blockType := r.signed(33)
	switch short := byte(blockType) & 0x7F; {
	case blockType >= int64(len(w.types)), blockType < -64:
		r.malformed("there is no block type %d", blockType)
	case blockType >= 0:
		s := w.types[blockType]
		opened.params, opened.results = len(s.Params), len(s.Results)
	case short != emptyBlock:
		(&reader{data: []byte{short}}).valueType()
		opened.results = 1
	}
	opened.base = max(b.height-opened.params, 0)
	b.code.add(op)
	b.code.signed(blockType)
	b.blocks = append(b.blocks, opened)
	bound(int64(len(b.blocks)), maxNesting, "nested blocks")
	switch b.edge(); {
	case op == opLoop && opened.params == 0:
		// Starting the loop again keeps the call's spills off the usual path.
		w.countStep(&b.code)
		w.testCounter(&b.code, opBr, 1)
		b.distance = 0
		b.edge()
	case op == opLoop:
		w.checkHere()
	}
}

func (w *rewriter) branch(r *reader) uint32 {
	b := &w.body
	depth := r.index(len(b.blocks), "label")
	target := &b.blocks[len(b.blocks)-1-int(depth)]
	if target.op != opLoop {
		target.atEnd = max(target.atEnd, b.distance)
	}
	b.edge()
	b.carried += int64(target.params + target.results)
	return depth
}

func (w *rewriter) memoryOperand(r *reader) {
	w.body.code.u32(r.index(5, "alignment"))
	w.body.code.u32(r.u32())
	w.travel(accessCost)
	w.body.accesses++
}

func (w *rewriter) misc(r *reader) {
	out := &w.body.code
	op := r.index(opTableFill+1, "bulk instruction")
	w.body.push(int(miscEffects[op]))
	switch op {
	case opMemoryCopy, opMemoryFill:
		helper := helperFill
		if r.index(1, "memory"); op == opMemoryCopy {
			r.index(1, "memory")
			helper = helperCopy
		}
		out.op(opCall, w.helper(helper))
		w.called()
		return
	case opMemoryInit, opTableInit, opTableCopy, opTableGrow, opTableFill:
		out.op(opCall, w.helper(helperCharge)) // each has its length on top of the stack
		w.body.edge()
	}
	out.op(opMisc, op)
	switch op {
	case opMemoryInit, opDataDrop:
		w.usesSegments = true
		if out.u32(r.index(w.segments, "data segment")); op == opMemoryInit {
			out.u32(r.index(1, "memory"))
		}
	case opTableInit, opElemDrop:
		if out.u32(r.index(w.elements, "element segment")); op == opTableInit {
			out.u32(r.index(w.tables, "table"))
		}
	case opTableCopy, opTableGrow, opTableSize, opTableFill:
		if out.u32(r.index(w.tables, "table")); op == opTableCopy {
			out.u32(r.index(w.tables, "table"))
		}
	}
	w.HiddenState = w.HiddenState || op > opMemoryInit && op != opTableSize
}

func (w *rewriter) vector(r *reader) {
	out := &w.body.code
	op := r.u32()
	if op > 0xFF {
		r.unsupported(fmt.Sprintf("vector instruction %#x (relaxed SIMD)", op))
	}
	out.op(opVector, op)
	w.body.push(int(vectorEffects[op]))
	if op <= opV128Store || op >= opFirstLaneAccess && op <= opLastZeroLoad {
		w.memoryOperand(r)
	}
	switch {
	case op == opV128Const, op == opShuffle:
		out.add(r.bytes(16)...)
	case op >= opFirstLane && op <= opLastLane, op >= opFirstLaneAccess && op <= opLastLaneAccess:
		out.add(r.byte())
	}
}
