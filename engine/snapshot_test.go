package engine

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"github.com/belljar/belljar/engine/internal/linear"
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
