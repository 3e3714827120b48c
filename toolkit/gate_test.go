package toolkit_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/belljar/belljar/toolkit"
	. "github.com/belljar/belljar/toolkit/internal/kittest"
	"github.com/belljar/belljar/toolkit/internal/storetest"
)

func TestMemoryStore(t *testing.T) {
	storetest.Run(t, func(*testing.T) [2]toolkit.Store {
		s := toolkit.MemoryStore()
		return [2]toolkit.Store{s, s}
	})
}

func hang(ctx context.Context, _ *toolkit.Invocation) (any, error) {
	<-ctx.Done()
	return nil, ctx.Err()
}

func failing(err error) toolkit.Handler {
	return func(context.Context, *toolkit.Invocation) (any, error) { return nil, err }
}

func TestHowAttemptsEnd(t *testing.T) {
	once, again := toolkit.Spec{Name: "t", MaxRetries: 3}, toolkit.Spec{Name: "t", MaxRetries: 3, Idempotent: true}
	deaf := func(context.Context, *toolkit.Invocation) (any, error) { time.Sleep(time.Hour); return 1, nil }
	for name, c := range map[string]struct {
		spec     toolkit.Spec
		run      toolkit.Handler
		status   toolkit.Status
		attempts int
	}{
		"an error":             {once, failing(errors.New("no")), toolkit.Failed, 1},
		"an idempotent error":  {again, failing(errors.New("no")), toolkit.Failed, 4},
		"a refusal":            {again, failing(fmt.Errorf("wrapped: %w", toolkit.Refuse("no"))), toolkit.Failed, 1},
		"a nil error pointer":  {again, failing((*toolkit.Error)(nil)), toolkit.Failed, 1},
		"a panic":              {again, func(context.Context, *toolkit.Invocation) (any, error) { panic("SECRET") }, toolkit.Failed, 1},
		"Goexit":               {once, func(context.Context, *toolkit.Invocation) (any, error) { runtime.Goexit(); return 1, nil }, toolkit.Failed, 1},
		"a value without JSON": {again, func(context.Context, *toolkit.Invocation) (any, error) { return math.NaN(), nil }, toolkit.Failed, 1},
		"a timeout":            {once, hang, toolkit.UnknownOutcome, 1},
		"a timeout ignored":    {once, deaf, toolkit.UnknownOutcome, 1},
		"idempotent timeouts":  {again, hang, toolkit.Timeout, 4},
		"the third try": {again, func(_ context.Context, in *toolkit.Invocation) (any, error) {
			return nil, map[bool]error{true: errors.New("no")}[in.Attempt < 3]
		}, toolkit.OK, 3},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				o := New(t, toolkit.Options{}, Tool(c.spec, c.run)).Do("t", "")
				if Want(t, o, c.status); o.Attempts != c.attempts || strings.Contains(o.Error, "SECRET") {
					t.Errorf("got %+v", o)
				}
				time.Sleep(2 * time.Hour)
			})
		})
	}
}

func TestNoRetryAfterACallThatIsNotIdempotent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		k := New(t, toolkit.Options{}, Tool(toolkit.Spec{Name: "pay"}, Echo), Tool(toolkit.Spec{Name: "read", Idempotent: true}, Echo))
		Check(t, k.Register(Tool(toolkit.Spec{Name: "outer", Idempotent: true, MaxRetries: 2}, func(ctx context.Context, in *toolkit.Invocation) (any, error) {
			_, err := k.Call(ctx, toolkit.Call{Agent: in.Agent, Tool: in.Subject})
			return nil, errors.Join(err, errors.New("no"))
		})))
		for inner, attempts := range map[string]int{"pay": 1, "read": 3} {
			o := k.As("a", inner, "outer", "")
			if log := k.Log(); o.Attempts != attempts || log[len(log)-2].Parent != o.ID {
				t.Errorf("around %s: %+v", inner, o)
			}
		}
	})
}

func names(t *testing.T, k *Kit, agent, subject string) string {
	var found []string
	for _, info := range Must(k.Tools(t.Context(), agent, subject))(t) {
		found = append(found, info.Name)
	}
	return strings.Join(found, " ")
}

