package python_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"

	"github.com/belljar/belljar/engine/changes"
	"github.com/belljar/belljar/internal/seeded"
	"github.com/belljar/belljar/internal/treetest"
	"github.com/belljar/belljar/policy"
	"github.com/belljar/belljar/runtimes/python"
)

func openChanges(t *testing.T) *changes.Store {
	store, err := changes.Open("")
	if err != nil {
		t.Fatal(err)
	}
	return store
}

const fileWork = `
import errno, os
os.chdir(%q)
held = []
def show():
    for folder, names, files in sorted(os.walk(".")):
        print(folder, sorted(names), [(name, open(f"{folder}/{name}", "rb").read()) for name in sorted(files)])
    print([os.pread(fd, 99, 0) for fd in held])
for step in %s:
    try:
        exec(step)
    except OSError as error:
        print(step, errno.errorcode[error.errno])
    show()
`

var fileSteps = []string{
	"open(P, 'w').write('new')", "open(P, 'a').write('+')", "open(P, 'x').close()", "open(P, 'r+').write('o')", "os.truncate(P, 2)", "os.truncate(P, 9)",
	"os.remove(P)", "os.mkdir(P)", "os.rmdir(P)", "os.rename(P, Q)", "os.rename(P, Q)", "os.rename(Q, P)",
	"held.append(os.open(P, os.O_RDWR))", "[os.pwrite(fd, b'h', 1) for fd in held]",
}

// The host's own file system is the reference for the two that belljar implements.
func TestReviewAndMemoryBehaveAsTheHostDoes(t *testing.T) {
	store := openChanges(t)
	tree := map[string]string{"f": "one", "g": "two", "d/f": "three", "d/e/f": "four", "e/": ""}
	paths := rapid.SampledFrom([]string{"'f'", "'g'", "'n'", "'d'", "'e'", "'d/f'", "'d/e'", "'d/n'", "'d/e/f'", "'e/f'", "'n/f'", "'n/e'"})
	seeded.Check(t, 100, func(r *rapid.T) {
		var steps []string
		for range rapid.IntRange(1, 14).Draw(r, "steps") {
			step := strings.NewReplacer("P", paths.Draw(r, "p"), "Q", paths.Draw(r, "q")).Replace(rapid.SampledFrom(fileSteps).Draw(r, "step"))
			steps = append(steps, fmt.Sprintf("%q", step))
		}
		list := "[" + strings.Join(steps, ", ") + "]"
		direct, reviewed := treetest.Make(t, tree), treetest.Make(t, tree)
		untouched := treetest.State(t, reviewed)
		// Where two faults apply to a rename, systems differ in which they report.
		outcome := func(pol *policy.Policy, code string) (*python.Result, string) {
			result := run(t, pol, code)
			return result, strings.NewReplacer("ENOTEMPTY", "E", "EISDIR", "E", "ENOTDIR", "E", "EINVAL", "E", "ENOENT", "E").Replace(string(result.Stdout) + string(result.Stderr))
		}
		_, inMemory := outcome(mounted(t, direct, policy.Read), "import shutil; shutil.copytree('/m', '/work/m')"+fmt.Sprintf(fileWork, "/work/m", list))
		_, want := outcome(mounted(t, direct, policy.Write), fmt.Sprintf(fileWork, "/m", list))
		result, got := outcome(mounted(t, reviewed, policy.Review), fmt.Sprintf(fileWork, "/m", list))
		if got != want || inMemory != want {
			r.Fatalf("on the host:\n%s\nunder review:\n%s\nin memory:\n%s", want, got, inMemory)
		}
		if !maps.Equal(untouched, treetest.State(t, reviewed)) {
			r.Fatal("the host was touched before review")
		}
		if result.Changes != nil {
			if err := store.Apply(t.Context(), result.Changes.ID); err != nil {
				r.Fatal(err)
			}
		}
		if differ := treetest.Changed(treetest.Read(t, direct), treetest.Read(t, reviewed)); len(differ) > 0 {
			r.Fatalf("after applying, these differ: %q", differ)
		}
	})
}

var (
	project = map[string]string{"edit.sh": "old\n", "drop": "x\n", "move": "moved\n", "dir/file": "f\n", "keep/": "", "link": "-> drop", "kind": "file\n"}
	edited  = map[string]string{"edit.sh": "new\n", "keep/": "", "keep/there": "moved\n", "made/": "", "made/file": "m\n", "kind/": "", "dir": "now a file\n"}
)

