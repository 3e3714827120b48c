package sandboxed_test

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/belljar/belljar/internal/treetest"
	"github.com/belljar/belljar/policy"
	"github.com/belljar/belljar/runtimes/python"
	"github.com/belljar/belljar/toolkit"
	. "github.com/belljar/belljar/toolkit/internal/kittest"
	"github.com/belljar/belljar/toolkit/sandboxed"
)

const execute = sandboxed.ExecuteName

func TestTheDescriptionAndTheResult(t *testing.T) {
	root := treetest.Make(t, map[string]string{})
	pol := allowing(t, policy.Spec{Mounts: []policy.Mount{{Host: root, Guest: "/data"}}, Limits: policy.Limits{Timeout: 7 * time.Second}})
	k := New(t, toolkit.Options{}, sandboxed.ExecutePython(py, pol))
	info := Must(k.Tools(t.Context(), "", ""))(t)[0]
	for _, want := range []string{"/data (read-only)", "7 s, 512 MiB", "standard library", "no network", "sys.maxsize is 2**31 - 1"} {
		if !strings.Contains(info.Description, want) || strings.Contains(info.Description, root) || info.Risk != toolkit.Medium || info.Idempotent {
			t.Errorf("no %q in %+v", want, info)
		}
	}
	var plain, wrapped map[string]any
	Check(t, json.Unmarshal(Must(json.Marshal(Must(py.Run(t.Context(), python.Request{Code: "import os; os.listdir('/data')", Policy: pol}))(t)))(t), &plain))
	Check(t, json.Unmarshal(k.Do(execute, args{"code": "import os; os.listdir('/data')"}).Value, &wrapped))
	if !slices.Equal(slices.Sorted(maps.Keys(plain)), slices.Sorted(maps.Keys(wrapped))) {
		t.Errorf("run gives %v, and the tool %v", plain, wrapped)
	}
	if r := resultOf(t, k.Do(execute, args{"code": "x = 1"})); !strings.Contains(r.Text(), "no output and no value") {
		t.Errorf("got %s", r.Text())
	}
	Want(t, k.Do(execute, args{"code": "print('kept'); 1/0"}), toolkit.Failed, `"stdout":"kept\n"`, "ZeroDivisionError: division by zero")
	Want(t, k.Do(execute, args{"code": "while 1: pass", "timeout": "0.05"}), toolkit.Timeout, "after 50ms")
	Want(t, k.Do(execute, `{"code": "1", "timeout": 1e300}`), toolkit.OK)
}

func TestInputsAndFiles(t *testing.T) {
	k := New(t, toolkit.Options{}, sandboxed.ExecutePython(py, nil))
	r := resultOf(t, k.Do(execute, `{"inputs": {"名": "\"); boom(\"", "n": [1234567890123456789]}, "files": [{"path": "/work/a/in.txt", "text": "é"}, {"path": "./b", "base64": "_w"}],
		"code": "open('t.txt', 'w').write(open('a/in.txt').read()); open('c', 'wb').write(open('b', 'rb').read()); open('z', 'wb').write(bytes(3 << 20)); 名, n"}`))
	if got := string(Must(json.Marshal(r.Files))(t)); *r.Value != `('"); boom("', [1234567890123456789])` || got != `[{"path":"/work/c","size":1,"media_type":"application/octet-stream","base64":"/w=="},`+
		`{"path":"/work/t.txt","size":2,"media_type":"text/plain","text":"é"},{"path":"/work/z","size":3145728,"media_type":"application/octet-stream"}]` {
		t.Errorf("got %s and %s", *r.Value, got)
	}
	Want(t, k.Do(execute, `{"code": "", "fork": true, "inputs": {"a b": 1, "__builtins__": 1}, "files": [{"path": "../x", "text": ""}, {"path": "a"}, {"path": "b", "base64": "!"}, {"path": "b/c", "text": ""}]}`),
		toolkit.InvalidArguments, `"a b" cannot`, `"__builtins__" cannot`, "files.0.path", "files.1: give", "files.2.base64", "files.3.path", "fork: needs")
	if o := k.Do(execute, args{"code": "for n in range(150): open(f'{n}', 'wb').write(b'\\1' * 200_000)"}); len(o.Value) > 6<<20 || resultOf(t, o).Truncated.Files != 50 {
		t.Errorf("a result of %d bytes", len(o.Value))
	}
}

// notebook runs code in one session.
type notebook struct {
	*Kit
	t  *testing.T
	id string
}

func (n *notebook) cell(code string, status toolkit.Status, texts ...string) {
	n.t.Helper()
	o := n.Do(execute, args{"code": code, "session": n.id, "timeout": map[bool]float64{true: 0.5, false: 30}[status == toolkit.Timeout]})
	Want(n.t, o, status, texts...)
	n.id = resultOf(n.t, o).Session
}

