package engine

import (
	"bytes"
	"context"
	"encoding/binary"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/belljar/belljar/engine/internal/linear"
	"github.com/belljar/belljar/internal/seeded"
	. "github.com/belljar/belljar/internal/wasmtest"
	"github.com/belljar/belljar/policy"
)

func increment(address int) string { return I32(address, address) + Load + I32(1) + Add + Store }

var bump = Get(0) + I32(100) + Add + Set(0) + increment(0) + increment(1<<16)

// counter's count adds 100 to a global and 1 to each of two words of memory, and returns their sum.
var counter = Program{Pages: 1, Globals: []int{1000}, Data: "\x05", Funcs: []Func{
	{Name: "boot", Body: I32(1) + MemoryGrow + Drop + bump},
	{Name: "count", Results: "i", Body: bump + Get(0) + I32(0) + Load + Add + I32(1<<16) + Load + Add},
	{Name: "grow", Body: bump + I32(1) + MemoryGrow + Drop + increment(2<<16)},
	{Name: "grown", Results: "i", Body: I32(2<<16) + Load},
	{Name: "dirty", Body: bump + I32(0, 0xEE, 2<<16) + MemoryFill},
	{Name: "trap", Body: bump + Unreachable},
	{Name: "spin", Body: Forever(bump)},
}}

const pristineCount = 1200 + 7 + 2

func counterSnapshot(t *testing.T, e *Engine) *Snapshot {
	return must(compile(t, e, counter).Snapshot(t.Context(), "", Call{Export: "boot"}))(t)
}

func count(t *testing.T, s *Snapshot, call Call) *Result {
	call.Export = "count"
	return must(s.Run(t.Context(), call))(t)
}

func TestEveryCallStartsFromTheSnapshot(t *testing.T) {
	for name, copying := range map[string]bool{"mapped": false, "copied": true} {
		t.Run(name, func(t *testing.T) {
			e := newEngine(t)
			e.copying = copying
			s := counterSnapshot(t, e)
			for _, export := range []string{"count", "dirty", "grow", "trap", "spin"} {
				must(s.Run(t.Context(), Call{Export: export, Policy: limited(t, policy.Limits{Timeout: 20 * time.Millisecond})}))(t)
				i, _, err := s.take(&Call{})
				if err != nil {
					t.Fatal(err)
				}
				if !bytes.Equal(i.memory.Bytes(), s.image.Bytes) || len(s.image.Bytes) != 2*linear.PageSize {
					t.Errorf("after %s, the memory is not the snapshot's", export)
				}
				if !slices.Equal(i.globals(), s.globals) {
					t.Errorf("after %s, the globals are %v", export, i.globals())
				}
				s.give(i, true)
				if code := count(t, s, Call{}).ExitCode; code != pristineCount {
					t.Errorf("after %s, count gives %d", export, code)
				}
			}
		})
	}
}

func TestCheckpointsLayerAndNeverChange(t *testing.T) {
	s := counterSnapshot(t, newEngine(t))
	const step = 102
	grown := must(s.Run(t.Context(), Call{Export: "grow", Keep: true}))(t).Checkpoint
	second := count(t, s, Call{From: grown, Keep: true})
	if failed := must(s.Run(t.Context(), Call{Export: "trap", From: second.Checkpoint, Keep: true}))(t); failed.Checkpoint != nil {
		t.Error("a trap left a checkpoint")
	}
	for _, c := range []struct {
		from *Checkpoint
		want int
	}{{second.Checkpoint, pristineCount + 2*step}, {grown, pristineCount + step}, {nil, pristineCount}, {second.Checkpoint, pristineCount + 2*step}} {
		if code := count(t, s, Call{From: c.from}).ExitCode; code != c.want {
			t.Errorf("count gives %d, want %d", code, c.want)
		}
	}
	if code := must(s.Run(t.Context(), Call{Export: "grown", From: second.Checkpoint}))(t).ExitCode; code != 1 {
		t.Errorf("the page beyond the snapshot holds %d", code)
	}
	if _, err := counterSnapshot(t, newEngine(t)).Run(t.Context(), Call{Export: "count", From: grown}); err == nil {
		t.Error("another snapshot took the checkpoint")
	}
}