func TestEachAgentAndSubjectHasItsOwnView(t *testing.T) {
	ctx := t.Context()
	k := New(t, toolkit.Options{Agents: map[string][]string{"a": {"x", "refund"}, "b": {"y"}}},
		Tool(toolkit.Spec{Name: "x"}, Echo), Tool(toolkit.Spec{Name: "y"}, Echo), Tool(toolkit.Spec{Name: "refund", GrantOnly: true}, Echo))
	Check(t, errors.Join(k.Grant(ctx, "a", "ann", "refund"), k.Withdraw(ctx, "a", "bob", "x")))
	for who, want := range map[[2]string]string{{"a", "ann"}: "refund x", {"a", "bob"}: "", {"a", ""}: "x", {"b", "ann"}: "y", {"c", "ann"}: "", {"", ""}: ""} {
		if got := names(t, k, who[0], who[1]); got != want {
			t.Errorf("%q sees %q", who, got)
		}
		for _, tool := range []string{"x", "y", "refund"} {
			if o := k.As(who[0], who[1], tool, ""); o.Success != strings.Contains(want, tool) {
				t.Errorf("%q calls %s: %+v", who, tool, o)
			}
		}
	}
	if o := k.As("b", "", "refnd", ""); strings.Contains(o.Error, "refund") || !errors.Is(k.Grant(ctx, "c", "", "x"), toolkit.ErrUnknown) || k.Withdraw(ctx, "a", "", "typo") == nil {
		t.Errorf("got %s", o.Error)
	}
}

func TestToolsChangeWhileCallsRun(t *testing.T) {
	k := New(t, toolkit.Options{})
	var group sync.WaitGroup
	for i := range 4 {
		group.Go(func() {
			name := fmt.Sprint("t", i)
			for range 50 {
				err := k.Register(Tool(toolkit.Spec{Name: name}, Echo))
				there := k.Do(name, "")
				if err = errors.Join(err, k.Remove(t.Context(), name)); err != nil || !there.Success || k.Do(name, "").Status != toolkit.NotFound {
					t.Errorf("%v, %+v", err, there)
				}
			}
		})
	}
	group.Wait()
}

func TestPresetsAreHiddenAndMiddlewareWraps(t *testing.T) {
	wrap := func(label string) toolkit.Middleware {
		return func(next toolkit.Handler) toolkit.Handler {
			return func(ctx context.Context, in *toolkit.Invocation) (any, error) {
				value, err := next(ctx, in)
				return map[string]any{label: value}, err
			}
		}
	}
	k := New(t, toolkit.Options{Middleware: []toolkit.Middleware{wrap("outer"), wrap("inner")}}, Tool(toolkit.Spec{
		Name: "t", Risk: toolkit.High, Presets: map[string]any{"tenant": "ACME"}, SubjectAs: "user",
		Parameters: []byte(`{"properties": {"tenant": {"type": "string"}, "user": {"type": "string"}, "q": {}}, "required": ["tenant", "user"]}`),
	}, Echo))
	Want(t, k.Settle(k.Do("t", `{"q": 1}`), true), toolkit.OK, `{"outer":{"inner":{"q":1,"tenant":"ACME","user":"s"}}}`)
	Want(t, k.Do("t", `{"tenant": "other", "user": "eve"}`), toolkit.InvalidArguments, "tenant: unknown field; user: unknown field")
	Want(t, k.As("a", "", "t", ""), toolkit.InvalidArguments, "names none")
	shown := string(Must(k.Tools(t.Context(), "a", ""))(t)[0].Parameters) + k.Do("t", `{"tenan": 1}`).Error + string(Must(json.Marshal(k.Log()[:4]))(t))
	if strings.Contains(shown, "tenant") || strings.Contains(shown, "ACME") {
		t.Errorf("a preset shows in %s", shown)
	}
}

func counted(runs *atomic.Int32, spec toolkit.Spec) *toolkit.Tool {
	return Tool(spec, func(_ context.Context, in *toolkit.Invocation) (any, error) { runs.Add(1); return in.Arguments, nil })
}

var pay = toolkit.Spec{Name: "pay", Risk: toolkit.High, Version: "1"}

