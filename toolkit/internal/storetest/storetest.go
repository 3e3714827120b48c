// Package storetest checks an implementation of toolkit.Store.
package storetest

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/belljar/belljar/toolkit"
	"github.com/belljar/belljar/toolkit/internal/kittest"
)

// Run runs the suite. Each call of open makes an empty store, and returns ways in to it, as two processes would have.
func Run(t *testing.T, open func(*testing.T) [2]toolkit.Store) {
	for name, test := range map[string]func(*testing.T, [2]toolkit.Store){
		"records": records, "one swap wins": oneSwapWins, "trim": trim, "grants": grants, "one run": oneRun, "one key": oneKey,
	} {
		t.Run(name, func(t *testing.T) { test(t, open(t)) })
	}
}

func ids(t *testing.T, s toolkit.Store, q toolkit.Query) string {
	var found []string
	for _, r := range kittest.Must(s.List(t.Context(), q))(t) {
		found = append(found, r.ID)
	}
	return strings.Join(found, " ")
}

func records(t *testing.T, s [2]toolkit.Store) {
	ctx, at := t.Context(), time.Date(2030, 1, 2, 3, 4, 5, 6, time.UTC)
	whole := toolkit.Record{
		ID: "a", State: toolkit.Pending, Created: at, Expires: at, Durable: true, Key: "k", Subject: "é\x00",
		Arguments: []byte(`{"n":1234567890123456789,"t":"<é>"}`), Value: []byte(`1.50`), Denials: []toolkit.Denial{{Op: "read"}},
	}
	for i, r := range []toolkit.Record{whole, {ID: "b", State: toolkit.Done}, {ID: "c", State: toolkit.Claimed}, {ID: "d", Key: "k"}} {
		if created := kittest.Must(s[0].Create(ctx, r))(t); created != (i < 3) {
			t.Errorf("%s: created is %t", r.ID, created)
		}
	}
	if got := kittest.Must(s[1].Get(ctx, "a"))(t); !reflect.DeepEqual(got, whole) {
		t.Errorf("got %+v", got)
	}
	if _, err := s[1].Get(ctx, "d"); !errors.Is(err, toolkit.ErrUnknown) {
		t.Errorf("an absent record: %v", err)
	}
	for want, q := range map[string]toolkit.Query{
		"c b a": {}, "c b": {Limit: 2}, "a": {Key: "k"}, "": {Key: "x"}, "c a": {States: []toolkit.State{toolkit.Pending, toolkit.Claimed}},
	} {
		if got := ids(t, s[1], q); got != want {
			t.Errorf("%+v gives %q", q, got)
		}
	}
	whole.Revision, whole.Key = 1, ""
	if !kittest.Must(s[0].Swap(ctx, whole))(t) || !kittest.Must(s[1].Create(ctx, toolkit.Record{ID: "d", Key: "k"}))(t) {
		t.Error("a key was not freed")
	}
}

func oneSwapWins(t *testing.T, s [2]toolkit.Store) {
	kittest.Must(s[0].Create(t.Context(), toolkit.Record{ID: "a"}))(t)
	var wins atomic.Int32
	var group sync.WaitGroup
	for i := range 20 {
		group.Go(func() {
			if won, err := s[i%2].Swap(t.Context(), toolkit.Record{ID: "a", Revision: 1}); err != nil {
				t.Error(err)
			} else if won {
				wins.Add(1)
			}
		})
	}
	if group.Wait(); wins.Load() != 1 || kittest.Must(s[0].Swap(t.Context(), toolkit.Record{ID: "absent", Revision: 1}))(t) {
		t.Errorf("%d swaps won", wins.Load())
	}
}

