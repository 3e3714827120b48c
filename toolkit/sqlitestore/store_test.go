package sqlitestore_test

import (
	"context"
	"database/sql"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/belljar/belljar/toolkit"
	"github.com/belljar/belljar/toolkit/audit"
	. "github.com/belljar/belljar/toolkit/internal/kittest"
	"github.com/belljar/belljar/toolkit/internal/storetest"
	"github.com/belljar/belljar/toolkit/sqlitestore"
)

func open(t *testing.T, dir string) *sqlitestore.Store {
	s := Must(sqlitestore.Open(dir + "/a ?#%41.db"))(t)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func TestStore(t *testing.T) {
	storetest.Run(t, func(t *testing.T) [2]toolkit.Store {
		dir := t.TempDir()
		return [2]toolkit.Store{open(t, dir), open(t, dir)}
	})
}

func restore(t *testing.T, statements string) string {
	path := t.TempDir() + "/calls.db"
	db := Must(sql.Open("sqlite", path))(t)
	defer db.Close()
	Must(db.Exec(statements))(t)
	return path
}

func TestFormat1(t *testing.T) {
	store := Must(sqlitestore.Open(restore(t, string(Must(os.ReadFile("testdata/format1.sql"))(t)))))(t)
	defer store.Close()
	k := New(t, toolkit.Options{Store: store}, Tool(toolkit.Spec{Name: "pay", Risk: toolkit.High, GrantOnly: true}, Echo))
	Want(t, k.Settle(Must(k.Resume(t.Context(), "pending"))(t), true), toolkit.OK, `{"n":1234567890123456789}`)
	Want(t, Must(k.Wait(t.Context(), "lapsed"))(t), toolkit.UnknownOutcome)
	Want(t, Must(k.Call(t.Context(), toolkit.Call{Agent: "a", Subject: "s", Tool: "pay", Arguments: []byte(`{"n": 1}`), Key: "k"}))(t), toolkit.OK, "stored")

	if _, err := sqlitestore.Open(restore(t, "PRAGMA user_version = 2")); err == nil || !strings.Contains(err.Error(), "newer") {
		t.Errorf("a later format: %v", err)
	}
}

// mortal kills its process at one step of the gate: before or after each write to the store or the log.
type mortal struct {
	toolkit.Store
	log   *audit.Log
	steps int
}

func (m *mortal) step() {
	if m.steps--; m.steps == 0 {
		self, _ := os.FindProcess(os.Getpid())
		_ = self.Kill()
		time.Sleep(time.Hour)
	}
}

func (m *mortal) Create(ctx context.Context, r toolkit.Record) (bool, error) {
	m.step()
	defer m.step()
	return m.Store.Create(ctx, r)
}

func (m *mortal) Swap(ctx context.Context, r toolkit.Record) (bool, error) {
	m.step()
	defer m.step()
	return m.Store.Swap(ctx, r)
}

func (m *mortal) Append(ctx context.Context, e toolkit.Event, durable bool) error {
	m.step()
	defer m.step()
	return m.log.Append(ctx, e, durable)
}

func mortalKit(t *testing.T, dir string, steps int) *toolkit.Kit {
	m := &mortal{open(t, dir), audit.Open(dir, audit.Options{}), steps}
	t.Cleanup(func() { _ = m.log.Close() })
	k := toolkit.New(toolkit.Options{Store: m, Audit: m, Lease: 2 * time.Second})
	Check(t, k.Register(Tool(toolkit.Spec{Name: "pay", Risk: toolkit.High}, func(_ context.Context, in *toolkit.Invocation) (any, error) {
		m.step()
		defer m.step()
		_, err := os.MkdirTemp(dir, "paid")
		return in.ID, err
	})))
	return k
}

var payment = toolkit.Call{Tool: "pay", Key: "once"}

func TestKillAtEachStep(t *testing.T) {
	if steps, _ := strconv.Atoi(os.Getenv("KILL_AT")); steps > 0 {
		k := mortalKit(t, os.Getenv("KILL_IN"), steps)
		id := Must(k.Call(t.Context(), payment))(t).ID
		Check(t, k.Decide(t.Context(), id, toolkit.Decision{Approve: true}))
		fmt.Println("decided")
		Must(k.Wait(t.Context(), id))(t)
		return
	}
	var dirs, said []string
	for finished := false; !finished; {
		dirs = append(dirs, t.TempDir())
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestKillAtEachStep$")
		child.Env = append(os.Environ(), fmt.Sprint("KILL_AT=", len(dirs)), "KILL_IN="+dirs[len(dirs)-1])
		out, err := child.CombinedOutput()
		if said, finished = append(said, string(out)), err == nil; strings.Contains(string(out), "FAIL") {
			t.Fatalf("%s", out)
		}
	}
	seen := map[string]bool{}
	for i, dir := range dirs {
		k := mortalKit(t, dir, -1)
		o := Must(k.Call(t.Context(), payment))(t)
		if o.Status == toolkit.PendingApproval {
			if strings.Contains(said[i], "decided") {
				t.Errorf("step %d lost the decision", i+1)
			}
			Check(t, k.Decide(t.Context(), o.ID, toolkit.Decision{Approve: true}))
			o = Must(k.Wait(t.Context(), o.ID))(t)
		}
		paid := 0
		for _, entry := range Must(os.ReadDir(dir))(t) {
			paid += strings.Count(entry.Name(), "paid")
		}
		seen[fmt.Sprint(o.Status, " ", paid)] = true
		Must(audit.Verify(dir, audit.Anchors{}))(t)
	}
	if len(seen) != 3 || !seen["ok 1"] || !seen["unknown_outcome 0"] || !seen["unknown_outcome 1"] || len(dirs) < 18 {
		t.Errorf("%d steps ended as %v", len(dirs), seen)
	}
}