func TestAnApprovalIsForOneExactCall(t *testing.T) {
	var runs atomic.Int32
	k := New(t, toolkit.Options{}, counted(&runs, pay))
	const arguments = `{"n":1234567890123456789,"note":"a\u202eb\nn: 1"}`
	o := k.Do("pay", arguments)
	approvals := Must(k.Approvals(t.Context()))(t)
	if len(approvals) != 1 || approvals[0].Text() != "n: 1234567890123456789\nnote:\n  | a\\u202eb\n  | n: 1" || runs.Load() != 0 {
		t.Fatalf("got %q", approvals[0].Text())
	}
	Want(t, k.Settle(o, true), toolkit.OK, "1234567890123456789")
	Want(t, Must(k.Wait(t.Context(), o.ID))(t), toolkit.OK)
	if err := k.Decide(t.Context(), o.ID, toolkit.Decision{Approve: true}); !errors.Is(err, toolkit.ErrDecided) {
		t.Errorf("deciding again: %v", err)
	}
	Want(t, k.Settle(k.Do("pay", arguments), false), toolkit.Rejected, "not today")
	var log []string
	for _, e := range k.Log() {
		if log = append(log, strings.TrimPrefix(e.Type, "tool.")+e.Approver+string(e.Status)); !strings.Contains(string(e.Arguments), "1234567890123456789") {
			t.Errorf("the log has %s", e.Arguments)
		}
	}
	const want = "approval.requested approval.resolveddesk starteddesk finisheddeskok approval.requested approval.resolveddeskrejected finisheddeskrejected"
	if got := strings.Join(log, " "); got != want || runs.Load() != 1 {
		t.Errorf("%d runs, and the log is %s", runs.Load(), got)
	}
}

func TestAnApprovedCallDoesNotRunIfAnythingChanged(t *testing.T) {
	ctx := context.Background()
	// Another process has the changed tool, so the change is found only when the call is claimed.
	for name, change := range map[string]func(*toolkit.Tool){
		"code": func(t *toolkit.Tool) { t.Version = "2" }, "policy": func(t *toolkit.Tool) { t.Sandbox = &toolkit.Sandbox{Policy: "other"} },
		"description": func(t *toolkit.Tool) { t.Description = "Else." }, "parameters": func(t *toolkit.Tool) { t.Parameters = nil },
		"risk": func(t *toolkit.Tool) { t.Risk = toolkit.Low }, "name": func(t *toolkit.Tool) { t.Name = "other" },
	} {
		var runs atomic.Int32
		store, changed := toolkit.MemoryStore(), counted(&runs, pay)
		change(changed)
		first := New(t, toolkit.Options{Store: store}, counted(&runs, pay))
		o := New(t, toolkit.Options{Store: store}, changed).Settle(first.Do("pay", ""), true)
		if again := Must(first.Wait(ctx, o.ID))(t); runs.Load() > 0 || again.Status != o.Status || o.Status != toolkit.SignatureDrift && o.Status != toolkit.NotFound {
			t.Errorf("%s: %+v", name, o)
		}
	}
	for name, thereAndBack := range map[string]func(*Kit, *toolkit.Tool) error{
		"removed": func(k *Kit, tool *toolkit.Tool) error { return errors.Join(k.Remove(ctx, "pay"), k.Register(tool)) },
		"withdrawn": func(k *Kit, _ *toolkit.Tool) error {
			return errors.Join(k.Withdraw(ctx, "a", "s", "pay"), k.Grant(ctx, "a", "s", "pay"))
		},
		"reloaded": func(k *Kit, tool *toolkit.Tool) error {
			return errors.Join(k.Load(ctx, toolkit.Catalog{Tools: []*toolkit.Tool{tool}, Agents: map[string][]string{}}), k.Load(ctx, toolkit.Catalog{Tools: []*toolkit.Tool{tool}}))
		},
	} {
		tool := Tool(pay, Echo)
		k := New(t, toolkit.Options{}, tool)
		o := k.Do("pay", "")
		Check(t, errors.Join(k.Decide(ctx, o.ID, toolkit.Decision{Approve: true}), thereAndBack(k, tool)))
		if o = Must(k.Wait(ctx, o.ID))(t); o.Status != toolkit.NotFound {
			t.Errorf("%s: %+v", name, o)
		}
	}
	store := toolkit.MemoryStore()
	own := New(t, toolkit.Options{Store: store}, Tool(pay, Echo))
	o := New(t, toolkit.Options{Store: store, Scope: "other"}, Tool(pay, Echo)).Settle(own.Do("pay", ""), true)
	Want(t, o, toolkit.NotFound, "another configuration")
	Want(t, Must(own.Wait(ctx, o.ID))(t), toolkit.OK)
}