const editProject = `
import os, shutil
os.chdir("/m")
open("edit.sh", "w").write("new\n")
os.remove("drop"), os.remove("link"), os.rename("move", "keep/there"), shutil.rmtree("dir"), os.remove("kind"), os.mkdir("kind")
os.mkdir("made"), open("made/file", "w").write("m\n"), open("dir", "w").write("now a file\n")`

func stageEdit(t *testing.T) (root, id string) {
	root = treetest.Make(t, project)
	if err := os.Chmod(root+"/edit.sh", 0o750); err != nil {
		t.Fatal(err)
	}
	result := run(t, mounted(t, root, policy.Review), editProject)
	if result.Changes == nil {
		t.Fatalf("%s", result.Stderr)
	}
	return root, result.Changes.ID
}

func TestASetIsAppliedOnce(t *testing.T) {
	store := openChanges(t)
	root, id := stageEdit(t)
	var before, after strings.Builder
	_ = store.Diff(&before, id)
	var applied atomic.Int32
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			if err := store.Apply(t.Context(), id); err == nil {
				applied.Add(1)
			} else if !errors.Is(err, changes.ErrRefused) {
				t.Error(err)
			}
		})
	}
	group.Wait()
	info, err := os.Stat(root + "/edit.sh")
	if got := treetest.Read(t, root); applied.Load() != 1 || !maps.Equal(got, edited) || err != nil || info.Mode() != 0o750 {
		t.Errorf("applied %d times, leaving %q", applied.Load(), got)
	}
	if err := store.Diff(&after, id); err != nil || after.String() != before.String() || before.Len() == 0 {
		t.Errorf("the diff changed: %v", err)
	}
}

func TestApplyingRefusesIfTheHostChanged(t *testing.T) {
	store := openChanges(t)
	write := func(name string) func(string) error {
		return func(root string) error { return os.WriteFile(root+"/"+name, []byte("mine"), 0o600) }
	}
	for name, change := range map[string]func(root string) error{
		"an edited file": write("edit.sh"), "a deleted file": write("drop"), "a moved file": write("move"),
		"a new name": write("keep/there"), "a deleted folder": write("dir/extra"),
		"a file went":   func(root string) error { return os.Remove(root + "/edit.sh") },
		"a folder went": func(root string) error { return os.Remove(root + "/keep") },
		"a folder became a link": func(root string) error {
			return cmp.Or(os.Rename(root+"/keep", root+"/other"), os.Symlink("other", root+"/keep"))
		},
		"the mount became a link": func(root string) error { return cmp.Or(os.Rename(root, root+"2"), os.Symlink(root+"2", root)) },
	} {
		root, id := stageEdit(t)
		if err := change(root); err != nil {
			t.Fatal(err)
		}
		before := treetest.State(t, root+"/.")
		if err := store.Apply(t.Context(), id); !errors.Is(err, changes.ErrRefused) || !maps.Equal(before, treetest.State(t, root+"/.")) {
			t.Errorf("%s: %v", name, err)
		}
		if err := store.Discard(t.Context(), id); err != nil || !errors.Is(store.Apply(t.Context(), id), changes.ErrUnknown) {
			t.Errorf("%s: discarding: %v", name, err)
		}
	}
}

func TestAwkwardSetsAreShownAndAppliedFaithfully(t *testing.T) {
	store := openChanges(t)
	root := treetest.Make(t, map[string]string{"link": "-> real", "real/": "", "private/key": "k", "new.sh": "new", "run.sh": "old", "a": "old", "b.sh": "echo\n"})
	if err := cmp.Or(os.Chmod(root+"/run.sh", 0o644), os.Chmod(root+"/new.sh", 0o700), os.Link(root+"/a", root+"/b")); err != nil {
		t.Fatal(err)
	}
	result := run(t, mounted(t, root, policy.Review), `
import os, pathlib
os.chdir("/m")
os.remove("link"), os.mkdir("link"), open("link/x", "w").close(), os.rename("private", "moved"), os.replace("new.sh", "run.sh")
pathlib.Path("a").write_text("new"), os.replace("a", "b"), pathlib.Path("long").write_text("\n" * 1_100_000)
open("b.sh", "a").write("unseen\u3164\n#\0")`)
	var diff strings.Builder
	if err := cmp.Or(store.Diff(&diff, result.Changes.ID), store.Apply(t.Context(), result.Changes.ID)); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"\n+unseen\\u3164\n", "\nold mode 100644\nnew mode 100700\n", "\n@@ -0,0 +1,1100000 @@\n+\n+\n"} {
		if !strings.Contains(diff.String(), want) {
			t.Errorf("the diff lacks %q", want)
		}
	}
	state := treetest.State(t, root)
	for name, want := range map[string]string{"link/x": " -rw", "moved/": " drwx------", "run.sh": "new -rwx------", "b": "new"} {
		if !strings.HasPrefix(state[name], want) || state["a"] != "" {
			t.Errorf("%s is %q", name, state[name])
		}
	}
}

