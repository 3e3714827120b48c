package main

import (
	"bytes"
	"context"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/belljar/belljar/toolkit"
	"github.com/belljar/belljar/toolkit/sandboxed"
)

func outcomeOf(t testing.TB, text string) (o toolkit.Outcome) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &o); err != nil || o.ID == "" {
		t.Fatalf("not an outcome: %s", text)
	}
	return o
}

func resultOf(t testing.TB, text string) (r sandboxed.Result) {
	t.Helper()
	check(t, json.Unmarshal(outcomeOf(t, text).Value, &r))
	return r
}

type server struct {
	desk
	cmd    *exec.Cmd
	log    *output
	url    string
	client *http.Client
}

func (d desk) serve(args ...string) *server {
	s := &server{desk: d, cmd: d.command(append([]string{"serve", "--listen", "127.0.0.1:0"}, args...)...)}
	s.log, s.client = d.start(s.cmd), &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}}
	s.url = s.log.await(d, `listening on (\S+)\n`)
	return s
}

// open sends a request such as "GET /v1/tools", with headers as names and values.
func (s *server) open(ctx context.Context, token, route, body string, headers ...string) (*http.Response, error) {
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequestWithContext(ctx, method, s.url+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	return s.client.Do(request)
}

func (s *server) try(ctx context.Context, token, route, body string, headers ...string) (int, string, error) {
	response, err := s.open(ctx, token, route, body, headers...)
	if err != nil {
		return 0, "", err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if response.StatusCode == http.StatusTooManyRequests && response.Header.Get("Retry-After") == "" {
		err = fmt.Errorf("429 without Retry-After")
	}
	return response.StatusCode, string(text), err
}

func (s *server) want(status int, token, route, body string, headers ...string) string {
	s.Helper()
	got, text, err := s.try(s.Context(), token, route, body, headers...)
	if got != status || err != nil {
		s.Fatalf("%s as %q: %d %.1000s (%v), want %d", route, token, got, text, err, status)
	}
	return text
}

func (s *server) events(token string) *output {
	response := must(s.open(s.Context(), token, "GET /v1/events", ""))(s) //nolint:bodyclose // below
	out := new(output)
	go func() {
		defer response.Body.Close()
		_, _ = io.Copy(out, response.Body)
	}()
	return out
}

const (
	execute = "POST /v1/tools/execute_python/call"
	payment = "POST /v1/tools/pay/call"
	approve = `{"decision": "approve"}`
)

func code(source, session string) string {
	text, _ := json.Marshal(map[string]string{"code": source, "session": session})
	return string(text)
}

func TestServeWithNothingConfigured(t *testing.T) {
	s := desk{t, t.TempDir()}.serve()
	line := regexp.MustCompile(`curl -H 'Authorization: Bearer (\w+)' (\S+) -d '(.*)'`).FindStringSubmatch(s.log.await(t, `curl.*\n`))
	contains(t, s.want(200, line[1], "POST "+strings.TrimPrefix(line[2], s.url), line[3], "Content-Type", "application/x-www-form-urlencoded"), `"stdout":"42\n"`)
	s.want(200, s.log.await(t, `#token=(\w+)\n`), "GET /v1/approvals", "")
	s.want(401, "", "GET /v1/tools", "")
}

func TestEachTokenReachesOnlyItsOwn(t *testing.T) {
	s := newDesk(t).serve()
	ann, bob, all := s.events("ann"), s.events("bob"), s.events("desk")
	id := outcomeOf(t, s.want(202, "ann", payment, `{"order": 1}`, "Belljar-Subject", "u1")).ID
	session := resultOf(t, s.want(200, "ann", execute, code("x = 1", "new"))).Session
	for _, c := range []struct {
		status             int
		token, route, body string
		headers            []string
	}{
		{401, "eve", "GET /v1/tools", "", nil}, {401, "", "POST /mcp", "{}", nil}, {403, "ann", "POST /v1/approvals/" + id, approve, nil},
		{403, "ann", "PUT /v1/grants/bob/-/pay", "", nil}, {403, "desk", payment, "{}", nil}, {404, "bob", "GET /v1/calls/" + id, "", nil}, {404, "bob", "DELETE /v1/calls/" + id, "", nil},
		{404, "ann", "GET /v1/calls/" + id, "", []string{"Belljar-Subject", "u2"}}, {202, "ann", "GET /v1/calls/" + id + "?wait=10ms", "", nil},
		{403, "desk", "POST /v1/approvals/" + id, approve, []string{"Origin", "http://elsewhere.example"}}, {403, "desk", "POST /v1/approvals/" + id, approve, []string{"Origin", "null"}},
		{403, "", "GET /", "", []string{"Host", "elsewhere.example"}}, {200, "desk", "GET /v1/calls", "", []string{"Origin", s.url}},
		{400, "desk", "POST /v1/approvals/" + id, `{"decision": "reject", "decision": "approve"}`, nil}, {400, "desk", "POST /v1/approvals/" + id, "", nil},
		{400, "ann", payment + "?wait=soon", "{}", nil}, {413, "ann", execute, strings.Repeat(" ", 5<<20), nil}, {413, "ann", "POST /mcp", strings.Repeat(" ", 5<<20), nil},
	} {
		s.want(c.status, c.token, c.route, c.body, c.headers...)
	}
	contains(t, s.want(200, "bob", execute, code("x", session)), "unknown or has expired")
	contains(t, s.want(200, "bob", payment, "{}"), "not_found")
	s.want(200, "desk", "PUT /v1/grants/bob/u%2F1/add", "")
	contains(t, s.want(200, "bob", "POST /v1/tools/add/call", `{"a": 1}`, "Belljar-Subject", "u/1"), `"value":2`)
	contains(t, s.want(200, "bob", "POST /v1/tools/add/call", `{"a": 1}`), "not_found")
	s.want(200, "desk", "DELETE /v1/grants/bob/u%2F1/add", "")
	contains(t, s.want(200, "bob", "POST /v1/tools/add/call", `{"a": 1}`, "Belljar-Subject", "u/1"), "not_found")
	contains(t, s.want(200, "desk", "POST /v1/tools/add/test", `{"a": 41}`), `"value":42`)

	s.run("approvals", "approve", id) // in another process, with nobody waiting
	ann.await(t, `(?s)event: tool.approval.requested\n.*event: tool.approval.resolved\n.*event: tool.finished\ndata: [^\n]*`+id)
	all.await(t, `"trial":true`)
	if text := bob.String() + s.want(200, "", "GET /metrics", ""); strings.Contains(text, id) || strings.Contains(text, `"ann"`) || strings.Contains(ann.String(), `"bob"`) || s.paid() != "1" {
		t.Errorf("paid %q; others see %s", s.paid(), text)
	}
	s.want(409, "desk", "POST /v1/approvals/"+id, approve)
	contains(t, s.want(200, "desk", "GET /metrics", ""), `belljar_tool_calls_total{status="ok",tool="add"} 2`, "belljar_sessions 1")
}

func TestACallerThatGoesAwayLosesNothing(t *testing.T) {
	s := newDesk(t).serve()
	events := s.events("desk")
	ctx, disconnect := context.WithCancel(t.Context())
	go s.try(ctx, "ann", execute+"?wait=5m", payingScript, "Idempotency-Key", "k") //nolint:errcheck // it is canceled
	inner := events.await(t, `approval.requested","time":"[^"]*","id":"(.*?)"`)
	disconnect()
	contains(t, s.want(200, "desk", "GET /v1/approvals", ""), inner, `"arguments":{"order":7,"note":""}`)
	s.want(409, "ann", execute, `{"code": ""}`, "Idempotency-Key", "k")
	paused := outcomeOf(t, s.want(202, "ann", execute, payingScript, "Idempotency-Key", "k"))
	s.want(200, "desk", "POST /v1/approvals/"+paused.Approval, approve)
	if contains(t, s.want(200, "ann", "GET /v1/calls/"+paused.ID+"?wait=1m", ""), `"stdout":"before\n"`); s.paid() != "7" {
		t.Errorf("paid %q", s.paid())
	}
}

func TestAFullQueueIsBusyAndShutdownDrains(t *testing.T) {
	d := newDesk(t)
	d.edit("belljar.yaml", "lease: 2s", "limits: {per_agent: {running: 1, queued: 1}}")
	s := d.serve()
	events, replies := s.events("ann"), make(chan string, 3)
	send := func() {
		status, text, err := s.try(t.Context(), "ann", execute, code("import os, time\nwhile not os.path.exists('/out/go'): time.sleep(0.01)\nprint('drained')", ""))
		replies <- fmt.Sprint(status, text, err)
	}
	go send()
	events.await(t, "tool.started")
	go send()
	go send()
	contains(t, <-replies, "429", `"status":"busy"`, "<nil>")
	check(t, s.cmd.Process.Signal(syscall.SIGTERM))
	s.log.await(t, "shutting down")
	check(t, os.WriteFile(d.dir+"/out/go", nil, 0o600))
	contains(t, <-replies+<-replies, `"stdout":"drained\n"`)
	check(t, s.cmd.Wait())
}

func TestReloading(t *testing.T) {
	d := newDesk(t)
	if _, code := d.run("serve", "--locked", "--listen", "127.0.0.1:0"); code != ownFailure {
		t.Errorf("without a lock, exit code %d", code)
	}
	s, reloads := d.serve(), 0
	s.log.await(t, "there is no lock")
	reload := func(want string) {
		t.Helper()
		check(t, s.cmd.Process.Signal(syscall.SIGHUP))
		reloads++
		contains(t, s.log.await(t, fmt.Sprintf(`(?s)(\t(?:reloaded|the reload failed).*?\n.*?){%d}`, reloads)), want)
	}
	session := resultOf(t, s.want(200, "ann", execute, code("x = 5", "new"))).Session
	paused := outcomeOf(t, s.want(202, "ann", execute, payingScript)).ID

	d.edit("tools.py", "a + b", "a * b *")
	d.edit("belljar.yaml", "bob: {tools: [execute_python]", "bob: {tools: [add]")
	reload("the last good configuration stays")
	contains(t, s.want(200, "bob", execute, code("6 * 7", "")), `"42"`)
	d.edit("tools.py", "a * b *", "a * b")
	reload("reloaded")
	contains(t, s.want(200, "bob", "POST /v1/tools/add/call", `{"a": 6, "b": 7}`), `"value":42`)
	contains(t, s.want(200, "ann", execute, code("x", session)), `"value":"5"`)

	paused2 := outcomeOf(t, s.want(202, "ann", execute, payingScript)).ID
	contains(t, s.want(200, "ann", "GET /v1/calls/"+paused+"?wait=1m", ""), "signature_drift") // pay's code changed, and the script was told
	d.edit("code.yaml", "64MiB", "65MiB")
	reload("reloaded")
	contains(t, s.want(200, "ann", execute, code("x", session)), "unknown or has expired")
	contains(t, s.want(200, "ann", "GET /v1/calls/"+paused2+"?wait=1m", ""), `"status":"canceled"`, "policy changed")

	d.run("tools", "lock")
	watching := d.serve("--watch", "--locked")
	d.edit("tools.py", "a * b", "a - b")
	watching.log.await(t, `add does not match the lock(?s).*reloaded`)
	contains(t, watching.want(200, "bob", "POST /v1/tools/add/call", `{"a": 6}`), "signature_drift")
}

func TestStagedChangesOverHTTP(t *testing.T) {
	s := newDesk(t).serve()
	id := resultOf(t, s.want(200, "ann", execute, code("open('/project/hours.txt', 'a').write('closed on Mondays\\n')", ""))).Changes.ID
	contains(t, s.want(200, "desk", "GET /v1/changes/"+id, ""), `+closed on Mondays`)
	if diff, _ := s.run("changes", "show", id); !strings.Contains(diff, "+closed") {
		t.Errorf("the CLI shows %q", diff)
	}
	s.want(403, "ann", "POST /v1/changes/"+id, `{"decision": "apply"}`)
	s.want(200, "desk", "POST /v1/changes/"+id, `{"decision": "apply"}`)
	s.want(409, "desk", "POST /v1/changes/"+id, `{"decision": "apply"}`)
	if text := must(os.ReadFile(s.dir + "/project/hours.txt"))(t); bytes.Count(text, []byte("Mondays")) != 1 {
		t.Errorf("the file has %s", text)
	}
}

func TestTLS(t *testing.T) {
	model := httptest.NewTLSServer(nil) // for its certificate, and a client that trusts it
	model.Close()
	d, pair := newDesk(t), model.TLS.Certificates[0]
	key := must(x509.MarshalPKCS8PrivateKey(pair.PrivateKey))(t)
	check(t, os.WriteFile(d.dir+"/both.pem", append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: pair.Certificate[0]}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...), 0o600))
	s := d.serve("--tls-cert", "both.pem", "--tls-key", "both.pem", "--allow-host", "tools.example")
	s.client = model.Client()
	contains(t, s.url+s.want(200, "ann", "GET /v1/tools", "", "Host", "tools.example:443"), "https://", "execute_python")
}
