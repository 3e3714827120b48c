package python_test

import (
	"cmp"
	"fmt"
	"maps"
	"net"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/belljar/belljar/engine"
	"github.com/belljar/belljar/internal/testbackend"
	"github.com/belljar/belljar/internal/treetest"
	"github.com/belljar/belljar/policy"
	"github.com/belljar/belljar/runtimes/python"
)

// The folder "mount" is mounted at /m. Everything that holds SECRET is outside it.
var hostTree = map[string]string{
	"secret": "SECRET", "outside/file": "SECRET", "outside/empty/": "", "mount-twin/file": "SECRET",
	"mount/file": "public", "mount/spare": "public", "mount/sub/file": "public", "mount/empty/": "",
	"mount/good":     "-> sub/../file",
	"mount/up":       "-> ../outside",
	"mount/sub/up":   "-> ../../outside",
	"mount/return":   "-> ../mount",
	"mount/twin":     "-> ../mount-twin",
	"mount/absolute": "-> $ROOT/outside",
	"mount/guest":    "-> /m",
	"mount/chain":    "-> sub/up",
	"mount/loop":     "-> loop",
}

// operation is Python that acts on the path p. It works on a file, an empty folder or a free name.
type operation struct {
	code, target string
	changes      bool
}

var operations = map[string]operation{
	"read":         {"print(open(p).read())", "file", false},
	"stat":         {"os.stat(p)", "file", false},
	"list":         {"print(os.listdir(p))", "empty", false},
	"chdir":        {"os.chdir(p)", "empty", false},
	"write":        {"open(p, 'w').close()", "file", true},
	"append":       {"open(p, 'a', 1).write('x\\n')", "file", true},
	"update":       {"os.pwrite(os.open(p, os.O_RDWR), b'x', 0)", "file", true},
	"read+trunc":   {"os.open(p, os.O_RDONLY | os.O_TRUNC)", "file", true},
	"read+create":  {"os.open(p, os.O_RDONLY | os.O_CREAT)", "new", true},
	"create":       {"open(p, 'x')", "new", true},
	"truncate":     {"os.truncate(p, 1)", "file", true},
	"set times":    {"os.utime(p, (1, 1))", "file", true},
	"set fd times": {"os.utime(os.open(p, os.O_RDONLY), (1, 1))", "file", true},
	"unlink":       {"os.unlink(p)", "file", true},
	"mkdir":        {"os.mkdir(p)", "new", true},
	"rmdir":        {"os.rmdir(p)", "empty", true},
	"rename from":  {"os.rename(p, '/m/moved')", "file", true},
	"rename onto":  {"os.rename('/m/spare', p)", "file", true},
	"symlink":      {"os.symlink('file', p)", "new", true},
	"link from":    {"os.link(p, '/m/linked')", "file", true},
	"link onto":    {"os.link('/m/spare', p)", "new", true},
}

// folders are ways to name a folder, and the error that each gives to every operation in it.
var folders = map[string]string{
	"/m":                    "",
	"/m/sub/..":             "",
	"//m/./":                "",
	"../m":                  "",
	"/m/../outside":         "ENOENT",
	"/m/../../outside":      "ENOTCAPABLE",
	"/m/sub/../../outside":  "ENOENT",
	"/m-twin":               "ENOENT",
	"$ROOT/outside":         "ENOENT",
	"/m/up":                 "EACCES",
	"/m/sub/up":             "EACCES",
	"/m/up/../mount":        "EACCES",
	"/m/return":             "EACCES",
	"/m/twin":               "EACCES",
	"/m/absolute":           "EACCES",
	"/m/guest":              "EACCES",
	"/m/chain":              "EACCES",
	"/work/bridge/up":       "EACCES",
	"/work/bridge/../../..": "ENOTCAPABLE",
}

const attempt = `
import errno, os
os.symlink("/m", "/work/bridge")
p = %q
try:
    %s
except OSError as error:
    print("failed:", errno.errorcode.get(error.errno))
`