func TestWhatTimeDoes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, store := t.Context(), toolkit.MemoryStore()
		slow := Tool(toolkit.Spec{Name: "slow", Risk: toolkit.High, Timeout: time.Hour}, func(context.Context, *toolkit.Invocation) (any, error) {
			time.Sleep(time.Minute) // for six leases
			return "done", nil
		})
		options := toolkit.Options{Store: store, ApprovalTTL: 2 * time.Minute, Retention: time.Hour}
		k, other := New(t, options, slow, Tool(pay, Echo)), New(t, options, slow)
		undecided, unclaimed, long := k.Do("pay", ""), k.Do("pay", ""), k.Do("slow", "")
		for _, id := range []string{unclaimed.ID, long.ID} {
			Check(t, k.Decide(ctx, id, toolkit.Decision{Approve: true}))
		}
		brief, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		Want(t, Must(k.Wait(brief, long.ID))(t), toolkit.Running)
		Want(t, Must(other.Wait(ctx, long.ID))(t), toolkit.OK, "done")

		Want(t, Must(k.Wait(ctx, undecided.ID))(t), toolkit.Expired)
		time.Sleep(time.Second)
		Want(t, Must(k.Wait(ctx, unclaimed.ID))(t), toolkit.Expired)
		time.Sleep(2 * time.Hour)
		k.Do("nothing", "")
		if _, err := store.Get(ctx, long.ID); !errors.Is(err, toolkit.ErrUnknown) {
			t.Errorf("after its retention: %v", err)
		}
	})
}

func TestTheApproverCallback(t *testing.T) {
	for want, approver := range map[toolkit.Status][]func(context.Context, toolkit.Approval) (*toolkit.Decision, error){
		toolkit.OK: {func(context.Context, toolkit.Approval) (*toolkit.Decision, error) {
			return &toolkit.Decision{Approve: true}, nil
		}},
		toolkit.Rejected: {func(context.Context, toolkit.Approval) (*toolkit.Decision, error) { return &toolkit.Decision{}, nil }},
		toolkit.PendingApproval: {
			nil, func(context.Context, toolkit.Approval) (*toolkit.Decision, error) { panic("no") },
			func(context.Context, toolkit.Approval) (*toolkit.Decision, error) {
				return &toolkit.Decision{Approve: true}, errors.New("no")
			},
		},
	} {
		for _, ask := range approver {
			unstated := Tool(toolkit.Spec{Name: "t"}, Echo)
			unstated.Risk = ""
			Want(t, New(t, toolkit.Options{Approver: ask}, unstated).Do("t", ""), want)
		}
	}
}

func TestIdempotencyKeys(t *testing.T) {
	var runs atomic.Int32
	k := New(t, toolkit.Options{}, counted(&runs, toolkit.Spec{Name: "t"}))
	call := func(subject, arguments string) (toolkit.Outcome, error) {
		return k.Call(t.Context(), toolkit.Call{Agent: "a", Subject: subject, Tool: "t", Arguments: []byte(arguments), Key: "k"})
	}
	Want(t, Must(call("s", "[]"))(t), toolkit.InvalidArguments)
	var group sync.WaitGroup
	for i := range 20 {
		group.Go(func() {
			if o, err := call("s", []string{`{"a": 1, "b": 2}`, `{"b":2,"a":1}`}[i%2]); err != nil || !o.Success {
				t.Errorf("%+v, %v", o, err)
			}
		})
	}
	group.Wait()
	Must(call("another", "{}"))(t)
	if _, err := call("s", "{}"); !errors.Is(err, toolkit.ErrKeyReused) || runs.Load() != 2 {
		t.Errorf("%d runs, %v", runs.Load(), err)
	}
}

func TestTotalsAreBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		k := New(t, toolkit.Options{PerAgent: toolkit.Limits{Running: 1, Queued: 1, Pending: 1}}, Tool(toolkit.Spec{Name: "hang", Idempotent: true}, hang), Tool(pay, Echo))
		Want(t, k.Do("pay", ""), toolkit.PendingApproval)
		Want(t, k.Do("pay", ""), toolkit.Busy)
		outcomes := make(chan toolkit.Status, 3)
		for range 3 {
			go func() { outcomes <- k.Do("hang", "").Status }()
			synctest.Wait()
		}
		Want(t, k.As("b", "", "pay", ""), toolkit.PendingApproval)
		if got := fmt.Sprintln(<-outcomes, <-outcomes, <-outcomes); got != "busy busy timeout\n" {
			t.Errorf("got %s", got)
		}
	})
}

