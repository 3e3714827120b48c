package engine

import (
	"bytes"
	"context"
	"errors"
	"io"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/belljar/belljar/internal/wasmtest"
	"github.com/belljar/belljar/policy"
)

// endless are guests that never finish, each in its own way.
func endless() map[string]Program {
	const big = 256 << 20
	grown := I32(big>>16) + MemoryGrow + Drop

	tree := Program{Pages: 1} // 2^60 calls, and no loop
	for depth := range 60 {
		tree.Funcs = append(tree.Funcs, Func{Body: Invoke(depth+1) + Invoke(depth+1)})
	}
	tree.Funcs = append(tree.Funcs, Func{}, Func{Name: "_start", Body: Invoke(0)})

	// All the work is done while returning from a deep recursion.
	slow := strings.Repeat(I32(0, 0)+Load+I32(1)+"\x6e"+Store, 4000)
	unwinding := Program{Pages: 1, Globals: []int{300}, Funcs: []Func{
		{Body: Get(0) + If + Get(0) + I32(1) + Sub + Set(0) + Invoke(0) + End + slow},
		{Name: "_start", Body: Forever(I32(300) + Set(0) + Invoke(0))},
	}}

	inStart := Command("")
	inStart.Funcs, inStart.Start = append(inStart.Funcs, Func{Body: Forever("")}), new(1)

	return map[string]Program{
		"loop":           Command(Forever("")),
		"start section":  inStart,
		"recursion":      tree,
		"unwinding":      unwinding,
		"fill":           Command(grown + Forever(I32(0, 1, big)+MemoryFill)),
		"copy":           Command(grown + Forever(I32(1, 0, big)+MemoryCopy)),
		"small fills":    Command(Forever(strings.Repeat(I32(0, 1, 1<<16)+MemoryFill, 500))),
		"table fill":     Command(NullFunc + I32(1<<20-1) + TableGrow + Drop + Forever(I32(0)+NullFunc+I32(1<<20)+TableFill)),
		"references":     Command(Forever("\xd2\x00" + Drop)),
		"random numbers": Command(grown+Forever(I32(0, big)+Invoke(0)+Drop), WASI("random_get", "ii")),
		"sleep":          Command(I32(28, 1<<30)+Store+I32(0, 64, 1, 128)+Invoke(0)+Drop, WASI("poll_oneoff", "iiii")),
		"blocked read":   Command(I32(4, 8)+Store+I32(0, 0, 1, 16)+Invoke(0)+Drop, fdRead),
		"output":         Command(grown+I32(4, big)+Store+Forever(I32(1, 0, 1, 16)+Invoke(0)+Drop), fdWrite),
	}
}

func silentInput(t testing.TB) io.Reader {
	r, w := io.Pipe()
	t.Cleanup(func() { _ = w.Close() })
	return r
}

func TestEndlessGuestsAreStopped(t *testing.T) {
	pol := limited(t, policy.Limits{Timeout: 30 * time.Millisecond})
	for name, m := range endless() {
		t.Run(name, func(t *testing.T) {
			module := compile(t, newEngine(t), m)
			result := must(module.Run(t.Context(), Call{Policy: pol, Stdin: silentInput(t)}))(t)
			if result.Status != Timeout || result.ExitCode != 124 || result.Usage.Wall < 30*time.Millisecond {
				t.Errorf("got %s, exit code %d, after %v", result.Status, result.ExitCode, result.Usage.Wall)
			}

			ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
			defer cancel()
			forever := limited(t, policy.Limits{Timeout: time.Hour})
			if result := must(module.Run(ctx, Call{Policy: forever, Stdin: silentInput(t)}))(t); result.Status != Canceled {
				t.Errorf("with the context ended, got %s", result.Status)
			}
		})
	}
}

