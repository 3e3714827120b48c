package rewrite

// The opcodes that need more than copying. Ranges are named by their ends.
const (
	opUnreachable  = 0x00
	opNop          = 0x01
	opBlock        = 0x02
	opLoop         = 0x03
	opIf           = 0x04
	opElse         = 0x05
	opEnd          = 0x0B
	opBr           = 0x0C
	opBrIf         = 0x0D
	opBrTable      = 0x0E
	opReturn       = 0x0F
	opCall         = 0x10
	opCallIndirect = 0x11
	opDrop         = 0x1A
	opSelect       = 0x1B
	opSelectTyped  = 0x1C
	opLocalGet     = 0x20
	opLocalSet     = 0x21
	opLocalTee     = 0x22
	opGlobalGet    = 0x23
	opGlobalSet    = 0x24
	opTableGet     = 0x25
	opTableSet     = 0x26
	opFirstAccess  = 0x28
	opLastAccess   = 0x3E
	opMemorySize   = 0x3F
	opMemoryGrow   = 0x40
	opI32Const     = 0x41
	opI64Const     = 0x42
	opF32Const     = 0x43
	opF64Const     = 0x44
	opFirstNumeric = 0x45
	opI32LtS       = 0x48
	opI32GtU       = 0x4B
	opI32Sub       = 0x6B
	opI32ShrU      = 0x76
	opLastNumeric  = 0xC4
	opRefNull      = 0xD0
	opRefIsNull    = 0xD1
	opRefFunc      = 0xD2
	opMisc         = 0xFC
	opVector       = 0xFD

	emptyBlock = 0x40
)

// After opMisc.
const (
	opMemoryInit = 8 + iota
	opDataDrop
	opMemoryCopy
	opMemoryFill
	opTableInit
	opElemDrop
	opTableCopy
	opTableGrow
	opTableSize
	opTableFill
)

// After opVector.
const (
	opV128Store       = 11
	opV128Const       = 12
	opShuffle         = 13
	opFirstLane       = 21
	opLastLane        = 34
	opFirstLaneAccess = 84
	opLastLaneAccess  = 91
	opLastZeroLoad    = 93
)

// proposals names the feature behind an opcode that is refused.
var proposals = map[byte]string{
	0x06: "exception handling", 0x07: "exception handling", 0x08: "exception handling",
	0x09: "exception handling", 0x0A: "exception handling", 0x1F: "exception handling",
	0x12: "tail calls", 0x13: "tail calls",
	0x14: "typed function references", 0x15: "typed function references",
	0xFB: "garbage collection", 0xFE: "threads",
}

// copyLiteral copies the operand of an instruction that only pushes it.
func copyLiteral(op byte, r *reader, out *buffer) bool {
	switch op {
	case opI32Const:
		out.signed(r.signed(32))
	case opI64Const:
		out.signed(r.signed(64))
	case opF32Const:
		out.add(r.bytes(4)...)
	case opF64Const:
		out.add(r.bytes(8)...)
	case opRefNull:
		out.add(r.refType())
	default:
		return false
	}
	return true
}
