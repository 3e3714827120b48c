package sandboxed_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/belljar/belljar/internal/treetest"
	"github.com/belljar/belljar/policy"
	"github.com/belljar/belljar/toolkit"
	. "github.com/belljar/belljar/toolkit/internal/kittest"
	"github.com/belljar/belljar/toolkit/sandboxed"
)

func TestSchemasComeFromSignaturesAndDocstrings(t *testing.T) {
	k := New(t, toolkit.Options{}, Must(sandboxed.Functions(t.Context(), py, "testdata/shop", nil))(t)...)
	const chinese = `"student_id":{"type":"string","description":"学号"},"book":{"type":"string","description":"书号","default":""}`
	wanted := map[string][]string{
		"order": {
			"medium 15s Place an order.\n\nReturns: What was understood. {", `"minItems":1,"description":"What to send, in order."`, `"count":{"type":"integer","description":"How many."}`,
			`"size":{"type":"string","enum":["s","l"],"default":"s"}`, `"floor":{"type":"integer"}},"required":["zip"]`, `"note":{"description":"For the driver.","type":"string"}`,
			`"speed":{"type":"string","enum":["slow","fast"],"default":"slow"}`, `"minimum":1,"maximum":9,"default":3`, `"format":"date"`, `"required":["items","to"]`,
		},
		"numpy_style": {"low 30s Multiply.\n\nReturns: float {", `"x":{"type":"number","description":"The factors."},"y":{"type":"integer","description":"The factors.","default":2}`},
		"one_line":    {"Find a loan. {", chinese},
		"own_line":    {"查询借阅。\n\nReturns: 借阅记录 {", chinese},
	}
	infos := Must(k.Tools(t.Context(), "", ""))(t)
	for _, info := range infos {
		got := fmt.Sprintf("%s %gs %s %s", info.Risk, info.TimeoutSeconds, info.Description, info.Parameters)
		for _, want := range wanted[info.Name] {
			if !strings.Contains(got, want) || len(infos) != len(wanted) {
				t.Errorf("%s lacks %s in %s", info.Name, want, got)
			}
		}
	}
	Want(t, k.Do("order", `{"items": [{"count": "2", "parts": [{"count": 1, "size": "l"}]}], "to": "{\"zip\": \"00420\"}", "price": 0.10000000000000000001, "on": "2027-01-02"}`), toolkit.OK,
		`([Item(count=2, size=<Size.SMALL: 's'>, parts=[Item(count=1, size=<Size.LARGE: 'l'>, parts=[])])], {'zip': '00420'}, None, 'slow', 3, `+
			`Decimal('0.10000000000000000001'), datetime.date(2027, 1, 2), <Size.LARGE: 'l'>)","same":true,"item":{"count":2,"size":"s",`)
	Want(t, k.Do("order", `{"items": [{"count": 13}], "to": {"zip": ""}}`), toolkit.InvalidArguments, "not thirteen")
	Want(t, k.Do("order", `{"items": [], "to": {}, "days": 10}`), toolkit.InvalidArguments, "days: must be at most 9; items: must have at least 1 items; to.zip: is required")
	Want(t, k.Do("numpy_style", `{"x": 3, "z": 1.5}`), toolkit.OK, `["6.0",{"z":1.5},[1,3],"nan",1180591620717411303424]`)
	Want(t, k.Do("own_line", `{"student_id": ""}`), toolkit.OK, "null")
}

func TestEachCallStartsFromTheImport(t *testing.T) {
	root := treetest.Make(t, map[string]string{"count": "0"})
	pol := allowing(t, policy.Spec{Mounts: []policy.Mount{{Host: root, Guest: "/m", Access: policy.Write}}, Env: map[string]string{"A": "b"}, Tools: []string{"step"}})
	k := New(t, toolkit.Options{}, functions(t, `
import json, os, random
at_import, calls = [os.environ["A"], os.path.exists("/m"), dir(belljar.tools)], []
@tool(risk="medium")
def step():
    calls.append(1)
    count = json.load(open("/m/count")) + 1
    open("/m/count", "w").write(str(count))
    return [random.random(), at_import, len(calls), count]
@tool
def unstated(): pass`, pol)...)
	first, second := k.Do("step", ""), k.Do("step", "")
	if Want(t, second, toolkit.OK, `["b",false,[]],1,2]`); string(first.Value[:12]) == string(second.Value[:12]) {
		t.Errorf("the random numbers repeat: %s", first.Value)
	}
	if e := k.Log()[1]; strings.Join(e.Read, "") != "/m/count" || strings.Join(e.Written, "") != "/m/count" || e.Policy != pol.Digest() {
		t.Errorf("the log has %+v", e)
	}
	Want(t, k.Do("unstated", ""), toolkit.PendingApproval)
}

