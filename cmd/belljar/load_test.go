package main

import (
	"cmp"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/belljar/belljar/toolkit"
	"github.com/belljar/belljar/toolkit/sandboxed"
)

var loadCalls = flag.Int("calls", 1280, "how many calls TestUnderLoad makes")

// visitor is one client, whose every call carries a mark that no other's has.
type visitor struct {
	*server
	mcp                     client
	token, subject, session string
	count                   int
}

func (v *visitor) post(route, body string) (toolkit.Outcome, error) {
	for {
		status, text, err := v.try(v.Context(), v.token, route, body, "Belljar-Subject", v.subject)
		var o toolkit.Outcome
		if err == nil {
			err = json.Unmarshal([]byte(text), &o)
		}
		if status != http.StatusTooManyRequests {
			return o, err
		}
	}
}

func (v *visitor) python(source, session string, timeout float64, status toolkit.Status, stdout string) error {
	body, _ := json.Marshal(map[string]any{"code": source, "session": session, "timeout": timeout})
	o, err := v.post(execute, string(body))
	var r sandboxed.Result
	if err != nil || json.Unmarshal(o.Value, &r) != nil || o.Status != status || r.Stdout != stdout && status != toolkit.Timeout || !strings.HasPrefix(stdout, r.Stdout) {
		return fmt.Errorf("%q gave %s %s %s (%w)", source, o.Status, o.Value, o.Error, err)
	}
	if session != "" {
		v.session = r.Session
	}
	return nil
}

func (v *visitor) step(kind, n int) error {
	mark := fmt.Sprint(v.subject, "-", n)
	say := fmt.Sprintf("print(%q)\n", mark)
	switch kind {
	case 0:
		return v.python(say+"count = -1\nwhile 1: pass", v.session, 0.02, toolkit.Timeout, mark+"\n")
	case 1:
		return v.python(say+"count = -1\nbytearray(1 << 30)", v.session, 60, toolkit.Failed, mark+"\n")
	case 2:
		ctx, cancel := context.WithTimeout(v.Context(), 50*time.Millisecond)
		defer cancel()
		if result, err := v.mcp.CallTool(ctx, &mcp.CallToolParams{Name: "execute_python", Arguments: json.RawMessage(code("import time; time.sleep(90)", ""))}); err == nil && !result.IsError {
			return fmt.Errorf("a canceled call gave %+v", result)
		}
		return nil
	case 3, 4:
		if v.token == "ann" {
			return v.python(fmt.Sprintf("import belljar; print(belljar.tools.add(%d))", n), "", 60, toolkit.OK, fmt.Sprintln(n+1))
		}
	case 5, 6, 7, 8, 9, 10:
		v.count++
		return v.python("count += 1; print(owner, count, open('mine').read())", v.session, 60, toolkit.OK, fmt.Sprintln(v.subject, v.count, v.subject))
	}
	return v.python("import os, json; print(os.listdir(), hasattr(json, 'left'), 'owner' in dir())\n"+say+"json.left = owner = open('left', 'w')", "", 60, toolkit.OK, "[] False False\n"+mark+"\n")
}

func (s *server) gauge(name string) float64 {
	return must(strconv.ParseFloat(regexp.MustCompile(`(?m)^` + name + ` (\S+)`).FindStringSubmatch(s.want(200, "", "GET /metrics", ""))[1], 64))(s)
}

// The server is measured at rest after each quarter of the calls.
func TestUnderLoad(t *testing.T) {
	const clients, rounds = 64, 4
	d := newDesk(t)
	d.edit("belljar.yaml", "lease: 2s", "")
	// Resident size counts the snapshot once for each pooled instance, so that of science swings by more than a leak adds.
	d.edit("belljar.yaml", "policy: code.yaml", "policy: code.yaml, image: base")
	s := d.serve("--log-level", "error")
	var visitors []*visitor
	for i := range clients {
		v := &visitor{server: s, token: []string{"ann", "bob"}[i%2], subject: fmt.Sprint("u", i)}
		v.mcp = connect(t, s.transport(v.token, v.subject), latest, nil)
		check(t, v.python(fmt.Sprintf("owner, count = %q, 0; open('mine', 'w').write(owner)", v.subject), "new", 60, toolkit.OK, ""))
		visitors = append(visitors, v)
	}
	rest := func() {
		s.client.CloseIdleConnections()
		http.DefaultTransport.(*http.Transport).CloseIdleConnections()
	}
	rest()
	goroutines, descriptors, memory := s.gauge("go_goroutines"), s.gauge("process_open_fds"), 0.0
	for round := range rounds {
		var group sync.WaitGroup
		for i, v := range visitors {
			group.Go(func() {
				random := rand.New(rand.NewPCG(uint64(round), uint64(i)))
				for n := range (*loadCalls + clients*rounds - 1) / clients / rounds {
					if err := v.step(random.IntN(20), n); err != nil {
						t.Error(err)
						return
					}
				}
			})
		}
		group.Wait()
		const pooled = 12 // connections to the database, which open as they are first needed
		eventually(t, "the server at rest", func() bool {
			rest()
			return s.gauge("go_goroutines") <= goroutines+2 && s.gauge("process_open_fds") <= descriptors+pooled
		})
		now := s.gauge("process_resident_memory_bytes")
		t.Logf("round %d: %.0f MiB, %.0f goroutines, %.0f descriptors", round+1, now/(1<<20), s.gauge("go_goroutines"), s.gauge("process_open_fds"))
		if memory = cmp.Or(memory, now); now > memory+64<<20 {
			t.Errorf("the memory grew from %.0f to %.0f", memory, now)
		}
	}
	if _, code := d.run("audit", "verify"); code != 0 || strings.Contains(s.log.String(), "error") {
		t.Errorf("verify gave %d, and the server said %.2000s", code, s.log)
	}
}
