package rewrite

import (
	"encoding/binary"
	"fmt"
	"unicode/utf8"
)

// refusal is what the parser panics with; Rewrite turns it into its error.
type refusal struct{ error }

func refuse(format string, args ...any) {
	panic(refusal{fmt.Errorf(format, args...)})
}

// reader consumes data[pos:]. Nested readers share data, so that positions are file offsets.
type reader struct {
	data []byte
	pos  int
}

func (r *reader) malformed(format string, args ...any) {
	refuse("the module is malformed at byte %d: %s", r.pos, fmt.Sprintf(format, args...))
}

func (r *reader) unsupported(feature string) {
	refuse("the module uses %s (byte %d), which belljar does not run; rebuild it for plain wasm32-wasip1", feature, r.pos)
}

func bound(n, most int64, what string) {
	if n > most {
		refuse("the module is too large: %d %s, and the most is %d", n, what, most)
	}
}

func (r *reader) done() bool { return r.pos == len(r.data) }

func (r *reader) byte() byte {
	if r.pos >= len(r.data) {
		r.malformed("it ends too soon")
	}
	r.pos++
	return r.data[r.pos-1]
}

func (r *reader) bytes(n uint32) []byte {
	if int64(n) > int64(len(r.data)-r.pos) {
		r.malformed("it ends too soon")
	}
	r.pos += int(n)
	return r.data[r.pos-int(n) : r.pos]
}

// sized returns a reader for a length-prefixed part, and skips it.
func (r *reader) sized() reader {
	n := len(r.bytes(r.u32()))
	return reader{r.data[:r.pos], r.pos - n}
}

func (r *reader) u32() (n uint32) {
	for shift := 0; ; shift += 7 {
		b := r.byte()
		if shift == 28 && b > 0x0F {
			r.malformed("a number is too long")
		}
		if n |= uint32(b&0x7F) << shift; b < 0x80 {
			return n
		}
	}
}

func (r *reader) signed(bits int) (n int64) {
	for shift := 0; shift < bits; shift += 7 {
		b := r.byte()
		if n |= int64(b&0x7F) << shift; b >= 0x80 {
			continue
		}
		if shift+7 < 64 {
			n = n << (57 - shift) >> (57 - shift)
		} else if b != 0 && b != 0x7F {
			break
		}
		if n<<(64-bits)>>(64-bits) == n {
			return n
		}
		break
	}
	r.malformed("a number is too long")
	return 0
}

// count reads the length of a vector whose items take at least a byte each.
func (r *reader) count(most int64, what string) int {
	n := r.u32()
	bound(int64(n), most, what)
	if int(n) > len(r.data)-r.pos {
		r.malformed("%d %s cannot fit in what is left", n, what)
	}
	return int(n)
}

func (r *reader) index(count int, what string) uint32 {
	i := r.u32()
	if int64(i) >= int64(count) {
		r.malformed("there is no %s %d", what, i)
	}
	return i
}

func (r *reader) name() string {
	name := r.bytes(uint32(r.count(maxName, "bytes in a name")))
	if !utf8.Valid(name) {
		r.malformed("a name is not UTF-8")
	}
	return string(name)
}

// Value types, as the binary format writes them.
const (
	I32       = 0x7F
	I64       = 0x7E
	f32       = 0x7D
	f64       = 0x7C
	v128      = 0x7B
	funcref   = 0x70
	externref = 0x6F
)

func (r *reader) valueType() byte {
	t := r.byte()
	if (t < v128 || t > I32) && t != funcref && t != externref {
		r.unsupported(fmt.Sprintf("value type %#x", t))
	}
	return t
}

func (r *reader) refType() byte {
	t := r.valueType()
	if t != funcref && t != externref {
		r.malformed("expected a reference type")
	}
	return t
}

// buffer builds the new module. Numbers take their shortest form.
type buffer []byte

func (b *buffer) add(bytes ...byte) { *b = append(*b, bytes...) }

func (b *buffer) u32(n uint32) { *b = binary.AppendUvarint(*b, uint64(n)) }

func (b *buffer) op(op byte, index uint32) {
	b.add(op)
	b.u32(index)
}

func (b *buffer) signed(n int64) {
	for n < -64 || n > 63 {
		b.add(byte(n) | 0x80)
		n >>= 7
	}
	b.add(byte(n) & 0x7F)
}

func (b *buffer) i32(n int64) {
	b.add(opI32Const)
	b.signed(n)
}

func (b *buffer) sized(data []byte) {
	b.u32(uint32(len(data)))
	b.add(data...)
}

// vector is the body of a section: a count, then items.
type vector struct {
	count int
	buffer
}

// next starts an item and returns its index.
func (v *vector) next() uint32 {
	v.count++
	return uint32(v.count - 1)
}

func (b *buffer) section(id byte, v vector) {
	if v.count == 0 {
		return
	}
	var count buffer
	count.u32(uint32(v.count))
	b.op(id, uint32(len(count)+len(v.buffer)))
	b.add(count...)
	b.add(v.buffer...)
}
