package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/belljar/belljar/engine/internal/backend"
	"github.com/belljar/belljar/engine/internal/memfs"
	"github.com/belljar/belljar/engine/internal/output"
	"github.com/belljar/belljar/engine/internal/store"
	"github.com/belljar/belljar/engine/internal/vfs"
	"github.com/belljar/belljar/engine/internal/wasi"
)

const workFolder = "/work"

var scratchFolders = []string{workFolder, "/tmp"}

var devices = func() *memfs.FS {
	tree := memfs.New(vfs.DevicesNumber)
	for _, name := range wasi.Devices {
		tree.Put(name, memfs.Entry{Kind: store.Device})
	}
	tree.Freeze()
	return tree
}()

// run is the one path that every call takes.
func (m *Module) run(ctx context.Context, call Call, from origin) (*Result, error) {
	call.Export = cmp.Or(call.Export, "_start")
	if s, ok := m.shape.Exports[call.Export]; !ok || s != signature("", false) && s != signature("", true) {
		return nil, fmt.Errorf("the module has no function %s without parameters; build it as a program, not a library", call.Export)
	}
	if slices.ContainsFunc(call.Args, func(arg string) bool { return strings.Contains(arg, "\x00") }) {
		return nil, errors.New("an argument cannot hold a NUL")
	}
	relay := output.NewRelay(call.Stdout, call.Stderr)
	defer flush(ctx, relay) // last, so that a slow reader holds nothing else up

	if err := m.enter(); err != nil {
		return nil, err
	}
	defer m.running.Done()
	limits := call.Policy.Limits()
	r := &running{
		Call: &call, module: m, result: &Result{ID: uuid.NewString()}, clock: newClock(ctx, limits.Timeout),
		stdout: output.NewCapture(limits.Output, relay.To(0)), stderr: output.NewCapture(limits.Output, relay.To(1)),
	}
	defer r.clock.cancel(nil)
	defer context.AfterFunc(m.closing, func() { r.clock.cancel(errClosed) })()

	ticket, err := m.engine.budget.admit(r.clock, call.Policy, r.clock.depth)
	if errors.Is(err, ErrBusy) {
		return nil, err
	} else if err != nil {
		r.conclude(nil, stopped{})
		return r.result, nil
	}
	r.clock.ticket = ticket
	defer ticket.release()
	if err := r.execute(from); err != nil {
		return nil, err
	}
	return r.result, nil
}

// flush gives the writers a moment even when the caller has given up, so that the last words arrive.
func flush(ctx context.Context, relay *output.Relay) {
	if relay.Wait(ctx) {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), 20*time.Millisecond)
	defer cancel()
	if !relay.Wait(ctx) {
		relay.Abandon()
	}
}

// running is a call between its admission and its result.
type running struct {
	*Call
	module         *Module
	result         *Result
	clock          *clock
	stdout, stderr *output.Capture
}

func (r *running) execute(from origin) error {
	sets, err := r.module.engine.reviewStore(r.Policy)
	if err != nil {
		return err
	}
	files, err := r.mount()
	if err != nil {
		return err
	}
	defer files.Close()

	i, first, err := from.take(r.Call)
	if small, ok := errors.AsType[tooSmall](err); ok {
		r.result.fail(OutOfMemory, small.Error())
		return nil
	} else if err != nil {
		return err
	}
	intact := false
	defer func() { from.give(i, intact) }()
	i.memory.Limit = r.Policy.Limits().Memory

	config := wasi.Config{
		FS: files, Args: r.Args, Preopens: from.preopens(files), Deadline: r.clock, Memory: i.memory.Bytes,
		Stdin: r.Stdin, Stdout: r.stdout, Stderr: r.stderr,
	}
	env := r.Policy.Env()
	for _, name := range slices.Sorted(maps.Keys(env)) {
		config.Env = append(config.Env, name+"="+env[name])
	}
	if r.From != nil {
		config.From = r.From.descriptors
	}
	h := &host{clock: r.clock, memory: i.memory, system: wasi.New(config), answer: r.Host}

	start := time.Now()
	returned, end := r.enter(i, h, append(first, r.Export))
	r.result.Usage = Usage{Wall: time.Since(start), Memory: int64(len(i.memory.Bytes()))}
	if !r.conclude(i, end) {
		return end
	}
	_, intact = errors.AsType[wasi.Exit](end)
	r.result.listFiles(files.ScratchTree())
	if r.Keep && returned && r.result.Status != OutOfMemory {
		r.result.Checkpoint = from.(*Snapshot).checkpoint(i, files, h.system, r.From)
	}
	if sets == nil {
		return nil
	}
	return r.stage(sets, files)
}