func (n *notebook) fork() *notebook {
	return &notebook{n.Kit, n.t, resultOf(n.t, n.Do(execute, args{"code": "", "session": n.id, "fork": true})).Session}
}

func TestASessionKeepsStateAndRollsBack(t *testing.T) {
	pol := allowing(t, policy.Spec{Limits: policy.Limits{Memory: 128 << 20}})
	n := &notebook{New(t, toolkit.Options{}, sandboxed.ExecutePython(py, pol)), t, "new"}
	n.cell("import asyncio, os\nx, big, q = 1, bytearray(40 << 20), asyncio.Queue()\nos.mkdir('d'); os.chdir('d'); log = open('log', 'w'); log.write('a')\ndef f(): return 1 / 0", toolkit.OK, `"text":"a"`)
	n.cell("task = asyncio.create_task(q.get()); await asyncio.sleep(0)", toolkit.OK, `"files":[]`)
	n.cell("x += 1; f()", toolkit.Failed, `File \"<cell 1>\", line 4, in f\n    def f(): return 1 / 0`)
	n.cell("x += 1; exit(3)", toolkit.Failed)
	for ending, status := range map[string]toolkit.Status{"while 1: pass": toolkit.Timeout, "bytearray(1 << 30)": toolkit.Failed, "os.abort()": toolkit.Failed, "os._exit(0)": toolkit.OK} {
		n.cell("x = big[-1] = 99; log.write('lost'); log.flush(); open('lost', 'w')\n"+ending, status, `"rolled_back":true`, "was rolled back")
	}
	const state = "q.put_nowait(5); log.write('b'); log.flush(); x, big[-1], os.listdir(), open('log').read(), await task"
	copied := n.fork()
	copied.cell("x = big[-1] = 7; log.write('c')", toolkit.OK)
	n.cell(state, toolkit.OK, "(3, 0, ['log'], 'ab', 5)")
	copied.cell(state, toolkit.OK, "(7, 7, ['log'], 'acb', 5)")
	Want(t, n.Do(execute, args{"code": "x"}), toolkit.Failed, "NameError")
}

func TestASessionKeepsSourceOnlyWhileItsCodeLives(t *testing.T) {
	n := &notebook{New(t, toolkit.Options{}, sandboxed.ExecutePython(py, nil)), t, "new"}
	const kept = "import gc, linecache; gc.collect(); sorted(int(name[6:-1]) for name in linecache.cache if name.startswith('<cell '))"
	n.cell("x = 1", toolkit.OK)
	n.cell("def outer(): return lambda: 1 / 0", toolkit.OK)
	n.cell("inner = outer(); del outer", toolkit.OK)
	n.cell("x = (", toolkit.Failed, "SyntaxError")
	n.cell("try: int('x')\nexcept ValueError as e: saved = e", toolkit.OK)
	n.cell(kept, toolkit.OK, "[2, 5, 6]")
	n.cell("import traceback; traceback.print_exception(saved); inner()", toolkit.Failed, "try: int('x')", "return lambda: 1 / 0")
	n.cell("del inner, saved; raise KeyError", toolkit.Failed)
	n.cell(kept, toolkit.OK, "[8, 9]") // sys.last_exc holds the eighth
}

func TestNothingIsWrittenOrDrawnTwice(t *testing.T) {
	root := treetest.Make(t, map[string]string{})
	pol := allowing(t, policy.Spec{Mounts: []policy.Mount{{Host: root, Guest: "/m", Access: policy.Write}}})
	n := &notebook{New(t, toolkit.Options{}, sandboxed.ExecutePython(py, pol)), t, "new"}
	n.cell("import random; random.seed(1); f = open('/m/f', 'w'); f.write('1')", toolkit.OK)
	copied := n.fork()
	const seeded = "random.random() == random.Random(1).random()"
	copied.cell("print("+seeded+"); f.write('x'); f.flush()", toolkit.Failed, "False", "Bad file descriptor")
	n.cell("f.write('2'); print("+seeded+"); random.seed(1)", toolkit.OK, "True")
	n.cell("f.write('3'); f.flush()\nwhile 1: pass", toolkit.Timeout)
	n.cell("print("+seeded+"); f.write('3'); f.flush()", toolkit.Failed, "False", "Bad file descriptor")
	if got := treetest.Read(t, root)["f"]; got != "123" {
		t.Errorf("the file has %q", got)
	}
}

