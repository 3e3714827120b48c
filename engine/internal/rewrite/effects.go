package rewrite

// By how much each instruction changes the height of the operand stack, apart from what a call's or a
// block's type adds. The height only feeds an estimate of what compiling will cost.

// span gives one effect to the opcodes from first to last.
type span struct {
	first, last int
	effect      int8
}

func effects(otherwise int8, spans []span) (table [256]int8) {
	for op := range table {
		table[op] = otherwise
	}
	for _, s := range spans {
		for op := s.first; op <= s.last; op++ {
			table[op] = s.effect
		}
	}
	return table
}

var stackEffects = effects(0, []span{
	{opIf, opIf, -1}, {opBrIf, opBrTable, -1}, {opCallIndirect, opCallIndirect, -1},
	{opDrop, opDrop, -1}, {opSelect, opSelectTyped, -2},
	{opLocalGet, opLocalGet, 1}, {opLocalSet, opLocalSet, -1}, {opGlobalGet, opGlobalGet, 1}, {opGlobalSet, opGlobalSet, -1},
	{opTableSet, opTableSet, -2}, {0x36, opLastAccess, -2}, // stores
	{opMemorySize, opMemorySize, 1}, {opI32Const, opF64Const, 1}, {opRefNull, opRefNull, 1}, {opRefFunc, opRefFunc, 1},
	{0x46, 0x4F, -1}, {0x51, 0x66, -1}, // comparisons
	{0x6A, 0x78, -1}, {0x7C, 0x8A, -1}, {0x92, 0x98, -1}, {0xA0, 0xA6, -1}, // arithmetic on two operands
})

var miscEffects = effects(0, []span{
	{opMemoryInit, opMemoryInit, -3}, {opMemoryCopy, opTableInit, -3}, {opTableCopy, opTableCopy, -3},
	{opTableGrow, opTableGrow, -1}, {opTableSize, opTableSize, 1}, {opTableFill, opTableFill, -3},
})

// Most vector instructions take two operands. Those with an effect of 0 take one.
var vectorEffects = effects(-1, []span{
	{opV128Store, opV128Store, -2}, {opV128Const, opV128Const, 1}, {82, 82, -2}, {88, 91, -2},
	{0, 10, 0}, {15, 22, 0}, {24, 25, 0}, {27, 27, 0}, {29, 29, 0}, {31, 31, 0}, {33, 33, 0}, {77, 77, 0}, {83, 83, 0},
	{92, 100, 0}, {103, 106, 0}, {116, 117, 0}, {122, 122, 0}, {124, 129, 0}, {131, 132, 0}, {135, 138, 0}, {148, 148, 0},
	{160, 161, 0}, {163, 164, 0}, {167, 170, 0}, {192, 193, 0}, {195, 196, 0}, {199, 202, 0}, {224, 225, 0}, {227, 227, 0},
	{236, 237, 0}, {239, 239, 0}, {248, 255, 0},
})
