package main

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/nats-io/nats.go"

	"github.com/belljar/belljar/internal/natstest"
)

// fleet is the desk as a cluster, on a server with the example's users and permissions.
type fleet struct {
	desk
	nats *natstest.Server
}

func newFleet(t *testing.T) fleet {
	t.Setenv("REPLICA_PASSWORD", "r")
	t.Setenv("WORKER_PASSWORD", "w")
	f := fleet{newDesk(t), natstest.Start(t, string(must(os.ReadFile("../../examples/cluster/nats.conf"))(t)))}
	t.Setenv("NATS_URL", "nats://replica:r@"+f.nats.Address)
	f.edit("belljar.yaml", "lease: 2s", "lease: 6s\ncluster: {nats: '${NATS_URL}'}")
	return f
}

type worker struct {
	*exec.Cmd
	log *output
}

func (f fleet) worker(args ...string) worker {
	cmd := f.command(append([]string{"worker"}, args...)...)
	cmd.Env = append(cmd.Env, "NATS_URL=nats://worker:w@"+f.nats.Address)
	w := worker{cmd, f.start(cmd)}
	w.log.await(f, "worker is ready")
	return w
}

// replica has a folder of its own, with no mounted folder and no image.
func (f fleet) replica() *server {
	own := desk{f.TB, copyOf(f, f.dir)}
	check(f, os.RemoveAll(own.dir+"/out"))
	cache := os.Getenv("XDG_CACHE_HOME")
	f.Setenv("XDG_CACHE_HOME", f.TempDir())
	defer f.Setenv("XDG_CACHE_HOME", cache)
	return own.serve()
}

// hold starts a call that runs until a file of that name is removed from /out, and returns once it is running.
func (f fleet) hold(s *server, name, session string) (release func(), outcome <-chan string) {
	ended := make(chan string, 1)
	go func() {
		_, text, _ := s.try(f.Context(), "ann", execute, code(fmt.Sprintf("import os, time\nopen(p := '/out/%s', 'w')\nwhile os.path.exists(p): time.sleep(.01)", name), session))
		ended <- text
	}()
	eventually(f, name, func() bool { _, err := os.Stat(f.dir + "/out/" + name); return err == nil })
	return func() { check(f, os.Remove(f.dir+"/out/"+name)) }, ended
}

