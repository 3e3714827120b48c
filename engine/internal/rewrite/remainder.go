package rewrite

// remainders are the four instructions, in the order of the functions that stand for them.
var remainders = []struct {
	op, valueType, constant, equal, sub, mul, divide byte
	signed                                           bool
}{
	{0x6F, I32, opI32Const, 0x46, 0x6B, 0x6C, 0x6D, true},
	{0x70, I32, opI32Const, 0x46, 0x6B, 0x6C, 0x6E, false},
	{0x81, I64, opI64Const, 0x51, 0x7D, 0x7E, 0x7F, true},
	{0x82, I64, opI64Const, 0x51, 0x7D, 0x7E, 0x80, false},
}

// replaceRemainder reports whether it has written a call in an instruction's place.
func (w *rewriter) replaceRemainder(op byte) bool {
	for i, r := range remainders {
		if r.op == op {
			w.body.code.op(opCall, w.helper(helperRemainders+i))
			w.body.edge()
			return true
		}
	}
	return false
}

// addRemainders works each out as a - a/b*b, which traps on zero as the instruction does.
func (w *rewriter) addRemainders() {
	for _, r := range remainders {
		var code buffer
		if r.signed { // dividing the least integer by -1 would trap
			code.add(opLocalGet, 1, r.constant, 0x7F, r.equal, opIf, emptyBlock, r.constant, 0, opReturn, opEnd)
		}
		code.add(opLocalGet, 0, opLocalGet, 0, opLocalGet, 1, r.divide, opLocalGet, 1, r.mul, r.sub)
		one := string([]byte{r.valueType})
		w.addFunction(Signature{one + one, one}, code)
	}
}