func TestARuntimeThatRecursesIsStopped(t *testing.T) {
	descend := func(calls string) string {
		return Get(0) + If + Get(0) + I32(1) + Sub + Set(0) + calls + Get(0) + I32(1) + Add + Set(0) + End
	}
	var tree []string
	for depth := range 60 {
		tree = append(tree, Invoke(depth+1)+Invoke(depth+1))
	}
	for name, bodies := range map[string][]string{ // 2^60 calls each, and no loop
		"without a cycle": append(tree, ""),
		"itself":          {descend(Invoke(0) + Invoke(0))},
		"through others":  {descend(Invoke(1)), Invoke(2) + Invoke(2), Invoke(0)},
		"across an if":    {descend(I32(1) + If + Invoke(0) + End + Invoke(0))},
		"across a br":     {descend(Block + Invoke(0) + "\x0c\x00" + End + Invoke(0))},
	} {
		m := Program{Pages: 1, Globals: []int{60}}
		for _, body := range bodies {
			m.Funcs = append(m.Funcs, Func{Body: body})
		}
		m.Funcs[0].Name = "_start"
		module := must(newEngine(t).CompileRuntime(t.Context(), Runtime{Wasm: m.Bytes()}))(t)
		if result := must(module.Run(t.Context(), Call{Policy: limited(t, policy.Limits{Timeout: 10 * time.Millisecond})}))(t); result.Status != Timeout {
			t.Errorf("%s: got %s", name, result.Status)
		}
		_ = module.Close()
	}
}

func TestAGuestOverflowsItsOwnStackInsideAnothersHostCall(t *testing.T) {
	e := newEngine(t)
	inner := compile(t, e, Command(Invoke(0)))
	deep := Program{Pages: 1, Globals: []int{100_000}, Funcs: []Func{hostCall,
		{Name: "_start", Body: Get(0) + If + Get(0) + I32(1) + Sub + Set(0) + Invoke(1) + "\x05" + I32(0, 0) + Invoke(0) + Drop + End},
	}}
	outer := must(e.CompileRuntime(t.Context(), Runtime{Wasm: deep.Bytes()}))(t)
	defer outer.Close()
	var status Status
	result := must(outer.Run(t.Context(), Call{Host: func(ctx context.Context, _ []byte) ([]byte, error) {
		result, err := inner.Run(ctx, Call{})
		if err == nil {
			status = result.Status
		}
		return nil, err
	}}))(t)
	if result.Status != OK || status != StackOverflow {
		t.Errorf("the outer guest gave %s, and the inner %s", result.Status, status)
	}
}

func TestCancelingOneCallLeavesTheOthersRunning(t *testing.T) {
	module := compile(t, newEngine(t), announcing())
	wait := spin(t, module, 2)
	ctx, cancel := context.WithCancel(t.Context())
	if result := must(module.Run(ctx, Call{Stdout: writerFunc(cancel)}))(t); result.Status != Canceled {
		t.Errorf("got %s", result.Status)
	}
	ended := make(chan []Status, 1)
	go func() { ended <- wait() }()
	if result := must(module.Run(t.Context(), Call{Policy: limited(t, policy.Limits{Timeout: 50 * time.Millisecond})}))(t); result.Status != Timeout || len(ended) > 0 {
		t.Errorf("a later call gave %s, and the others have ended: %t", result.Status, len(ended) > 0)
	}
	_ = module.Close()
	<-ended
}

// BenchmarkStop reports how long after its deadline each kind of guest is still running.
func BenchmarkStop(b *testing.B) {
	const timeout = 100 * time.Millisecond
	for name, m := range endless() {
		b.Run(name, func(b *testing.B) {
			module, call := compile(b, newEngine(b), m), Call{Policy: limited(b, policy.Limits{Timeout: timeout}), Stdin: silentInput(b)}
			var worst time.Duration
			for b.Loop() {
				worst = max(worst, must(module.Run(b.Context(), call))(b).Usage.Wall-timeout)
			}
			b.ReportMetric(float64(worst.Microseconds())/1000, "worst-ms-late")
		})
	}
}