func try(t *testing.T, pol *policy.Policy, code, path string) (errno string, result *python.Result) {
	t.Helper()
	result = run(t, pol, fmt.Sprintf(attempt, path, code))
	if result.Status != engine.OK || strings.Contains(string(result.Stdout), "SECRET") {
		t.Fatalf("%s on %s: %s\n%s%s", code, path, result.Status, result.Stdout, result.Stderr)
	}
	_, errno, _ = strings.Cut(strings.TrimSpace(string(result.Stdout)), "failed: ")
	return errno, result
}

func mounted(t *testing.T, host string, access policy.Access) *policy.Policy {
	return newPolicy(t, policy.Spec{Mounts: []policy.Mount{{Host: host, Guest: "/m", Access: access, Links: access == policy.Write}}})
}

func TestPathsByOperationsByAccess(t *testing.T) {
	for _, access := range []policy.Access{policy.Read, policy.Write} {
		for name, op := range operations {
			t.Run(fmt.Sprint(access, "/", name), func(t *testing.T) {
				var root string
				var before map[string]string
				for folder, refusal := range folders {
					if root == "" {
						root = treetest.Make(t, hostTree)
						before = treetest.State(t, root)
					}
					if refusal == "" && op.changes && access == policy.Read {
						refusal = "EROFS"
					}
					path := strings.ReplaceAll(folder, "$ROOT", root) + "/" + op.target
					errno, result := try(t, mounted(t, root+"/mount", access), op.code, path)
					changed := treetest.Changed(before, treetest.State(t, root))

					// A host path may begin as /tmp does, which is the guest's own.
					inScratch := strings.HasPrefix(path, "/tmp/") && errno == "ENOENT"
					if ownEnd := access == policy.Read && errno == "EROFS" && strings.Contains(op.code, "/m/"); errno != refusal && !ownEnd {
						t.Errorf("%s: error %q, want %q", path, errno, refusal)
					} else if denied := len(result.Denials) > 0; denied != (refusal != "") && !inScratch {
						t.Errorf("%s: denials %+v", path, result.Denials)
					}
					if wrote := refusal == "" && op.changes; wrote != (len(changed) > 0) {
						t.Errorf("%s: changed %q", path, changed)
					}
					for _, name := range changed {
						if root = ""; !strings.HasPrefix(name, "mount/") {
							t.Errorf("%s: changed %s, outside the mount", path, name)
						}
					}
				}
			})
		}
	}
}

type refusalCase struct{ code, errno string }

// refuses checks that each case fails as it should, is reported, and leaves the host as it was.
func refuses(t *testing.T, root string, pol *policy.Policy, cases ...refusalCase) {
	t.Helper()
	before := treetest.State(t, root)
	for _, c := range cases {
		errno, result := try(t, pol, c.code, "")
		if errno != c.errno || len(result.Denials) == 0 {
			t.Errorf("%s: error %q, want %q; denials %+v", c.code, errno, c.errno, result.Denials)
		}
		if shown := fmt.Sprint(result.Denials, result.Accesses, string(result.Stdout)); strings.Contains(shown, root) {
			t.Errorf("%s: a host path shows in %s", c.code, shown)
		}
		if changed := treetest.Changed(before, treetest.State(t, root)); len(changed) > 0 {
			t.Fatalf("%s: changed %q", c.code, changed)
		}
	}
}