// The model is a plain slice, copied whole at each checkpoint.
func TestCheckpointsAgreeWithCopies(t *testing.T) {
	// Each call grows the memory and fills a range of it, as the four words that the host puts at 0 say.
	word := func(n int) string { return I32(4*n) + Load }
	program := Program{Pages: 20, Data: "data", Funcs: []Func{
		hostCall, {Module: "belljar", Name: "reply", Params: "i"}, {Name: "boot"},
		{Name: "step", Body: I32(0) + MemorySize + I32(1<<16) + Mul + Invoke(0) + Drop + I32(0) + Invoke(1) +
			word(0) + MemoryGrow + Drop + word(1) + word(2) + word(3) + MemoryFill},
	}}
	for name, copying := range map[string]bool{"mapped": false, "copied": true} {
		t.Run(name, func(t *testing.T) {
			e := newEngine(t)
			e.copying = copying
			module := must(e.CompileRuntime(t.Context(), Runtime{Wasm: program.Bytes()}))(t)
			defer module.Close()
			s := must(module.Snapshot(t.Context(), "", Call{Export: "boot"}))(t)
			seeded.Check(t, 20, func(r *rapid.T) {
				points, models := []*Checkpoint{nil}, [][]byte{s.image.Bytes}
				for range 12 {
					n, grow := rapid.IntRange(0, len(points)-1).Draw(r, "from"), rapid.SampledFrom([]int{0, 0, 1, 48}).Draw(r, "grow")
					n = len(points) - 1 - n
					model := append(bytes.Clone(models[n]), make([]byte, grow<<16)...)
					at := rapid.IntRange(0, len(model)).Draw(r, "at")
					length, value := min(len(model)-at, rapid.SampledFrom([]int{1 << 30, 1, 9000}).Draw(r, "length")), rapid.IntRange(0, 3).Draw(r, "value")
					words, _ := binary.Append(nil, binary.LittleEndian, []int32{int32(grow), int32(at), int32(value), int32(length)})
					copy(model, words)
					copy(model[at:], bytes.Repeat([]byte{byte(value)}, length))
					same := false
					result := must(s.Run(t.Context(), Call{Export: "step", From: points[n], Keep: !rapid.Bool().Draw(r, "discard"),
						Host: func(_ context.Context, memory []byte) ([]byte, error) {
							same = bytes.Equal(memory, models[n])
							return words, nil
						}}))(t)
					if !same || result.Status != OK {
						r.Fatalf("%s; the memory was the model's: %t", result.Status, same)
					}
					if result.Checkpoint != nil {
						points, models = append(points, result.Checkpoint), append(models, model)
					}
					if n > 0 && rapid.Bool().Draw(r, "close") {
						points[n].Close()
						if _, err := s.Run(t.Context(), Call{Export: "step", From: points[n]}); err == nil {
							r.Fatal("a closed checkpoint ran")
						}
						points, models = slices.Delete(points, n, n+1), slices.Delete(models, n, n+1)
					}
				}
				for _, point := range points {
					point.Close()
				}
			})
		})
	}
}

func TestCheckpointsKeepFilesAndDescriptors(t *testing.T) {
	const root, file, path, vector, result = 3, 4, 0, 16, 32
	m := Program{Pages: 1, Data: "work/log........" + "\x05\x00\x00\x00\x01\x00\x00\x00", Funcs: []Func{
		WASI("path_open", "iiiiiIIii"), fdWrite,
		{Name: "boot"},
		{Name: "open", Results: "i", Body: I32(root, 0, path, 8, 1) + I64(1<<6) + I64(0) + I32(0, result) + Invoke(0)},
		{Name: "write", Results: "i", Body: I32(file, vector, 1, result) + Invoke(1)},
	}}
	s := must(compile(t, newEngine(t), m).Snapshot(t.Context(), "", Call{Export: "boot"}))(t)
	step := func(pol *policy.Policy, export string, from *Checkpoint) *Result {
		return must(s.Run(t.Context(), Call{Export: export, Policy: pol, Scratch: true, From: from, Keep: true}))(t)
	}

	small := limited(t, policy.Limits{Disk: 2})
	one := step(small, "write", step(small, "open", nil).Checkpoint)
	for range 2 {
		two := step(small, "write", one.Checkpoint)
		if len(two.Files) != 1 || two.Files[0].Size != 2 {
			t.Fatalf("a fork has %+v", two.Files)
		}
		if three := step(small, "write", two.Checkpoint); len(three.Denials) != 1 || len(three.Files) != 0 {
			t.Errorf("past the disk limit: %+v, %+v", three.Denials, three.Files)
		}
	}

	const ebadf = 8
	onHost := must(policy.New(policy.Spec{Mounts: []policy.Mount{{Host: t.TempDir(), Guest: "/work", Access: policy.Write}}}))(t)
	opened := step(onHost, "open", nil)
	if code := step(onHost, "write", opened.Checkpoint).ExitCode; opened.Status != OK || code != ebadf {
		t.Errorf("a host file left open: %s, then error %d", opened.Status, code)
	}
}

func TestWhatCannotBeSnapshotted(t *testing.T) {
	withEnv := must(policy.New(policy.Spec{Env: map[string]string{"A": "b"}}))(t)
	for want, c := range map[string]struct {
		body  string
		start Call
	}{
		"tables":        {NullFunc + I32(1) + TableGrow + Drop, Call{}},
		"variables":     {"", Call{Policy: withEnv}},
		"did not start": {Unreachable, Call{}},
	} {
		if _, err := compile(t, newEngine(t), Command(c.body)).Snapshot(t.Context(), "", c.start); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