// announcing returns a guest that says it has started, and then spins.
func announcing() Program {
	return Command(I32(4, 1)+Store+I32(1, 0, 1, 16)+Invoke(0)+Drop+Forever(""), fdWrite)
}

type signal chan struct{}

func (s signal) Write(p []byte) (int, error) {
	s <- struct{}{}
	return len(p), nil
}

// spin starts n guests that run until the module is closed, and returns their statuses when they end.
func spin(t *testing.T, module *Module, n int) func() []Status {
	var group sync.WaitGroup
	statuses, started := make([]Status, n), make(signal)
	for i := range n {
		group.Go(func() {
			call := Call{Policy: limited(t, policy.Limits{Timeout: time.Hour, Memory: 1 << 20, Disk: 1}), Stdout: started}
			if result, err := module.Run(context.Background(), call); err == nil {
				statuses[i] = result.Status
			}
		})
		<-started
	}
	return func() []Status { group.Wait(); return statuses }
}

func TestSpinningGuestsStallNothing(t *testing.T) {
	e := newEngine(t)
	e.budget = newBudget(1 << 40)
	spinner := compile(t, e, announcing())
	wait := spin(t, spinner, runtime.GOMAXPROCS(0)+1)
	runtime.GC()
	if result := must(compile(t, e, Command("")).Run(t.Context(), Call{}))(t); result.Status != OK {
		t.Errorf("another call got %s", result.Status)
	}
	_ = spinner.Close()
	for _, status := range wait() {
		if status != Canceled {
			t.Errorf("closing the module ended a call with %q", status)
		}
	}
	if _, err := spinner.Run(t.Context(), Call{}); !errors.Is(err, errClosed) {
		t.Errorf("after Close: %v", err)
	}
}

func TestCallsBeyondTheBudgetAreBusy(t *testing.T) {
	e := newEngine(t)
	e.budget = newBudget(1 << 20)
	e.budget.wait = time.Millisecond
	spinner, other := compile(t, e, announcing()), compile(t, e, Command(""))
	wait := spin(t, spinner, 1)
	if _, err := other.Run(t.Context(), Call{}); !errors.Is(err, ErrBusy) {
		t.Errorf("with the budget taken: %v", err)
	}
	_ = spinner.Close()
	wait()
	if _, err := other.Run(t.Context(), Call{}); err != nil {
		t.Errorf("with the budget free again: %v", err)
	}
}

func TestHowGuestsEnd(t *testing.T) {
	cStack := Command(Forever(Get(0) + I32(4096) + Sub + Set(0) + Get(0) + I32(0) + Store))
	cStack.Globals = []int{1 << 16}
	tooBig := Command("")
	tooBig.Pages = 17
	growAll := Loop + I32(1) + MemoryGrow + I32(1) + Add + "\x0d\x00" + End

	for name, c := range map[string]struct {
		module Program
		status Status
		code   int
	}{
		"returns":                     {Command(""), OK, 0},
		"exits with a timeout's code": {Command(I32(124)+Invoke(0), procExit), Error, 124},
		"exits with wazero's code":    {Command(I32(0xefffffff)+Invoke(0), procExit), Error, 0xefffffff},
		"traps":                       {Command(Unreachable), Trap, 134},
		"reads out of bounds":         {Command(I32(1<<16) + Load + Drop), Trap, 134},
		"fills out of bounds":         {Command(I32(0, 0, 1<<20) + MemoryFill), Trap, 134},
		"copies out of bounds":        {Command(I32(0, -1, -1) + MemoryCopy), Trap, 134},
		"gives WASI a wild pointer":   {Command(I32(1, -8, 1, 0)+Invoke(0)+Drop, fdWrite), Trap, 134},
		"recurses":                    {Command(Invoke(0)), StackOverflow, 134},
		"overflows its C stack":       {cStack, StackOverflow, 134},
		"is refused memory and fails": {Command(growAll + Unreachable), OutOfMemory, 137},
		"is refused memory and copes": {Command(growAll+MemorySize+I32(16)+Sub+Invoke(0), procExit), OK, 0},
		"starts above the limit":      {tooBig, OutOfMemory, 137},
		"is refused a huge table":     {Command(NullFunc+I32(1<<20)+TableGrow+I32(1)+Add+Invoke(0), procExit), OK, 0},
	} {
		t.Run(name, func(t *testing.T) {
			result := runOnce(t, c.module, Call{Policy: limited(t, policy.Limits{Memory: 1 << 20})})
			if result.Status != c.status || result.ExitCode != c.code || result.Usage.Memory > 1<<20 {
				t.Errorf("got %s, exit code %d, %d bytes: %+v", result.Status, result.ExitCode, result.Usage.Memory, result.Error)
			}
		})
	}
}