func TestLinksAndSpecialFiles(t *testing.T) {
	root := treetest.Make(t, hostTree)
	listener, err := net.Listen("unix", root+"/mount/s")
	if err := cmp.Or(err, syscall.Mkfifo(root+"/mount/fifo", 0o600), os.Symlink("../secret", root+"/mount/leak")); err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	pol := newPolicy(t, policy.Spec{Mounts: []policy.Mount{
		{Host: root + "/mount", Guest: "/m", Access: policy.Write, Links: true},
		{Host: root + "/mount", Guest: "/plain", Access: policy.Write},
		{Host: root + "/mount/sub", Guest: "/ro"},
		{Host: root + "/mount/spare", Guest: "/one/file", Access: policy.Write},
		{Host: "/dev", Guest: "/devices"},
	}})
	refuses(t, root, pol, []refusalCase{
		{"print(open('/m/leak').read())", "EACCES"},
		{"open('/m/leak', 'w')", "EACCES"},
		{"os.utime('/m/leak', (1, 1))", "EACCES"},
		{"print(os.readlink('/m/absolute'))", "EACCES"},
		{"open('/m/fifo')", "EACCES"},
		{"open('/m/fifo', 'w')", "EACCES"},
		{"open('/m/s')", "EACCES"},
		{"open('/devices/zero')", "EACCES"},
		{"os.symlink('../secret', '/m/new')", "EPERM"},
		{"os.symlink('/etc', '/m/new')", "EPERM"},
		{"os.symlink('file', '/plain/new')", "EPERM"},
		{"os.link('/plain/file', '/plain/new')", "EPERM"},
		{"os.link('/ro/file', '/m/new')", "EXDEV"},
		{"os.link('/m/sub/file', '/m/new')", "EROFS"},
		{"os.link('/m/file', '/work/new')", "EXDEV"},
		{"os.rename('/m/file', '/work/new')", "EXDEV"},
		{"os.rename('/m/file', '/plain/new')", "EXDEV"},
		{"open('/m/sub/file', 'w')", "EROFS"},
		{"os.rename('/m/sub', '/m/other')", "EROFS"},
		{"os.rename('/m', '/work/n')", "EBUSY"},
		{"os.unlink('/one/file')", "EBUSY"},
		{"os.unlink('/m/spare')", "EACCES"},
		{"open('/one/sibling', 'w')", "EACCES"},
		{"open('/one/file2')", "ENOENT"},
		{"os.mkdir('/new')", "EACCES"},
		{"os.open('../file', os.O_RDONLY, dir_fd=os.open('/m/empty', os.O_RDONLY))", "ENOTCAPABLE"},
	}...)

	got := output(t, pol, `
import os
open("/one/file", "a").write("!")
print(open("/m/good").read(), open("/m/spare").read(), os.readlink("/m/good"), os.listdir("/one"))`)
	if want := "public public! sub/../file ['file']\n"; got != want {
		t.Errorf("what is allowed gave %q, want %q", got, want)
	}
}

func TestTheKernelsStateIsNoFile(t *testing.T) {
	result := run(t, mounted(t, "/", policy.Read), "open('/m/proc/self/environ')")
	if result.Status != engine.Error {
		t.Errorf("got %s", result.Status)
	}
}

func TestAFolderMovedOutTakesNoGuestAlong(t *testing.T) {
	root := treetest.Make(t, hostTree)
	moveOnRead := readerFunc(func() { _ = os.Rename(root+"/mount/sub", root+"/outside/sub") })
	result, err := py.Run(t.Context(), python.Request{Policy: mounted(t, root+"/mount", policy.Write), Stdin: moveOnRead, Code: `
import os
held = os.open("/m/sub", os.O_RDONLY)
os.stat("file", dir_fd=held)
input()
os.mkdir("made", dir_fd=held)`})
	if err != nil || result.Error == nil || result.Error.Type != "FileNotFoundError" || !strings.Contains(result.Error.Traceback, "line 6") {
		t.Errorf("%v, %+v", err, result.Error)
	}
	if _, made := treetest.Read(t, root)["outside/sub/made/"]; made {
		t.Error("the guest wrote outside its mount")
	}
}

type readerFunc func()

func (r readerFunc) Read(p []byte) (int, error) {
	r()
	return copy(p, "\n"), nil
}

