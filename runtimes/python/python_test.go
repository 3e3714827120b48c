package python_test

import (
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/belljar/belljar/engine"
	"github.com/belljar/belljar/internal/treetest"
	"github.com/belljar/belljar/policy"
	"github.com/belljar/belljar/runtimes/python"
	"github.com/belljar/belljar/runtimes/python/image"
)

func TestNothingOfOneCallReachesTheNext(t *testing.T) {
	const look = `
import builtins, json, os, sys, time
print(dir(), len(sys.modules), hasattr(builtins, "left"), json.dumps(1), dict(os.environ), time.tzname, sys.path, os.getcwd())
print(os.listdir("/"), os.listdir("/work"), os.listdir("/tmp"), os.open("/work", os.O_RDONLY), id(object()))`
	const litter = `
import builtins, json, os, sqlite3, sys
left = builtins.left = json.dumps = open("/work/left", "w")
open("/tmp/left", "w").write(open("/m/file").read())
os.chdir("/m")
sys.path.append("/m")
`
	pristine := output(t, nil, look)
	pol := newPolicy(t, policy.Spec{
		Mounts: []policy.Mount{{Host: treetest.Make(t, map[string]string{"file": "x"}), Guest: "/m"}},
		Env:    map[string]string{"TZ": "Asia/Tokyo"}, Limits: policy.Limits{Memory: 64 << 20},
	})
	for _, end := range []string{"", "os._exit(0)", "os.abort()", "big = bytes(range(256)) * 40000", "bytearray(1 << 30)"} {
		run(t, pol, litter+end)
		if got := output(t, nil, look); got != pristine {
			t.Errorf("after %q:\n%s\nbefore:\n%s", end, got, pristine)
		}
	}
}

func TestRandomNumbersAreFresh(t *testing.T) {
	const draw = `
import os, random, secrets, sqlite3, tempfile, uuid
print(random.random(), os.urandom(8).hex(), secrets.token_hex(), uuid.uuid4(), tempfile.mktemp(), random.Random().random())
print(sqlite3.connect("").execute("select random()").fetchone()[0])`
	seen := map[string]bool{}
	for range 3 {
		for value := range strings.FieldsSeq(output(t, nil, draw)) {
			if seen[value] {
				t.Errorf("%s came twice", value)
			}
			seen[value] = true
		}
	}
}

func TestConcurrentCallsDoNotMix(t *testing.T) {
	var group sync.WaitGroup
	for n := range 16 {
		group.Go(func() {
			for range 10 {
				result, err := py.Run(t.Context(), python.Request{Code: fmt.Sprintf("open('n', 'a').write('%d'); open('n').read()", n)})
				if want := fmt.Sprintf("'%d'", n); err != nil || result.Value == nil || *result.Value != want {
					t.Errorf("call %d: %v, %+v", n, err, result)
				}
			}
		})
	}
	group.Wait()
}

func TestWhatTheGuestSaysIsBounded(t *testing.T) {
	pol := newPolicy(t, policy.Spec{Limits: policy.Limits{Output: 2000}})
	if value := *run(t, pol, "'<' + '海' * 10**6 + '>'").Value; len(value) > 2000 || !strings.HasPrefix(value, "'<海") || !strings.HasSuffix(value, "海>'") {
		t.Errorf("a value of %d bytes: %.20s", len(value), value)
	}
	failure := run(t, pol, "raise type('E' * 9999, (Exception,), {})('😀' * 10**6)").Error
	if len(failure.Type) > 200 || len(failure.Message) > 2000 || len(failure.Traceback) > 2000 || !strings.Contains(failure.Message, "dropped") {
		t.Errorf("an error of %d, %d and %d bytes", len(failure.Type), len(failure.Message), len(failure.Traceback))
	}
	for _, forged := range []string{`b'!{"value": "' + b'x' * 10**6 + b'"}'`, `b'!{"value": 5'`, `b''`, `b'!{"error": {"type": "E"}}'`} {
		result := run(t, pol, "import _belljar_native; _ = _belljar_native.ask("+forged+")")
		if result.Status != engine.OK || result.Value != nil || result.Error != nil {
			t.Errorf("%s was believed", forged)
		}
	}
}

func TestAHandlerThatFailsToCloseLosesNoFile(t *testing.T) {
	result := run(t, nil, "import logging\nclass H(logging.Handler):\n def close(self): 1/0\nh = H()\nf = open('out', 'w'); _ = f.write('data')")
	if result.Status != engine.OK || len(result.Files) != 1 || result.Files[0].Size != 4 || !strings.Contains(string(result.Stderr), "ZeroDivisionError") {
		t.Errorf("got %+v", result)
	}
}

func TestNewNeverDownloads(t *testing.T) {
	sandbox, err := engine.New(engine.Options{CacheDir: t.TempDir() + "/cache"})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := python.New(t.Context(), python.Options{Engine: sandbox}); !errors.Is(err, image.ErrNotBuilt) || !strings.Contains(err.Error(), "image.Build") {
		t.Errorf("got %v", err)
	}
	if files := treetest.Read(t, sandbox.CacheDir()); len(files) != 1 {
		t.Errorf("the cache now has %q", files)
	}
}

func TestBadRequests(t *testing.T) {
	overHome := newPolicy(t, policy.Spec{Mounts: []policy.Mount{{Host: t.TempDir(), Guest: "/opt/python/lib"}}})
	for want, request := range map[string]python.Request{
		"longer than":            {Code: strings.Repeat("#", python.MaxCode+1)},
		"plain name":             {Filename: "../up.py"},
		"plain relative path":    {Filename: ".."},
		"belongs to the runtime": {Policy: overHome},
	} {
		if _, err := py.Run(t.Context(), request); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestTheLibraryStaysLight(t *testing.T) {
	deps, err := exec.CommandContext(t.Context(), "go", "list", "-deps", ".").Output()
	if err != nil {
		t.Fatal(err)
	}
	for _, heavy := range []string{"sqlite", "modelcontextprotocol", "nats", "wasmtime", "cobra"} {
		if strings.Contains(string(deps), heavy) {
			t.Errorf("importing the package brings in %s", heavy)
		}
	}
}