func TestSessionsAreOwnedAndBounded(t *testing.T) {
	limits := sandboxed.SessionLimits{Max: 4, Memory: 40 << 20}
	sessions := sandboxed.NewSessions(limits)
	k := New(t, toolkit.Options{}, sandboxed.Executor{Interpreter: func() (*python.Interpreter, error) { return py, nil }, Sessions: sessions}.Tool())
	n := &notebook{k, t, "new"}
	n.cell("import time; x = 0", toolkit.OK)
	for _, who := range [][2]string{{"a", "other"}, {"b", "s"}} {
		for _, fork := range []bool{false, true} {
			if o := k.As(who[0], who[1], execute, args{"code": "x", "session": n.id, "fork": fork}); o.Status != toolkit.Failed || o.Value != nil || !strings.Contains(o.Error, "unknown or has expired") {
				t.Errorf("%q: %+v", who, o)
			}
		}
	}
	var group sync.WaitGroup
	for range 6 {
		group.Go(func() { k.Do(execute, args{"code": "y = x; time.sleep(0.01); x = y + 1", "session": n.id}) })
	}
	group.Wait()
	n.cell("x = b'x' * (30 << 20)", toolkit.Failed, "no room", `"rolled_back":true`)
	n.cell("x", toolkit.OK, `"value":"6"`)
	n.fork()
	Want(t, k.Do(execute, args{"code": "", "session": "new"}), toolkit.Busy)

	sessions.Update(limits, nil)
	n.cell("", toolkit.OK)
	sessions.Update(sandboxed.SessionLimits{Idle: time.Millisecond}, allowing(t, policy.Spec{Tools: []string{"t"}}))
	brief := resultOf(t, k.Do(execute, args{"code": "import time; time.sleep(0.05)", "session": "new"}))
	Eventually(t, "expiry", func() bool { count, bytes := sessions.Usage(); return count == 0 && bytes == 0 })
	for _, id := range []string{n.id, brief.Session} {
		Want(t, k.Do(execute, args{"code": "", "session": id}), toolkit.Failed, "unknown or has expired")
	}
}

func shop(t *testing.T, options toolkit.Options, limits policy.Limits) (k *Kit, paid *atomic.Int32) {
	paid = new(atomic.Int32)
	pol := allowing(t, policy.Spec{Tools: []string{"add", "pay", "unseen", "relay", "dive", "kebab-case"}, Limits: limits})
	options.Agents = map[string][]string{"a": {execute, "add", "pay", "relay", "dive", "ungranted", "kebab-case"}}
	tools := append(functions(t, `
@tool(risk="low")
def add(a: int, b: int = 1):
    """Add two numbers.

    Args:
        a: The first.
    """
    return a + b
@tool(risk="medium", idempotent=True, max_retries=2)
def relay(fail: bool = False): return belljar.tools.pay() / (not fail)
@tool(risk="low")
def dive(n: int): return n and belljar.tools.dive(n - 1) + 1`, pol),
		sandboxed.ExecutePython(py, pol), Tool(toolkit.Spec{Name: "unseen"}, Echo), Tool(toolkit.Spec{Name: "ungranted"}, Echo), Tool(toolkit.Spec{Name: "kebab-case"}, Echo),
		Tool(toolkit.Spec{Name: "pay", Risk: toolkit.High}, func(context.Context, *toolkit.Invocation) (any, error) { return paid.Add(1), nil }))
	return New(t, options, tools...), paid
}

func script(code string) args {
	return args{"code": "import belljar\nfrom belljar import tools, ToolError\n" + code}
}

func TestCodeCallsToolsThroughTheGate(t *testing.T) {
	k, _ := shop(t, toolkit.Options{}, policy.Limits{ToolCalls: 8})
	o := k.Do(execute, script("from belljar.tools import add; help(add); print(dir(tools)); add('2', b=2**70), tools.kebab_case(x={1})"))
	Want(t, o, toolkit.OK, `add(a: int, b: int = 1)\n    Add two numbers.`, "a: The first.", "['add', 'dive', 'kebab-case', 'pay', 'relay']", "(1180591620717411303426, {'x': [1]})")
	if e, r := k.Log()[1], resultOf(t, o); e.Parent != o.ID || e.Subject != "s" || r.Calls[0].ID != e.ID {
		t.Errorf("%+v, %+v", e, r.Calls)
	}
	Want(t, k.Do(execute, script("for call in (lambda: tools.add(a='x'), lambda: tools.unseen(), lambda: tools.ungranted()):\n  try: call()\n  except ToolError as e: print(e.status)")),
		toolkit.OK, `invalid_arguments\nnot_found\nnot_found\n`)
	Want(t, k.Do(execute, script("import _belljar_native as n; n.ask(b'Tungranted\\n{}')")), toolkit.OK, `"tool":"ungranted","status":"not_found"`)
	Want(t, k.Do(execute, script("while 1: tools.add(1)")), toolkit.Failed, "may make 8 tool calls", `"rule":"limits.tool_calls"`)
	Want(t, k.Do(execute, script("print(tools.dive(3)); tools.dive(3); tools.add(1)")), toolkit.Failed, `"stdout":"3\n"`, "may make 8")
	Want(t, k.Do(execute, script("tools.dive(4)")), toolkit.Failed, "only 4 deep")
	Want(t, k.Do(execute, args{"code": "import belljar; belljar.tools.add(1)\nwhile 1: pass", "timeout": 0.3}), toolkit.Timeout, `"tool":"add","status":"ok"`)
}