func TestHowFunctionsEnd(t *testing.T) {
	root := treetest.Make(t, map[string]string{})
	k := New(t, toolkit.Options{}, functions(t, `
import os
@tool(risk="low", idempotent=True, max_retries=1, timeout_seconds=1)
def run(code: str): return eval(code)
def fail(error): raise error
def check(n):
    if n == 3: open("/m/early", "w")
    return {0: None, 1: "ERROR: too few", 2: False}[n]
@tool(approval_required=True, risk="low", validate=check)
def checked(n: int, other: int = 0): return n`, allowing(t, policy.Spec{Mounts: []policy.Mount{{Host: root, Guest: "/m", Access: policy.Write}}}))...)
	for code, c := range map[string]struct {
		status   toolkit.Status
		text     string
		attempts int
	}{
		"fail(ToolError('no stock'))": {toolkit.Failed, "no stock", 1}, "'ERROR: no stock'": {toolkit.Failed, "no stock", 1},
		"1 / 0": {toolkit.Failed, "ZeroDivisionError", 2}, "open('/etc/passwd')": {toolkit.Failed, "denied read /etc/passwd", 2},
		"object()": {toolkit.Failed, "cannot be sent as JSON", 2}, "os._exit(0)": {toolkit.Failed, "without a result", 1},
		"'x' * 9_000_000": {toolkit.Failed, "larger than", 1}, "sum(iter(int, 1))": {toolkit.Timeout, "after 1s", 2},
		"__import__('_belljar_native').ask(b'={')": {toolkit.Failed, "without a result", 1},
	} {
		o := k.Do("run", args{"code": code})
		if Want(t, o, c.status, c.text); o.Attempts != c.attempts {
			t.Errorf("%s: %d attempts", code, o.Attempts)
		}
	}
	Want(t, k.Do("checked", `{"n": 1}`), toolkit.InvalidArguments, "invalid arguments: too few")
	Want(t, k.Do("checked", `{"n": 2}`), toolkit.InvalidArguments)
	if Want(t, k.Do("checked", `{"n": 3}`), toolkit.Failed, "read-only"); len(treetest.Read(t, root)) > 0 {
		t.Error("a check wrote before approval")
	}
	Want(t, k.Settle(k.Do("checked", `{"n": 0}`), true), toolkit.OK)
}

func TestChecksAndFieldsAsPeopleWriteThem(t *testing.T) {
	for check, passes := range map[string]bool{
		"lambda v: re.fullmatch('a', v)": true, "lambda v: re.fullmatch('b', v)": false, "lambda v: None if re.match('a', v) else 'no'": true,
		"lambda x: x == 'a'": true, "lambda args: args['v'] == 'a'": true, "lambda **k: k['v'] == 'b'": false,
		"lambda v: []": true, "lambda v: ['no']": false, "lambda v: (True, 'yes')": true, "lambda v: (False, 'no')": false, "lambda v: {'v': 'no'}": false,
	} {
		if o := New(t, toolkit.Options{}, functions(t, "import re\n@tool(validate="+check+")\ndef f(v: str): pass", nil)...).Do("f", `{"v": "a"}`); o.Success != passes {
			t.Errorf("%s: %+v", check, o)
		}
	}
	k := New(t, toolkit.Options{}, functions(t, `
@tool
def f(n: float | int = Field(gt=0), pin: str | None = Field(None, secret=True)):
    """Do.

    Args:
        n: A number.
            Example: 5
        pin: The PIN.
    """
    return n, pin`, nil)...)
	Want(t, k.Do("f", `{"n": 1234567890123456789}`), toolkit.OK, "[1234567890123456789,null]")
	Want(t, k.Do("f", `{"n": -1}`), toolkit.InvalidArguments)
	Want(t, k.Do("f", ""), toolkit.InvalidArguments, "n: is required")
	if got := string(Must(k.Tools(t.Context(), "", ""))(t)[0].Parameters); !strings.Contains(got, `"A number. Example: 5"`) || !strings.Contains(got, `"writeOnly":true,"description":"The PIN."`) {
		t.Errorf("got %s", got)
	}
}

func TestBadToolFilesSayWhy(t *testing.T) {
	pol := allowing(t, policy.Spec{Mounts: []policy.Mount{{Host: t.TempDir(), Guest: "/m"}}})
	for source, want := range map[string]string{
		"def f(:": "line 2", "x = 1": "no function marked", "import beside": "name their folder", "open('/m/x')": "no mount is in reach", "exit()": "exited",
		"@tool(needs_approval=True)\ndef f(): pass": "no option 'needs_approval'", "@tool(idempotent='no')\ndef f(): pass": "idempotent cannot be a string",
		"@staticmethod\n@tool\ndef f(): pass": "put @tool first", "class C:\n @tool\n def f(self): pass": "a method",
		"@tool\ndef f(*a): pass": "*args", "@tool\ndef f(a: complex): pass": "the tool f: a: <class 'complex'> has no form",
	} {
		dir := treetest.Make(t, map[string]string{"t.py": "from belljar import tool\n" + source})
		if _, err := sandboxed.Functions(t.Context(), py, dir+"/t.py", pol); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v", source, err)
		}
	}
	dir := treetest.Make(t, map[string]string{"tools/a.py": "", "b.py": ""})
	Check(t, os.Symlink("../b.py", dir+"/tools/b.py"))
	if _, err := sandboxed.Functions(t.Context(), py, dir+"/tools", nil); err == nil || !strings.Contains(err.Error(), "is a link") {
		t.Errorf("got %v", err)
	}
}