func TestAnEditOfAStaleReadIsRefused(t *testing.T) {
	root := treetest.Make(t, map[string]string{"f": "first"})
	result, err := py.Run(t.Context(), python.Request{
		Policy: mounted(t, root, policy.Review), Stdin: readerFunc(func() { _ = os.WriteFile(root+"/f", []byte("the second"), 0o600) }),
		Code: "text = open('/m/f').read(); input(); open('/m/f', 'w').write(text + '!')",
	})
	if err != nil {
		t.Fatal(err)
	}
	if err := openChanges(t).Apply(t.Context(), result.Changes.ID); !errors.Is(err, changes.ErrRefused) {
		t.Errorf("got %v", err)
	}
}

// failsAfter is a context that ends once it has been asked so many times, which is between every two steps.
type failsAfter struct {
	context.Context
	left *atomic.Int32
}

func (c failsAfter) Err() error {
	if c.left.Add(-1) < 0 {
		return context.Canceled
	}
	return nil
}

func TestAnInterruptedApplyCanBeFinished(t *testing.T) {
	store, partial := openChanges(t), 0
	for steps, finished := int32(0), false; !finished; steps++ {
		root, id := stageEdit(t)
		ctx := failsAfter{t.Context(), new(atomic.Int32)}
		ctx.left.Store(steps)
		if finished = store.Apply(ctx, id) == nil; !finished {
			if set, _ := store.Describe(id); set.State == "applying" {
				if partial++; store.Discard(t.Context(), id) == nil {
					t.Fatal("a half-applied set was discarded")
				}
			}
			if err := store.Apply(t.Context(), id); err != nil {
				t.Fatalf("after %d steps: %v", steps, err)
			}
		}
		if got := treetest.Read(t, root); !maps.Equal(got, edited) {
			t.Fatalf("after %d steps: %q", steps, got)
		}
	}
	if partial < 10 {
		t.Errorf("only %d interruptions came part-way", partial)
	}
}

func TestStagedChangesCountAgainstTheLimits(t *testing.T) {
	big := strings.Repeat("x", 5000)
	root := treetest.Make(t, map[string]string{"big": big, "a": "", "b": "", "c": "", "belljar.yaml": ""})
	pol := newPolicy(t, policy.Spec{Mounts: []policy.Mount{{Host: root, Guest: "/m", Access: policy.Review}}, Limits: policy.Limits{Disk: 1000, Files: 3}})
	refuses(t, root, pol, []refusalCase{
		{"open('/m/new', 'wb', 0).write(bytes(1001))", "ENOSPC"},
		{"open('/m/big', 'ab', 0).write(b'+')", "ENOSPC"},
		{"os.rename('/m/big', '/m/moved')", "ENOSPC"},
		{"[os.remove('/m/' + name) for name in ('a', 'b', 'c')]", "ENOSPC"},
		{"open('/m/belljar.yaml', 'w')", "EACCES"},
		{"os.symlink('a', '/m/link')", "EPERM"},
	}...)
	for code, staged := range map[string]bool{
		"open('/m/big', 'w').write('small')":                                                 true,
		"open('/m/a', 'w').close(); open('/m/t', 'w').close(); import os; os.remove('/m/t')": false,
	} {
		if result := run(t, pol, code); result.Status != "ok" || (result.Changes != nil) != staged {
			t.Errorf("%s: %s, %+v", code, result.Status, result.Changes)
		}
	}
}