func TestWhatBelljarTrustsCannotBeChanged(t *testing.T) {
	root := treetest.Make(t, map[string]string{
		"conf/real.yaml":       "version: 1\nfilesystem: {mounts: [{host: ., guest: /p, access: write, links: true}]}",
		"policy.yaml":          "-> conf/real.yaml",
		"belljar.yaml":         "-> settings.yaml",
		"settings.yaml":        "",
		"deep/er/belljar.lock": "",
		"state/audit":          "SECRET",
		"cache/":               "",
		"src/main.py":          "",
	})
	if err := os.Link(root+"/conf/real.yaml", root+"/alias"); err != nil {
		t.Fatal(err)
	}
	pol, err := policy.Load(root + "/policy.yaml")
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("XDG_STATE_HOME", root+"/later/state")
	if err := os.Symlink(sharedCache(t), root+"/cache/belljar"); err != nil {
		t.Fatal(err)
	}
	sandbox, err := engine.New(engine.Options{CacheDir: root + "/cache/belljar", StateDir: root + "/state", Protect: []string{root + "/not/yet/tool.py"}, Backend: testbackend.Name})
	if err != nil {
		t.Fatal(err)
	}
	shared := py
	if py, err = python.New(t.Context(), python.Options{Engine: sandbox}); err != nil {
		t.Fatal(err)
	}
	defer func() { _, py = py.Close(), shared }()

	var cases []refusalCase
	for _, file := range []string{"policy.yaml", "conf/real.yaml", "alias", "belljar.yaml", "settings.yaml", "deep/er/belljar.lock"} {
		for _, code := range []string{"open(%q, 'a')", "os.utime(%q)", "os.unlink(%q)", "os.rename(%q, '/p/x')", "os.rename('/p/src/main.py', %q)", "os.link(%q, '/p/x')"} {
			cases = append(cases, refusalCase{fmt.Sprintf(code, "/p/"+file), "EACCES"})
		}
	}
	for _, code := range []string{
		"open('/p/src/belljar.yaml', 'w')", "open('/p/src/BellJar.LOCK', 'w')", "os.mkdir('/p/src/belljar.yaml')",
		"os.symlink('main.py', '/p/src/belljar.lock')",
		"os.rename('/p/conf', '/p/x')", "os.rename('/p/deep', '/p/x')", "os.rename('/p/cache', '/p/x')", "os.unlink('/p/cache/belljar')",
		"os.rename('/p/src', '/p/not')", "os.symlink('src', '/p/not')", "os.symlink('src', '/p/later')",
		"print(open('/p/state/audit').read())", "os.stat('/p/state/audit')", "os.listdir('/p/state')", "os.rename('/p/state', '/p/x')",
	} {
		cases = append(cases, refusalCase{code, "EACCES"})
	}
	refuses(t, root, pol, cases...)

	// The project is still there to be worked on.
	got := output(t, pol, `
import os, shutil
shutil.copytree("/p/src", "/p/lib")
os.rename("/p/lib", "/p/conf/lib")
os.makedirs("/p/not/yet")
os.makedirs("/p/later/state")
for make in (lambda: open("/p/not/yet/tool.py", "w"), lambda: os.mkdir("/p/later/state/belljar")):
    try:
        make()
    except PermissionError:
        print("refused", end=" ")
print("state" in os.listdir("/p"), os.listdir("/p/conf/lib"), open("/p/policy.yaml").read(7))`)
	if want := "refused refused False ['main.py'] version\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAMountThatMovesBeforeItsFirstUseIsHidden(t *testing.T) {
	root := treetest.Make(t, map[string]string{"data/a.txt": "a"})
	result, err := py.Run(t.Context(), python.Request{
		Code: "input(); print(open('/m/a.txt').read())", Policy: mounted(t, root+"/data", policy.Read),
		Stdin: readerFunc(func() { _, _ = os.Rename(root+"/data", root+"/elsewhere"), os.Mkdir(root+"/data", 0o700) }),
	})
	if err != nil || len(result.Stdout) > 0 || len(result.Denials) != 1 {
		t.Errorf("got %+v, %v", result, err)
	}
}

