package rewrite

import (
	"bytes"
	"fmt"
	"math"
	"testing"

	"github.com/tetratelabs/wazero"

	wt "github.com/belljar/belljar/internal/wasmtest"
)

func TestRemaindersWithoutTheInstruction(t *testing.T) {
	edges := []int64{0, 1, -1, 2, -3, 7, 1e9 + 7, -1e15, math.MinInt32, math.MaxInt32, math.MaxUint32, math.MinInt64, math.MaxInt64}
	for i, want := range []func(a, b int64) uint64{
		func(a, b int64) uint64 { return uint64(uint32(int32(a) % int32(b))) },
		func(a, b int64) uint64 { return uint64(uint32(a) % uint32(b)) },
		func(a, b int64) uint64 { return uint64(a % b) },
		func(a, b int64) uint64 { return uint64(a) % uint64(b) },
	} {
		kind, mask := []string{"i", "I"}[i/2], []uint64{math.MaxUint32, math.MaxUint64}[i/2]
		body := "\x20\x00\x20\x01" + string([]byte{remainders[i].op})
		m, err := Rewrite(wt.Program{Pages: 1, Funcs: []wt.Func{{Name: "f", Params: kind + kind, Results: kind, Body: body}}}.Bytes(), Options{NoRemainder: true})
		if err != nil || bytes.Contains(m.Binary, []byte(body)) {
			t.Fatalf("the instruction is still there: %v", err)
		}
		runtime := wazero.NewRuntime(t.Context())
		defer runtime.Close(t.Context())
		_, err = runtime.NewHostModuleBuilder(reserved).
			NewFunctionBuilder().WithFunc(func() int32 { return Fuel }).Export(Tick.Name).
			NewFunctionBuilder().WithFunc(func(_, _, _, _ int32) {}).Export(Bulk.Name).Instantiate(t.Context())
		module, failure := runtime.Instantiate(t.Context(), m.Binary)
		if err != nil || failure != nil {
			t.Fatal(err, failure)
		}
		for _, a := range edges {
			for _, b := range edges {
				got, err := module.ExportedFunction("f").Call(t.Context(), uint64(a)&mask, uint64(b)&mask)
				if byZero := uint64(b)&mask == 0; byZero != (err != nil) || !byZero && got[0]&mask != want(a, b) {
					t.Errorf("%#x of %d and %d: %s", remainders[i].op, a, b, fmt.Sprint(got, err))
				}
			}
		}
	}
}