func TestACallThatCannotBeLoggedDoesNotRun(t *testing.T) {
	var runs atomic.Int32
	k := New(t, toolkit.Options{}, counted(&runs, toolkit.Spec{Name: "t"}), counted(&runs, pay))
	approved := k.Do("pay", "")
	Check(t, k.Decide(t.Context(), approved.ID, toolkit.Decision{Approve: true}))
	undecided := k.Do("pay", "")
	k.BreakLog(errors.New("full"))
	if k.Decide(t.Context(), undecided.ID, toolkit.Decision{Approve: true}) == nil || Must(k.Backlog(t.Context()))(t) != 1 {
		t.Error("an approval took effect without being logged")
	}
	_, plain := k.Call(t.Context(), toolkit.Call{Tool: "t"})
	_, gated := k.Call(t.Context(), toolkit.Call{Tool: "pay"})
	if _, resumed := k.Wait(t.Context(), approved.ID); plain == nil || gated == nil || resumed == nil || runs.Load() > 0 {
		t.Fatalf("%d runs; %v, %v, %v", runs.Load(), plain, gated, resumed)
	}
	k.BreakLog(nil)
	Want(t, Must(k.Wait(t.Context(), approved.ID))(t), toolkit.OK)
}

func TestSecretsStayOutOfTheLogAndTheStore(t *testing.T) {
	type login struct {
		User  string `json:"user"`
		Cards []struct {
			PIN string `json:"pin" secret:"true"`
		} `json:"cards,omitempty"`
		Password string `json:"password,omitempty"`
	}
	store := toolkit.MemoryStore()
	k := New(t, toolkit.Options{Store: store}, Must(toolkit.Func(toolkit.Spec{Name: "login", Description: "Log in.", Secret: []string{"password"}},
		func(ctx context.Context, in login) (any, error) {
			toolkit.InvocationOf(ctx).Report(toolkit.Report{Read: []string{"/" + in.Password}, Denials: []toolkit.Denial{{Path: in.Password}}})
			return nil, fmt.Errorf("refused %q", in)
		}))(t))
	o := k.Do("login", `{"user": "ann", "cards": "[{\"pin\": \"SECRET1\"}]", "password": "SECRET\\2"}`)
	Want(t, k.Settle(o, true), toolkit.Failed, "SECRET1")
	for _, arguments := range []string{`{"pasword": "SECRET"}`, `{"cards": "[{\"pin\": \"SECRET\"}]"}`, `{"password": "SECRET"`, `{"user": 1, "password": ["SECRET"]}`} {
		Want(t, k.Do("login", arguments), toolkit.InvalidArguments)
	}
	Want(t, k.Do("logn", `{"password": "SECRET"}`), toolkit.NotFound)
	record := Must(store.Get(t.Context(), o.ID))(t)
	if text := string(Must(json.Marshal([]any{k.Log(), record.Arguments, record.Logged, Must(k.Recent(t.Context(), 9))(t)}))(t)); strings.Contains(text, "SECRET") || !strings.Contains(text, `"user":"ann"`) {
		t.Errorf("got %s", text)
	}
}

func TestPaddingPushesNothingOutOfTheLog(t *testing.T) {
	k := New(t, toolkit.Options{}, Tool(pay, Echo))
	memo := strings.Repeat("x", 200_000)
	Want(t, k.Settle(k.Do("pay", fmt.Sprintf(`{"memo": %q, "transfer": {"memo": %[1]q, "to": "ACCT"}}`, memo)), true), toolkit.OK)
	for i, e := range k.Log() {
		if text := string(e.Arguments); !strings.Contains(text, `"to":"ACCT"`) || strings.Contains(text, memo) != (i == 0) || i > 0 && len(text) > 70_000 {
			t.Errorf("%s has %d bytes: %.100s", e.Type, len(text), text)
		}
	}
}

func TestWhoRunsAnApprovedCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var atHome, elsewhere atomic.Int32
		options := toolkit.Options{Store: toolkit.MemoryStore(), Retention: time.Minute}
		home, other, outdated := New(t, options, counted(&atHome, pay)), New(t, options, counted(&elsewhere, pay)), New(t, options)
		go outdated.Serve(t.Context())
		o := other.Do("pay", "")
		Check(t, outdated.Decide(t.Context(), o.ID, toolkit.Decision{Approve: true}))
		time.Sleep(time.Second)
		Want(t, Must(other.Wait(t.Context(), o.ID))(t), toolkit.OK)

		go home.Serve(t.Context())
		synctest.Wait()
		keyed := toolkit.Call{Tool: "pay", Key: "k"}
		if Want(t, other.Settle(Must(home.Call(t.Context(), keyed))(t), true), toolkit.OK); atHome.Load() != 1 || elsewhere.Load() != 1 {
			t.Errorf("%d runs at home, %d elsewhere", atHome.Load(), elsewhere.Load())
		}
		time.Sleep(2 * time.Minute)
		Want(t, Must(home.Call(t.Context(), keyed))(t), toolkit.PendingApproval) // the key has expired
	})
}

