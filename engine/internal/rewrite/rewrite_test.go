package rewrite

import (
	"bytes"
	"context"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tetratelabs/wazero"
	"pgregory.net/rapid"

	"github.com/belljar/belljar/internal/seeded"

	wt "github.com/belljar/belljar/internal/wasmtest"
)

func TestNumbersRoundTrip(t *testing.T) {
	seeded.Check(t, 1000, func(t *rapid.T) {
		n, u := rapid.Int64().Draw(t, "signed"), rapid.Uint32().Draw(t, "unsigned")
		var b buffer
		b.signed(n)
		b.signed(int64(int32(n)))
		b.u32(u)
		if r := (reader{data: b}); r.signed(64) != n || r.signed(32) != int64(int32(n)) || r.u32() != u || !r.done() {
			t.Fatalf("%x", b)
		}
	})
}

// A padded vector opcode is read by wazero as another instruction, which could hide code from the
// rewriter. So the output must not depend on how the input spelt its numbers.
func TestOutputIsCanonical(t *testing.T) {
	plain := wt.I32(0) + "\xfd\x00\x00\x00" + wt.Drop + wt.Invoke(0)
	padded := "\x41\x80\x80\x00" + "\xfd\x80\x00\x80\x00\x80\x00" + wt.Drop + "\x10\x80\x00"
	a, errA := Rewrite(wt.Command(plain).Bytes(), Options{})
	b, errB := Rewrite(wt.Command(padded).Bytes(), Options{})
	if errA != nil || errB != nil || !bytes.Equal(a.Binary, b.Binary) {
		t.Errorf("the two differ: %v, %v", errA, errB)
	}
}

func TestChecks(t *testing.T) {
	store := wt.I32(0, 0) + wt.Store
	for name, c := range map[string]struct {
		body               string
		trusted, untrusted int
	}{
		"a leaf":                {store, 0, 0},
		"nested loops":          {wt.Forever(wt.Forever("")), 2, 2},
		"calls":                 {wt.Invoke(0) + wt.Invoke(0), 1, 3},
		"one call":              {wt.Invoke(0), 0, 2},
		"a call in each arm":    {wt.I32(1) + wt.If + wt.Invoke(0) + "\x05" + wt.Invoke(0) + wt.End, 0, 3},
		"a call after an arm's": {wt.I32(1) + wt.If + wt.Invoke(0) + wt.End + wt.Invoke(0), 1, 3},
		"a call after a br":     {wt.Block + wt.Invoke(0) + "\x0c\x00" + wt.End + wt.Invoke(0), 1, 3},
		"indirect calls":        {strings.Repeat(wt.I32(0)+"\x11\x00\x00", 3), 2, 4},
		"a straight run":        {strings.Repeat(store, 15), 0, 2},
		"short arms":            {wt.I32(1) + wt.If + strings.Repeat(store, 5) + "\x05" + strings.Repeat(store, 5) + wt.End, 0, 0},
		"a run via a br":        {wt.Block + strings.Repeat(store, 5) + "\x0c\x00" + wt.End + strings.Repeat(store, 5), 0, 1},
		"a run via an if":       {strings.Repeat(store, 5) + wt.I32(1) + wt.If + "\x0f" + wt.End + strings.Repeat(store, 5), 0, 1},
	} {
		for trusted, want := range map[bool]int{true: c.trusted, false: c.untrusted} {
			m, err := Rewrite(wt.Command(c.body).Bytes(), Options{Trusted: trusted})
			if err != nil {
				t.Fatal(err)
			}
			var check buffer
			new(rewriter).testCounter(&check)
			const inHelpers = 1
			if got := bytes.Count(m.Binary, check[:len(check)-1]) - inHelpers; got != want {
				t.Errorf("%s, trusted %v: %d checks, want %d", name, trusted, got, want)
			}
		}
	}
}

func TestEveryCycleCountsAStep(t *testing.T) {
	graph := callGraph{0: nil, 1: {0, 0}, 2: {1, 0}, 3: {3}, 4: {1, 5}, 5: {4}, 6: {0, anyFunction}, 7: {2, 6}}
	if got := graph.recursions(); !slices.Equal(got, []recursion{3: {true, true}, 4: {true, true}, 5: {true, false}, 6: {true, false}, 7: {true, false}}) {
		t.Errorf("got %v", got)
	}
}

func TestTheVersionCoversAllTheSource(t *testing.T) {
	files, _ := filepath.Glob("*.go")
	for _, name := range files {
		if _, err := source.Open(name); err != nil && !strings.HasSuffix(name, "_test.go") && name != "doc.go" && name != "version.go" {
			t.Error(err)
		}
	}
}

// FuzzRewrite looks for a panic, for unbounded output, and for a valid module that comes out invalid.
func FuzzRewrite(f *testing.F) {
	f.Add(wt.Command(wt.Forever(wt.I32(0, 0, 1) + wt.MemoryFill + "\xd2\x00" + wt.Drop)).Bytes())
	f.Add(wt.Command(wt.I32(0) + wt.If + wt.I64(math.MinInt64) + wt.Drop + "\x05" + wt.I32(0) + "\x0e\x01\x00\x01" + wt.End).Bytes())
	f.Add(wt.Command(wt.I32(0, 0) + "\x11\x00\x00" + "\xfd\x00\x00\x00\xfd\x15\x00" + wt.Drop).Bytes())
	f.Add(wt.Program{Pages: 1, Globals: []int{1}, Data: "x", Start: new(0), Funcs: []wt.Func{{Body: wt.Get(0) + wt.Set(0)}}}.Bytes())
	f.Add([]byte(wt.Header + wt.Section(1, "\x60\x00\x00") + wt.Section(3, "\x00") + wt.Section(4, "\x70\x00\x01") + wt.Section(5, "\x00\x01") +
		wt.Section(9, "\x00\x41\x00\x0b\x01\x00", "\x05\x70\x01\xd2\x00\x0b") + "\x0c\x01\x01" +
		wt.Section(10, wt.Sized("\x00"+wt.I32(0, 0, 0, 0, 0, 0)+"\xfc\x08\x00\x00\xfc\x0c\x01\x00\x0b")) + wt.Section(11, "\x01\x01x")))
	f.Fuzz(func(t *testing.T, wasm []byte) {
		m, err := Rewrite(wasm, Options{Trusted: len(wasm)%2 == 0})
		if err != nil {
			return
		}
		if len(m.Binary) > 16*len(wasm)+1000 {
			t.Fatalf("%d bytes became %d", len(wasm), len(m.Binary))
		}
		if err := validate(m.Binary); err != nil && validate(withoutCustomSections(wasm)) == nil {
			t.Fatalf("a valid module became invalid: %v", err)
		}
	})
}

// withoutCustomSections keeps from wazero the only part that Rewrite has not bounded.
func withoutCustomSections(wasm []byte) []byte {
	out := buffer(header)
	for r := (reader{wasm, len(header)}); !r.done(); {
		if id, contents := r.byte(), r.sized(); id != secCustom {
			out.add(id)
			out.sized(contents.data[contents.pos:])
		}
	}
	return out
}

func validate(wasm []byte) error {
	ctx := context.Background()
	runtime := wazero.NewRuntimeWithConfig(ctx, wazero.NewRuntimeConfigInterpreter())
	defer runtime.Close(ctx)
	_, err := runtime.CompileModule(ctx, wasm)
	return err
}