func TestAClusterDoesWhatOneMachineDoes(t *testing.T) {
	f := newFleet(t)
	a := f.replica()
	contains(t, a.want(429, "ann", payment, `{"order": 1}`), "no worker is running")
	f.worker()
	f.worker()
	b, c := f.replica(), f.replica()

	id := outcomeOf(t, a.want(202, "ann", payment, `{"order": 1234567890123456789}`, "Idempotency-Key", "k")).ID
	contains(t, b.want(202, "ann", payment, `{"order": 1234567890123456789}`, "Idempotency-Key", "k"), id)
	contains(t, b.want(200, "desk", "GET /v1/approvals", ""), id)
	b.want(200, "desk", "POST /v1/approvals/"+id, approve)
	contains(t, c.want(200, "ann", "GET /v1/calls/"+id+"?wait=1m", ""), `{"paid":1234567890123456789}`)

	session := resultOf(t, a.want(200, "ann", execute, code("n = 0", "new"))).Session
	for i, s := range []*server{b, c, a, b, c, a} {
		contains(t, s.want(200, "ann", execute, code("n += 1; n", session)), fmt.Sprintf(`"value":"%d"`, i+1))
	}
	contains(t, b.want(200, "bob", execute, code("n", session)), "is unknown")

	paused := outcomeOf(t, a.want(202, "ann", execute, code("from belljar import tools\nprint(dir(tools), tools.add(a=n))\ntools.pay(7)", session)))
	f.nats.Restart()
	eventually(t, "the approval", func() bool { _, code := f.run("approvals", "approve", paused.Approval); return code == 0 })
	for _, s := range []*server{a, b, c} {
		eventually(t, "health", func() bool { status, _, _ := s.try(t.Context(), "", "GET /healthz", ""); return status == 200 })
	}
	contains(t, c.want(200, "ann", "GET /v1/calls/"+paused.ID+"?wait=1m", ""), `['add', 'pay'] 7\n`, `{'paid': 7}`)

	large := make([]byte, 1900<<10)
	_, _ = rand.Read(large)
	arguments := must(json.Marshal(map[string]any{"code": "import shutil; shutil.copy('a', 'b')", "files": []any{map[string][]byte{"base64": large}}}))(t)
	copied := outcomeOf(t, a.want(200, "ann", execute, strings.Replace(string(arguments), `"base64"`, `"path":"a","base64"`, 1)))
	contains(t, b.want(200, "ann", "GET /v1/calls/"+copied.ID, ""), base64.StdEncoding.EncodeToString(large))

	events := a.events("ann")
	_, ended := f.hold(a, "canceled", "")
	_, _, err := b.try(t.Context(), "ann", "DELETE /v1/calls/"+events.await(t, `"id":"(.*?)"`), "")
	check(t, err)
	contains(t, <-ended, `"status":"canceled"`)

	streams(f.desk, a)
	connect(t, c.transport("ann", ""), latest, nil).says("execute_python", code("open('/etc/passwd')", ""), "[denied]")
	log, _ := f.run("audit", "show")
	contains(t, log, `written="/out/paid"`, `denied="read /etc/passwd"`)
	first, _ := f.run("audit", "verify")
	a.want(200, "ann", execute, code("1", ""))
	if _, code := f.run("audit", "verify", "--last", strings.Fields(first)[8]); code != 0 || f.paid() != "1234567890123456789 7" {
		t.Errorf("%s; paid %s", first, f.paid())
	}
}

func TestAWorkerCannotApprove(t *testing.T) {
	f := newFleet(t)
	f.worker()
	s := f.replica()
	id := outcomeOf(t, s.want(202, "ann", payment, `{"order": 1}`)).ID
	refused := make(chan error, 9)
	conn := must(nats.Connect("nats://worker:w@"+f.nats.Address, nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { refused <- err })))(t)
	defer conn.Close()
	for _, subject := range []string{"belljar.state.call.open." + id, "belljar.audit.event", "belljar.work.idle", "$JS.API.STREAM.PURGE.BELLJAR_STATE"} {
		check(t, conn.Publish(subject, []byte("{}")))
		contains(t, (<-refused).Error(), "Permissions Violation")
	}
	for _, subject := range []string{"belljar.state.>", "_INBOX.>"} {
		must(conn.SubscribeSync(subject))(t)
		contains(t, (<-refused).Error(), "Permissions Violation")
	}
	s.want(202, "ann", "GET /v1/calls/"+id, "")

	said, _ := f.command("worker").CombinedOutput() // as a replica
	contains(t, string(said), "cannot be a worker")
	t.Setenv("NATS_URL", "nats://worker:wrong@"+f.nats.Address)
	said, _ = f.command("worker").CombinedOutput()
	contains(t, string(said), "Authorization Violation")
	for _, special := range "/#?% " {
		t.Setenv("NATS_URL", fmt.Sprintf("nats://worker:4242%czz@%s", special, f.nats.Address))
		if said, _ := f.command("approvals", "list").CombinedOutput(); strings.Contains(string(said), "4242") || !strings.Contains(string(said), "percent-encoded") {
			t.Errorf("a password with %q gave %s", special, said)
		}
	}
}