func TestASlowSubscriberStallsNothing(t *testing.T) {
	k := New(t, toolkit.Options{}, Tool(toolkit.Spec{Name: "t"}, Echo))
	events := k.Subscribe(t.Context())
	for range 200 {
		k.Do("t", "")
	}
	for i := range 256 {
		if e := <-events; e.Type != []string{toolkit.ToolStarted, toolkit.ToolFinished}[i%2] {
			t.Fatalf("event %d is %s", i, e.Type)
		}
	}
	if k.Do("t", ""); (<-events).Missed != 144 {
		t.Error("the loss was not counted")
	}
}

func TestServeRunsAndAnnouncesWhatAnotherProcessApproved(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		options := toolkit.Options{Store: toolkit.MemoryStore()}
		server, other := New(t, options, Tool(pay, Echo)), New(t, options, Tool(pay, Echo))
		events := server.Subscribe(t.Context())
		go server.Serve(t.Context())
		synctest.Wait()
		o := other.Do("pay", "")
		if e := <-events; e.Type != toolkit.ApprovalRequested {
			t.Fatalf("got %+v", e)
		}
		Check(t, other.Decide(t.Context(), o.ID, toolkit.Decision{Approve: true}))
		if got := (<-events).Decision + " " + (<-events).Type + " " + string((<-events).Status); got != "approve tool.started ok" {
			t.Errorf("got %s", got)
		}
	})
}

func TestTheLock(t *testing.T) {
	pinned := func() *toolkit.Tool {
		tool := Tool(toolkit.Spec{
			Name: "t", Risk: toolkit.Medium, Idempotent: true, MaxRetries: 1, Timeout: time.Minute, Version: "v1", Secret: []string{"a"}, Presets: map[string]any{"b": 1},
			Parameters: []byte(`{"properties": {"a": {"type": "string", "description": "<é>"}, "b": {"maximum": 1.50}}}`),
		}, Echo)
		tool.Sandbox = &toolkit.Sandbox{Policy: "sha256:1"}
		return tool
	}
	text := Must(os.ReadFile("testdata/format1.lock"))(t)
	lock := Must(toolkit.ParseLock([]byte("\ufeff" + strings.ReplaceAll(string(text), "\n", "\r\n"))))(t)
	Want(t, New(t, toolkit.Options{Lock: lock}, pinned()).Do("t", ""), toolkit.OK)
	for want, change := range map[string]func(*toolkit.Tool){
		"it is new": func(t *toolkit.Tool) { t.Name = "u" }, "its description": func(t *toolkit.Tool) { t.Description = "POISON" },
		"parameters have changed (a)": func(t *toolkit.Tool) {
			t.Parameters = []byte(strings.Replace(string(t.Parameters), "<é>", "POISON", 1))
		},
		"from medium to low": func(t *toolkit.Tool) { t.Risk = toolkit.Low }, "its code": func(t *toolkit.Tool) { t.Version = "v2" },
		"its policy": func(t *toolkit.Tool) { t.Sandbox.Policy = "" }, "preset": func(t *toolkit.Tool) { t.Presets["b"] = 0 }, "secret": func(t *toolkit.Tool) { t.Secret = nil },
	} {
		tool := pinned()
		change(tool)
		k := New(t, toolkit.Options{Lock: lock}, tool)
		o := k.Do(tool.Name, "")
		if Want(t, o, toolkit.SignatureDrift, want, "belljar tools lock"); strings.Contains(fmt.Sprintf("%s %s", o.Error, Must(json.Marshal(Must(k.Tools(t.Context(), "", ""))(t)))(t)), "POISON") {
			t.Errorf("%s: a model is shown what was not reviewed", want)
		}
	}
	for _, bad := range []string{"", "{}", `{"version": 2, "tools": {}}`, `{"version": 1, "tool": {}}`, "<<<<<<< HEAD\n" + string(text)} {
		if _, err := toolkit.ParseLock([]byte(bad)); err == nil {
			t.Errorf("%.30q was taken", bad)
		}
	}
}