func trim(t *testing.T, s [2]toolkit.Store) {
	now, big := time.Now(), []byte(fmt.Sprintf("%q", strings.Repeat("x", 100_000)))
	past, future := now.Add(-time.Hour), now.Add(time.Hour)
	for _, r := range []toolkit.Record{
		{ID: "waiting", State: toolkit.Pending, Expires: past}, {ID: "expired", State: toolkit.Done, Expires: past, Key: "e"},
		{ID: "keyed", State: toolkit.Done, Expires: future, Key: "k", Value: big}, {ID: "old", State: toolkit.Done, Expires: future, Value: big},
		{ID: "new", State: toolkit.Done, Expires: future, Value: big},
	} {
		kittest.Must(s[0].Create(t.Context(), r))(t)
	}
	for _, c := range []struct {
		room int64
		want string
	}{{1 << 20, "new old keyed waiting"}, {150_000, "new keyed waiting"}} {
		if kittest.Check(t, s[0].Trim(t.Context(), now, c.room)); ids(t, s[1], toolkit.Query{}) != c.want {
			t.Errorf("with room for %d: %s", c.room, ids(t, s[1], toolkit.Query{}))
		}
	}
	if kittest.Must(s[1].Get(t.Context(), "keyed"))(t).Value != nil || kittest.Must(s[1].Get(t.Context(), "new"))(t).Value == nil {
		t.Error("the wrong value was dropped")
	}
}

func grants(t *testing.T, s [2]toolkit.Store) {
	ctx := t.Context()
	kittest.Check(t, errors.Join(s[0].SetGrant(ctx, "a", "b c", "x", true), s[0].SetGrant(ctx, "a", "b c", "y", true), s[0].SetGrant(ctx, "a", "b c", "y", false)))
	if got := kittest.Must(s[1].Grants(ctx, "a", "b c"))(t); !maps.Equal(got, map[string]bool{"x": true, "y": false}) || len(kittest.Must(s[1].Grants(ctx, "a b", "c"))(t)) > 0 {
		t.Errorf("got %v", got)
	}
}

func oneKey(t *testing.T, s [2]toolkit.Store) {
	tool := kittest.Tool(toolkit.Spec{Name: "pay", Risk: toolkit.High}, kittest.Echo)
	kits := [2]*kittest.Kit{kittest.New(t, toolkit.Options{Store: s[0]}, tool), kittest.New(t, toolkit.Options{Store: s[1]}, tool)}
	for key := range 60 {
		var got [2]toolkit.Outcome
		var group sync.WaitGroup
		for i, kit := range kits {
			group.Go(func() { got[i], _ = kit.Call(t.Context(), toolkit.Call{Tool: "pay", Key: fmt.Sprint(key)}) })
		}
		if group.Wait(); got[0].ID != got[1].ID || got[0].Status != toolkit.PendingApproval {
			t.Fatalf("one key gave %+v", got)
		}
	}
}

func oneRun(t *testing.T, s [2]toolkit.Store) {
	var runs, decisions atomic.Int32
	tool := kittest.Tool(toolkit.Spec{Name: "pay", Risk: toolkit.High}, func(context.Context, *toolkit.Invocation) (any, error) { return runs.Add(1), nil })
	kits := [2]*kittest.Kit{kittest.New(t, toolkit.Options{Store: s[0]}, tool), kittest.New(t, toolkit.Options{Store: s[1]}, tool)}
	id := kits[0].Do("pay", "{}").ID
	var group sync.WaitGroup
	for i := range 50 {
		group.Go(func() {
			if err := kits[i%2].Decide(t.Context(), id, toolkit.Decision{Approve: true}); err == nil {
				decisions.Add(1)
			} else if !errors.Is(err, toolkit.ErrDecided) {
				t.Error(err)
			}
			if outcome, err := kits[i/2%2].Wait(t.Context(), id); err != nil || string(outcome.Value) != "1" {
				t.Errorf("got %+v, %v", outcome, err)
			}
		})
	}
	if group.Wait(); runs.Load() != 1 || decisions.Load() != 1 {
		t.Errorf("%d runs, %d decisions", runs.Load(), decisions.Load())
	}
}
