package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/belljar/belljar/toolkit"
)

// desk is a copy of the project in testdata/desk. Each of its principals' tokens is its name.
type desk struct {
	testing.TB
	dir string
}

func newDesk(t testing.TB) desk { return desk{t, copyOf(t, "testdata/desk")} }

func (d desk) command(args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(bin, "belljar"), args...)
	cmd.Dir, cmd.Env = d.dir, append(os.Environ(), "ANN_TOKEN=ann", "BOB_TOKEN=bob", "DESK_TOKEN=desk")
	return cmd
}

// run returns standard output, and the exit code.
func (d desk) run(args ...string) (string, int) {
	cmd := d.command(args...)
	out, _ := cmd.Output()
	return string(out), cmd.ProcessState.ExitCode()
}

// output is what a process has written so far.
type output struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

// await returns a pattern's last group, once the output has it.
func (o *output) await(t testing.TB, pattern string) string {
	t.Helper()
	var match []string
	defer func() {
		if match == nil {
			t.Log(o.String())
		}
	}()
	eventually(t, pattern, func() bool { match = regexp.MustCompile(pattern).FindStringSubmatch(o.String()); return match != nil })
	return match[len(match)-1]
}

func (d desk) start(cmd *exec.Cmd) *output {
	out := new(output)
	cmd.Stdout, cmd.Stderr = out, out
	check(d, cmd.Start())
	d.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	return out
}

func (d desk) paid() string {
	text, _ := os.ReadFile(d.dir + "/out/paid")
	return strings.Join(strings.Fields(string(text)), " ")
}

func (d desk) edit(file, old, replacement string) {
	check(d, replaceIn(filepath.Join(d.dir, file), old, replacement))
}

func TestFiftyProcessesRunAnApprovedCallOnce(t *testing.T) {
	d := newDesk(t)
	d.edit("belljar.yaml", "lease: 2s", "lease: 5m") // fifty processes can keep one from its turn for a while
	out, _ := d.run("tools", "call", "pay", `{"order": 1234567890123456789}`)
	id := outcomeOf(t, out).ID
	var approved atomic.Int32
	var group sync.WaitGroup
	for range 50 {
		group.Go(func() {
			if _, code := d.run("approvals", "approve", id); code == 0 {
				approved.Add(1)
			}
			if out, code := d.run("tools", "resume", id); code != 0 || !strings.Contains(out, `{"paid":1234567890123456789}`) {
				t.Errorf("exit code %d: %s", code, out)
			}
		})
	}
	group.Wait()
	if out, _ := d.run("audit", "verify"); d.paid() != "1234567890123456789" || approved.Load() != 1 || !strings.Contains(out, "intact: 4 entries") {
		t.Errorf("%d approvals paid %q; %s", approved.Load(), d.paid(), out)
	}
}

const payingScript = `{"code": "import belljar\nprint('before')\nbelljar.tools.pay(7)"}`

func TestAPausedScriptLivesAndDiesWithItsProcess(t *testing.T) {
	d := newDesk(t)
	call := d.command("tools", "call", "execute_python", payingScript)
	out := d.start(call)
	d.run("approvals", "approve", out.await(t, `approvals approve (\S+)\n`))
	check(t, call.Wait())
	contains(t, out.String(), `"stdout":"before\n"`, `{'paid': 7}`)

	call = d.command("tools", "call", "execute_python", payingScript)
	inner := d.start(call).await(t, `approvals approve (\S+)\n`)
	listed, _ := d.run("approvals", "list", "--json")
	check(t, call.Process.Kill())
	d.run("approvals", "approve", inner)
	if resumed, _ := d.run("tools", "resume", inner); outcomeOf(t, resumed).Status != toolkit.Expired || d.paid() != "7" {
		t.Errorf("%s, and paid %s", resumed, d.paid())
	}
	outer := regexp.MustCompile(`"parent":"(.*?)"`).FindStringSubmatch(listed)[1]
	resumed, _ := d.run("tools", "resume", outer, "--wait", "1m")
	contains(t, resumed, `"status":"unknown_outcome"`)
}