func TestLongCopiesOverlapCorrectly(t *testing.T) {
	const size, shift = 700_000, 12_345
	want := make([]byte, 1<<20)
	for i := range want {
		want[i] = byte(i * i >> 3)
	}
	m := Command(I32(shift, 0, size)+MemoryCopy+I32(8, 2*shift, size)+MemoryCopy+I32(900_000, 0x1AB, 100_001)+MemoryFill+
		I32(0, 8)+Store+I32(4, 1<<20-8)+Store+I32(1, 0, 1, 0)+Invoke(0)+Drop, fdWrite)
	m.Pages, m.Data = 16, string(want)
	copy(want[shift:], want[:size])
	copy(want[8:], want[2*shift:][:size])
	copy(want[900_000:], bytes.Repeat([]byte{0xAB}, 100_001))
	if got := runOnce(t, m, Call{Policy: limited(t, policy.Limits{Output: 1 << 20})}).Stdout; !bytes.Equal(got, want[8:]) {
		t.Error("memory differs from what the instructions should leave")
	}
}

func TestAStuckWriterHoldsUpNoGuest(t *testing.T) {
	module := compile(t, newEngine(t), endless()["output"])
	stuck := make(signal)
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan *Result)
	go func() {
		result, _ := module.Run(ctx, Call{Policy: limited(t, policy.Limits{Timeout: 20 * time.Millisecond}), Stdout: writerFunc(func() {
			stuck <- struct{}{}
			<-t.Context().Done()
		})})
		done <- result
	}()
	<-stuck
	module.running.Wait() // the guest ends, though its first write never has
	cancel()
	if result := <-done; result.Status != Timeout || result.Truncated.Stdout == 0 {
		t.Errorf("got %s, with %d bytes dropped", result.Status, result.Truncated.Stdout)
	}
}

type writerFunc func()

func (w writerFunc) Write(p []byte) (int, error) {
	w()
	return len(p), nil
}

func TestTheClockStopsWhenTheHostSays(t *testing.T) {
	module := must(newEngine(t).CompileRuntime(t.Context(), Runtime{Wasm: Command(I32(0, 0)+Invoke(0)+Drop, hostCall).Bytes()}))(t)
	defer module.Close()
	const timeout = 200 * time.Millisecond
	for stop, want := range map[bool]Status{true: OK, false: Timeout} {
		result := must(module.Run(t.Context(), Call{
			Policy: limited(t, policy.Limits{Timeout: timeout}),
			Host: func(ctx context.Context, _ []byte) ([]byte, error) {
				if stop {
					defer StopClock(ctx)()
				}
				time.Sleep(timeout + 10*time.Millisecond)
				return nil, nil
			},
		}))(t)
		if result.Status != want {
			t.Errorf("clock stopped: %v; got %s", stop, result.Status)
		}
	}
	failure := errors.New("the host's own")
	if _, err := module.Run(t.Context(), Call{Host: func(context.Context, []byte) ([]byte, error) { return nil, failure }}); !errors.Is(err, failure) {
		t.Errorf("a failing host gave %v", err)
	}
}
