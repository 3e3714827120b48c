package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/belljar/belljar/toolkit"
)

// balancer sends each request to the next replica, and again until one has answered it.
type balancer struct {
	replicas [2]atomic.Pointer[server]
	turn     atomic.Int64
}

func (b *balancer) send(token, route, body, key string) (o toolkit.Outcome) {
	for ; ; time.Sleep(5 * time.Millisecond) {
		s := b.replicas[b.turn.Add(1)%2].Load()
		status, text, err := s.try(s.Context(), token, route, body, "Idempotency-Key", key)
		if s.Context().Err() != nil {
			return toolkit.Outcome{Status: toolkit.Canceled}
		}
		if err != nil || status == 429 || status == 503 {
			continue
		} else if json.Unmarshal([]byte(text), &o) != nil || status >= 300 && status != 409 {
			s.Errorf("%s: %d %s", route, status, text)
			o.Status = toolkit.Failed
		}
		return o
	}
}

// call makes the nth call, approves it if need be, and waits for its end. All but the sums write n to a file as they run.
func (b *balancer) call(n int64) toolkit.Outcome {
	route, body := payment, fmt.Sprintf(`{"order": %d}`, n)
	switch n % 3 {
	case 1:
		route, body = "POST /v1/tools/add/call", fmt.Sprintf(`{"a": %d, "b": 0}`, n)
	case 2:
		route, body = execute, code(fmt.Sprintf("import time\nwith open('/out/paid', 'a') as f: f.write('%d\\n')\ntime.sleep(.05)", n), "")
	}
	o := b.send("ann", route, body, fmt.Sprint(n))
	for !o.Status.Final() {
		if o.Status == toolkit.PendingApproval {
			b.send("desk", "POST /v1/approvals/"+o.ID, approve, "")
		}
		o = b.send("ann", "GET /v1/calls/"+o.ID+"?wait=1s", "", "")
	}
	return o
}

func TestEachCallHasOneOutcomeWhateverIsKilled(t *testing.T) {
	f, b := newFleet(t), new(balancer)
	workers := []worker{f.worker(), f.worker(), f.worker()}
	for i := range b.replicas {
		b.replicas[i].Store(f.replica())
	}
	var begun, ended atomic.Int64
	var outcomes sync.Map
	var load sync.WaitGroup
	var enough atomic.Bool
	for range 12 {
		load.Go(func() {
			for !enough.Load() && t.Context().Err() == nil {
				n := begun.Add(1)
				outcomes.Store(n, b.call(n))
				ended.Add(1)
			}
		})
	}
	for _, harm := range []func(){
		func() { check(t, workers[0].Process.Kill()) },
		func() { check(t, b.replicas[0].Load().cmd.Process.Kill()); b.replicas[0].Store(f.replica()) },
		f.nats.Restart,
		func() { enough.Store(true) },
	} {
		goal := ended.Load() + 90
		eventually(t, "more calls", func() bool { return ended.Load() >= goal })
		harm()
	}
	eventually(t, "the last call", func() bool { return ended.Load() == begun.Load() })
	load.Wait()

	runs, statuses := map[string]int{}, map[toolkit.Status]int{}
	for _, n := range strings.Fields(string(must(os.ReadFile(f.dir + "/out/paid"))(t))) {
		runs[n]++
	}
	log, _ := f.run("audit", "show")
	for n, first := range outcomes.Range {
		first, ran := first.(toolkit.Outcome), runs[fmt.Sprint(n)]
		statuses[first.Status]++
		for range b.replicas {
			if again := b.send("ann", "GET /v1/calls/"+first.ID, "", ""); again.Status != first.Status || string(again.Value) != string(first.Value) {
				t.Errorf("call %d ended as %s, and then as %s", n, first.Status, again.Status)
			}
		}
		if ran > 1 || first.Success && first.Tool != "add" && ran == 0 || !first.Success && first.Status != toolkit.UnknownOutcome || !strings.Contains(log, "tool.finished "+first.ID) {
			t.Errorf("call %d ran %d times, and ended as %+v", n, ran, first)
		}
	}
	if _, code := f.run("audit", "verify"); code != 0 || statuses[toolkit.UnknownOutcome] > 3*12 {
		t.Errorf("audit verify exited with %d; %v", code, statuses)
	}
	t.Log(statuses)
}