func TestAWorkerRefusesWhatDiffersFromItsOwn(t *testing.T) {
	f := newFleet(t)
	s := f.replica()
	f.edit("code.yaml", "64MiB", "65MiB")
	f.worker()
	contains(t, s.want(200, "ann", execute, code("open('/out/paid', 'w').write('1')", ""), "Idempotency-Key", "k"), "signature_drift", "policy differs")
	f.edit("code.yaml", "65MiB", "64MiB")
	f.worker("--concurrency", "1")
	release, _ := f.hold(s, "full", "")
	time.AfterFunc(time.Second, release)
	for range 5 { // the first waits for the worker that matches, and its key is still free
		contains(t, s.want(200, "ann", execute, code("6*7", ""), "Idempotency-Key", "k"), `"value":"42"`)
	}
	f.edit("tools.py", "a + b", "a - b")
	contains(t, f.replica().want(429, "ann", "POST /v1/tools/add/call", `{"a": 1}`), "code or its policies differ")
	if f.paid() != "" {
		t.Error("the refused call ran")
	}
}

func TestAnApprovalOutlastsTheWorkers(t *testing.T) {
	f := newFleet(t)
	gone, s := f.worker(), f.replica()
	id := outcomeOf(t, s.want(202, "ann", payment, `{"order": 1}`)).ID
	check(t, gone.Process.Kill())
	f.run("approvals", "approve", id)
	eventually(t, "a second try", func() bool { log, _ := f.run("audit", "show"); return strings.Count(log, "tool.started") > 1 })
	f.worker()
	if contains(t, s.want(200, "ann", "GET /v1/calls/"+id+"?wait=1m", ""), `{"paid":1}`); f.paid() != "1" {
		t.Errorf("paid %s", f.paid())
	}
}

func TestWorkersThatAreBusyStopOrDie(t *testing.T) {
	f := newFleet(t)
	f.edit("tools.py", "    return a + b", "    import os, time\n    if a == 0 and not os.path.exists('/out/adding'):\n        open('/out/adding', 'w')\n        time.sleep(99)\n    return a + b")
	first := f.worker("--concurrency", "1")
	s := f.replica()
	contains(t, s.want(200, "ann", execute, code("import belljar; belljar.tools.add(a=1)", "")), `"value":"2"`) // with room for one
	release, drained := f.hold(s, "draining", "")
	second := f.worker()
	session := resultOf(t, s.want(200, "ann", execute, code("1", "new"))).Session // while the first is busy

	check(t, first.Process.Signal(syscall.SIGTERM))
	first.log.await(t, "shutting down")
	release()
	contains(t, <-drained, `"status":"ok"`)
	check(t, first.Wait())

	_, lost := f.hold(s, "lost", session)
	added := make(chan string)
	go func() {
		_, text, _ := s.try(t.Context(), "ann", "POST /v1/tools/add/call", `{"a": 0, "b": 5}`)
		added <- text
	}()
	eventually(t, "the sum's start", func() bool { _, err := os.Stat(f.dir + "/out/adding"); return err == nil })
	f.worker()
	check(t, second.Process.Kill())
	contains(t, <-lost, `"status":"unknown_outcome"`, "session was lost")
	contains(t, <-added, `"status":"ok","value":5`)
	contains(t, s.want(200, "ann", execute, code("1", session)), `"status":"failed"`, "session was lost")

	frozen := f.worker()
	check(t, frozen.Process.Signal(syscall.SIGSTOP))
	for range 4 {
		s.want(200, "ann", execute, code("1", ""))
	}
	check(t, frozen.Process.Kill())

	agent := connect(t, s.transport("ann", ""), latest, nil)
	f.nats.Kill()
	s.log.await(t, "NATS cannot be reached")
	contains(t, s.want(503, "ann", execute, code("1", "")), "NATS cannot be reached")
	if result, err := agent.CallTool(t.Context(), &mcp.CallToolParams{Name: "add"}); err == nil && !result.IsError {
		t.Error("a call went through without NATS")
	}
	late := f.replica()
	f.worker()
	f.nats.Restart()
	for _, s := range []*server{s, late} {
		eventually(t, "service", func() bool {
			_, text, _ := s.try(t.Context(), "ann", "POST /v1/tools/add/call", `{"a": 1}`)
			return strings.Contains(text, `"status":"ok"`)
		})
	}
}