// enter runs exports in turn. The end is an Exit even if they all returned.
func (r *running) enter(i *instance, h *host, exports []string) (returned bool, end error) {
	r.clock.start()
	defer r.clock.stop()
	var code uint32
	for _, export := range exports {
		if !r.clock.Alive() {
			return false, stopped{}
		}
		if code, end = i.Call(export, h); end != nil {
			return false, end
		}
	}
	return true, wasi.Exit(code)
}

func (r *running) mount() (*vfs.FS, error) {
	config := vfs.Config{
		Policy: r.Policy, Guard: *r.module.engine.guarded.Load(), Builtin: r.module.builtin,
		Observer: &recorder{result: r.result, observe: r.Observe}, Alive: r.clock.Alive,
	}
	if r.Scratch {
		config.Scratch, config.Devices = scratchFolders, devices
	}
	if r.From != nil {
		config.From, config.Resume = r.From.files, r.Resume
	}
	files, err := vfs.New(config)
	if err != nil {
		return nil, err
	}
	for _, input := range r.Files {
		entry := memfs.Entry{Kind: store.Regular, Data: input.Data, Unlisted: input.Unlisted}
		if !r.Scratch || input.Path == "." || !fs.ValidPath(input.Path) || files.ScratchTree().Put(workFolder[1:]+"/"+input.Path, entry) != store.OK {
			files.Close()
			return nil, fmt.Errorf("cannot put %.200q in %s: %w", input.Path, workFolder, ErrInput)
		}
	}
	return files, nil
}

// conclude turns the way a guest ended into its status. It is false if the fault was the host's.
func (r *running) conclude(i *instance, end error) bool {
	result, limits := r.result, r.Policy.Limits()
	result.Stdout, result.Truncated.Stdout = r.stdout.Finish()
	result.Stderr, result.Truncated.Stderr = r.stderr.Finish()

	if fault, ok := errors.AsType[wasi.Fault](end); ok {
		end = &backend.Trap{Message: fault.Error()}
	}
	exit, exited := errors.AsType[wasi.Exit](end)
	trap, trapped := errors.AsType[*backend.Trap](end)
	switch {
	case errors.Is(end, stopped{}) && errors.Is(context.Cause(r.clock), errTimeout):
		result.fail(Timeout, fmt.Sprintf("the run was stopped after %v; do less work in one call, or raise the timeout", limits.Timeout))
	case errors.Is(end, stopped{}):
		result.fail(Canceled, "the caller canceled the run")
	case exited && exit == 0:
		result.Status = OK
	case !exited && !trapped:
		return false
	case i.memory.Refused:
		result.fail(OutOfMemory, fmt.Sprintf("the run needed more than %.4g MiB of memory; hold less data at once, or raise the limit", mebibytes(limits.Memory)))
	case exited:
		result.Status, result.ExitCode = Error, int(exit)
	case trap.Kind == backend.StackOverflow || trap.Kind == backend.OutOfBounds && i.ranOffStack():
		result.fail(StackOverflow, "the call stack overflowed; use a loop in place of deep recursion")
	default:
		result.fail(Trap, "the program crashed: "+trap.Message)
	}
	return true
}
