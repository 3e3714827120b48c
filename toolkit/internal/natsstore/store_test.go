package natsstore

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/belljar/belljar/internal/natstest"
	"github.com/belljar/belljar/toolkit"
	kt "github.com/belljar/belljar/toolkit/internal/kittest"
	"github.com/belljar/belljar/toolkit/internal/storetest"
)

func connect(t *testing.T, server *natstest.Server, name string) Options {
	conn := kt.Must(nats.Connect(server.Address))(t)
	t.Cleanup(conn.Close)
	return Options{Conn: conn, Name: name}
}

func alone(t *testing.T) Options { return connect(t, natstest.Start(t, ""), "belljar") }

func TestStore(t *testing.T) {
	one := natstest.Start(t, "max_payload: 64KB")
	for name, servers := range map[string][]*natstest.Server{"one server": {one, one}, "three": natstest.Cluster(t)} {
		streams := 0
		t.Run(name, func(t *testing.T) {
			storetest.Run(t, func(t *testing.T) (stores [2]toolkit.Store) {
				streams++
				for i := range stores {
					s := New(connect(t, servers[i], fmt.Sprint("s", streams)))
					for began := time.Now(); time.Since(began) < time.Minute; time.Sleep(20 * time.Millisecond) { // until there is a leader
						if _, err := s.List(t.Context(), toolkit.Query{}); err == nil {
							break
						}
					}
					stores[i] = s
				}
				return stores
			})
		})
	}
}

func TestAnIDIsNoPattern(t *testing.T) {
	s := New(alone(t))
	kt.Must(s.Create(t.Context(), toolkit.Record{ID: "a", Key: "k"}))(t)
	for _, id := range []string{"*", ">", "a.b", "a b", "", strings.Repeat("a", 5000)} {
		if _, err := s.Get(t.Context(), id); !errors.Is(err, toolkit.ErrUnknown) {
			t.Errorf("%.9q: %v", id, err)
		}
	}
}

func TestWhatACrashLeaves(t *testing.T) {
	s, ctx := New(alone(t)), t.Context()
	kt.Must(s.Create(ctx, toolkit.Record{ID: "earlier", State: toolkit.Done, Expires: time.Now().Add(time.Minute)}))(t)
	kt.Must(s.publish("key.open.k", []byte("slow")))(t)
	taken := kt.Must(s.last("key.*.k"))(t)
	if kt.Must(s.fence(taken, "k"))(t) {
		t.Error("a key was taken from a call that was about to be stored")
	}
	taken.Time = taken.Time.Add(-keyTime)
	if !kt.Must(s.fence(taken, "k"))(t) || !kt.Must(s.Create(ctx, toolkit.Record{ID: "b", Key: "k"}))(t) || kt.Must(s.write(toolkit.Record{ID: "slow", Key: "k"}, message{}, envelope{}))(t) {
		t.Error("an abandoned key did not go to exactly one call")
	}
	kt.Check(t, s.Trim(ctx, time.Now().Add(2*keyTime), 1<<20))
	if ended := kt.Must(s.List(ctx, toolkit.Query{States: []toolkit.State{toolkit.Done}}))(t); len(ended) != 1 || ended[0].ID != "earlier" {
		t.Errorf("the fence is listed, or has taken an earlier call with it: %+v", ended)
	}

	kt.Must(s.publish("call.open.c", []byte(`{"id": "c", "state": "pending"}`)))(t)
	kt.Must(s.publish("call.done.c", []byte(`{"id": "c", "state": "done", "status": "rejected"}`)))(t)
	kt.Check(t, s.Trim(ctx, time.Now().Add(time.Hour), 1<<20))
	if r, err := s.Get(ctx, "c"); !errors.Is(err, toolkit.ErrUnknown) {
		t.Errorf("a rejected call came back as %s", r.State)
	}
}

func TestNothingOutlastsItsCall(t *testing.T) {
	s, large := New(alone(t)), fmt.Sprintf(`{"text":%q}`, strings.Repeat("x", 3<<20))
	k := kt.New(t, toolkit.Options{Store: s}, kt.Tool(toolkit.Spec{Name: "pay", Risk: toolkit.High}, kt.Echo))
	outcome := kt.Must(k.Call(t.Context(), toolkit.Call{Tool: "pay", Arguments: []byte(large), Key: "k"}))(t)
	if outcome = k.Settle(outcome, true); string(kt.Must(s.Get(t.Context(), outcome.ID))(t).Value) != large {
		t.Error("the value has changed")
	}
	kt.Must(k.Call(t.Context(), toolkit.Call{Tool: "absent"}))(t)
	if kt.Check(t, s.Trim(t.Context(), time.Now().Add(48*time.Hour), 1<<30)); kt.Must(s.state())(t).Msgs != 0 {
		t.Errorf("%d messages are left", kt.Must(s.state())(t).Msgs)
	}
}

func events(l *Log) (all []toolkit.Event, _ error) {
	err := l.Read(func(e toolkit.Event) error { all = append(all, e); return nil })
	return all, err
}

func TestTheLog(t *testing.T) {
	l := NewLog(alone(t))
	long := toolkit.Event{Type: toolkit.ToolFinished, ID: "a", Reason: strings.Repeat("é", 2<<20)}
	kt.Check(t, errors.Join(l.Append(t.Context(), long, true), l.Append(t.Context(), long, true)))
	for range 1500 {
		kt.Check(t, l.Append(t.Context(), toolkit.Event{Type: toolkit.ToolStarted}, false))
	}
	if all := kt.Must(events(l))(t); len(all) != 1501 || all[0].Reason != long.Reason {
		t.Errorf("%d events", len(all))
	}
	if l.purge(">", 0) == nil {
		t.Error("the log can be purged")
	}
	l.config.MaxMsgs = 10
	kt.Must(l.js.UpdateStream(t.Context(), l.config))(t)
	if _, err := events(l); !errors.Is(err, ErrGap) {
		t.Errorf("a log without its start: %v", err)
	}
}

func TestFormat1(t *testing.T) {
	o := alone(t)
	s, l := New(o), NewLog(o)
	kt.Must(s.state())(t)
	kt.Must(l.state())(t)
	for line := range strings.Lines(string(kt.Must(os.ReadFile("testdata/format1.txt"))(t))) {
		subject, data, _ := strings.Cut(strings.TrimSpace(line), " ")
		kt.Must(s.js.Publish(t.Context(), subject, []byte(data)))(t)
	}
	if all := kt.Must(events(l))(t); len(all) != 2 || all[1].Status != toolkit.OK {
		t.Errorf("the log has %+v", all)
	}
	if r := kt.Must(s.Get(t.Context(), "pending"))(t); r.State != toolkit.Pending || string(r.Arguments) != `{"n":1234567890123456789}` {
		t.Errorf("got %+v", r)
	}
	if found := kt.Must(s.List(t.Context(), toolkit.Query{Key: "sha256:k"}))(t); len(found) != 1 || string(found[0].Value) != `"stored"` || !kt.Must(s.Grants(t.Context(), "a", "s"))(t)["pay"] {
		t.Errorf("the key gives %+v, or the grant is lost", found)
	}

	kt.Must(s.js.CreateStream(t.Context(), jetstream.StreamConfig{Name: "NEXT_STATE", Metadata: map[string]string{formatKey: "2"}}))(t)
	if _, err := New(Options{Conn: o.Conn, Name: "next"}).Get(t.Context(), "a"); !errors.Is(err, errFormat) {
		t.Errorf("a newer stream: %v", err)
	}
}