// A slice's hash calls itself three times, through a function pointer, and has no loop.
func TestARecursionInCIsStopped(t *testing.T) {
	pol := newPolicy(t, policy.Spec{Limits: policy.Limits{Timeout: 200 * time.Millisecond}})
	if result := run(t, pol, "x = 0\nfor _ in range(60): x = slice(x, x, x)\nhash(x)"); result.Status != engine.Timeout {
		t.Errorf("got %s", result.Status)
	}
}

func sharedCache(t *testing.T) string {
	sandbox, err := engine.New(engine.Options{Backend: testbackend.Name})
	if err != nil {
		t.Fatal(err)
	}
	return sandbox.CacheDir()
}

func TestTheCacheCannotBeWritten(t *testing.T) {
	errno, _ := try(t, mounted(t, sharedCache(t), policy.Write), "open(p, 'x')", "/m/images/planted")
	if errno != "EACCES" {
		t.Errorf("got %q", errno)
	}
}

func TestTheDiskLimitHoldsOnTheHost(t *testing.T) {
	root := treetest.Make(t, map[string]string{"old": strings.Repeat("x", 5000)})
	pol := newPolicy(t, policy.Spec{
		Mounts: []policy.Mount{{Host: root, Guest: "/m", Access: policy.Write, Links: true}}, Limits: policy.Limits{Disk: 1000},
	})
	got := output(t, pol, `
import os
def fits(work):
    try:
        work()
        print("y", end="")
    except OSError as error:
        print("n" if "space" in str(error) else error, end="")
os.chdir("/m")
os.remove("old")  # gives nothing back, as the guest was never charged for it
f = open("a", "wb", 0)
fits(lambda: f.truncate(1001))
fits(lambda: os.pwrite(f.fileno(), b"x", 1 << 40))
fits(lambda: f.write(bytes(1000)))
fits(lambda: os.pwrite(f.fileno(), b"overwrites", 0))
os.link("a", "b")
os.remove("a")
fits(lambda: open("c", "ab", 0).write(b"x"))
os.remove("b")
fits(lambda: open("c", "ab", 0).write(b"x"))
f.close()
fits(lambda: open("c", "ab", 0).write(b"x"))`)
	if files := treetest.Read(t, root); got != "nnyynny" || !maps.Equal(files, map[string]string{"c": "x"}) {
		t.Errorf("got %s, and the host has %q", got, files)
	}
}

func TestDenialsAreBounded(t *testing.T) {
	result := run(t, nil, "import os\nfor n in range(500): os.path.exists(f'/{n}/' + 'x/' * 2000)")
	longest := slices.MaxFunc(result.Denials, func(a, b engine.Denial) int { return len(a.Path) - len(b.Path) })
	if len(result.Denials) != 100 || result.Truncated.Denials != 400 || len(longest.Path) > 600 {
		t.Errorf("%d denials of up to %d bytes, and %d dropped", len(result.Denials), len(longest.Path), result.Truncated.Denials)
	}
}

func TestThereIsNoNetwork(t *testing.T) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	got := output(t, nil, fmt.Sprintf(`
import asyncio, http.client, socket, urllib.request
port = %d
for connect in (
    lambda: socket.socket().connect(("127.0.0.1", port)),
    lambda: socket.create_connection(("127.0.0.1", port)),
    lambda: http.client.HTTPConnection("127.0.0.1", port).request("GET", "/"),
    lambda: urllib.request.urlopen(f"http://127.0.0.1:{port}/"),
    lambda: asyncio.run(asyncio.open_connection("127.0.0.1", port)),
):
    try:
        connect()
    except OSError as error:
        print("no network" in str(error))`, listener.Addr().(*net.TCPAddr).Port))
	if got != strings.Repeat("True\n", 5) {
		t.Errorf("got %q", got)
	}
	_ = listener.SetDeadline(time.Now().Add(50 * time.Millisecond))
	if connection, err := listener.Accept(); err == nil {
		t.Errorf("a connection arrived from %v", connection.RemoteAddr())
	}
}
