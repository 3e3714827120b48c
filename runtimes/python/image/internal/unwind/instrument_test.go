package unwind

import (
	"testing"

	w "github.com/belljar/belljar/internal/wasmtest"
)

const byPointer = "\x41\x00\x11\x00\x00"

// linked is laid out as Objects would have it. test is what follows a call that may throw.
func linked(test func(zero string) string) []byte {
	return w.Program{Pages: 1, Funcs: []w.Func{
		{Body: byPointer}, // as in the interpreter
		{Results: "I", Body: w.Invoke(0) + w.Invoke(4) + test(w.I64(0)) + w.I64(7)},
		{Name: "unwind:pending", Results: "i", Body: w.I32(8) + w.Load},
		{Name: "unwind:start"},
		{Body: w.Invoke(3) + test("") + w.Invoke(0)},
		{Body: byPointer + test("")},
		{Name: "unwind:end"},
		{Body: byPointer + w.Invoke(5) + test("")},
	}}.Bytes()
}

func untested(string) string { return "" }

func TestOnlyCallsThatMayThrowAreTested(t *testing.T) {
	want := linked(func(zero string) string { return w.I32(8) + w.Load + w.If + zero + "\x0f" + w.End })
	if got, err := Instrument(linked(untested)); err != nil || string(got) != string(want) {
		t.Errorf("%v\n got %x\nwant %x", err, got, want)
	}
	if _, err := Instrument(w.Command("").Bytes()); err == nil {
		t.Error("a module without the runtime was accepted")
	}
}

func FuzzInstrument(f *testing.F) {
	f.Add(linked(untested))
	f.Fuzz(func(t *testing.T, wasm []byte) {
		if out, err := Instrument(wasm); err == nil && len(parse(out).bodies) == 0 {
			t.Error("the functions were lost")
		}
	})
}