func TestNestedCallsDoNotWaitForTheirCallers(t *testing.T) {
	k, _ := shop(t, toolkit.Options{PerAgent: toolkit.Limits{Running: 3}}, policy.Limits{})
	var group sync.WaitGroup
	for range 6 {
		group.Go(func() {
			if o := k.Do(execute, script("tools.dive(3)")); !o.Success {
				t.Errorf("got %+v", o)
			}
		})
	}
	group.Wait()
}

func TestAScriptPausesForApproval(t *testing.T) {
	store := toolkit.MemoryStore()
	k, paid := shop(t, toolkit.Options{Store: store}, policy.Limits{Timeout: time.Second})
	other, paidElsewhere := shop(t, toolkit.Options{Store: store}, policy.Limits{Timeout: time.Second})
	first := k.Do(execute, script("print('once', tools.relay())\ntry: tools.pay()\nexcept ToolError as e: print(e)"))
	approvals := Must(other.Approvals(t.Context()))(t)
	if len(approvals) != 1 || approvals[0].ID != first.Approval || approvals[0].Tool != "pay" || k.Decide(t.Context(), first.ID, toolkit.Decision{Approve: true}) == nil {
		t.Fatalf("%+v for %+v", approvals, first)
	}
	time.Sleep(1100 * time.Millisecond) // which would use up its time, if its clock ran
	second := other.Settle(first, true)
	last := k.Settle(second, false)
	if Want(t, last, toolkit.OK, `"stdout":"once 1.0\npay: rejected: `, "not today"); paid.Load() != 1 || paidElsewhere.Load() != 0 || last.ID != first.ID {
		t.Errorf("paid %d times, and %d elsewhere", paid.Load(), paidElsewhere.Load())
	}
	if o := k.Settle(k.Do("relay", `{"fail": true}`), true); o.Status != toolkit.Failed || o.Attempts != 1 || paid.Load() != 2 {
		t.Errorf("after a payment, %+v", o)
	}

	always := func(context.Context, toolkit.Approval) (*toolkit.Decision, error) {
		return &toolkit.Decision{Approve: true}, nil
	}
	k, _ = shop(t, toolkit.Options{Approver: always}, policy.Limits{})
	Want(t, k.Do(execute, script("tools.pay()")), toolkit.OK)
}

func TestAPausedScriptEndsWithItsCall(t *testing.T) {
	ctx := context.Background()
	for name, end := range map[string]func(*Kit, toolkit.Outcome) error{
		"canceled":  func(k *Kit, o toolkit.Outcome) error { return k.Cancel(ctx, o.ID) },
		"withdrawn": func(k *Kit, _ toolkit.Outcome) error { return k.Withdraw(ctx, "a", "s", execute) },
		"closed":    func(k *Kit, _ toolkit.Outcome) error { k.Close(ctx); return nil },
		"a new policy": func(k *Kit, _ toolkit.Outcome) error {
			return k.Load(ctx, toolkit.Catalog{Tools: []*toolkit.Tool{sandboxed.ExecutePython(py, nil), Tool(toolkit.Spec{Name: "pay", Risk: toolkit.High}, Echo)}})
		},
	} {
		k, paid := shop(t, toolkit.Options{}, policy.Limits{})
		o := k.Do(execute, script("tools.pay()"))
		Check(t, end(k, o))
		ended := Must(k.Wait(ctx, o.ID))(t)
		if ended.Status != toolkit.Canceled || k.Decide(ctx, o.Approval, toolkit.Decision{Approve: true}) == nil || paid.Load() > 0 {
			t.Errorf("%s: %+v", name, ended)
		}
	}
	// Three can be paused, though the engine has room for only two to run.
	k, _ := shop(t, toolkit.Options{PerAgent: toolkit.Limits{Paused: 3}}, policy.Limits{})
	var statuses []toolkit.Status
	for range 4 {
		statuses = append(statuses, k.Do(execute, script("tools.pay()")).Status)
	}
	if got := fmt.Sprint(statuses); got != "[pending_approval pending_approval pending_approval failed]" || len(Must(k.Approvals(ctx))(t)) != 3 {
		t.Errorf("got %s", got)
	}
}
