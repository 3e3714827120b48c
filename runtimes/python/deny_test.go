package python_test

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/belljar/belljar/engine"
	"github.com/belljar/belljar/internal/treetest"
	"github.com/belljar/belljar/policy"
	"github.com/belljar/belljar/runtimes/python"
)

func TestDeniedFilesAreOutOfReachAndLookAbsentOrPresentAlike(t *testing.T) {
	for _, access := range []policy.Access{policy.Read, policy.Review, policy.Write} {
		root := treetest.Make(t, map[string]string{
			"spare": "", "private/file": "SECRET", "private/empty/": "", "sub/.env/file": "SECRET", "via": "-> private",
			"csv/hidden.d": "SECRET", "csv/a.csv": "",
		})
		pol := newPolicy(t, policy.Spec{Deny: []string{"/m/private/**", "/m/absent", "**/.env"}, Mounts: []policy.Mount{
			{Host: root, Guest: "/m", Access: access, Links: access == policy.Write}, {Host: root + "/..", Guest: "/above"},
			{Host: root + "/csv", Guest: "/csv", Access: policy.Write, Include: []string{"**/*.csv"}},
		}})
		var cases []refusalCase
		for _, op := range operations {
			paths := []string{"/csv/hidden.d", "/csv/absent.d"}
			for _, folder := range []string{
				"/m/private", "/m/absent", "/m/PRIVATE", "/m/via", "/m/sub/.env", "/m/private/../csv", "/above" + root[strings.LastIndex(root, "/"):] + "/private",
				"/csv/hidden.d", "/csv/absent.d",
			} {
				paths = append(paths, folder+"/"+op.target)
			}
			for _, path := range paths {
				cases = append(cases, refusalCase{fmt.Sprintf("p = %q; %s", path, op.code), "EACCES"})
			}
		}
		refuses(t, root, pol, cases...)
		got := output(t, pol, "import os\nprint([sorted(os.listdir(p)) for p in ('/m', '/m/sub', '/csv')], os.stat('/m/sub').st_nlink)")
		if want := "[['csv', 'spare', 'sub', 'via'], [], ['a.csv']] 1\n"; got != want {
			t.Errorf("%s: listings are %s", access, got)
		}
	}
}

func TestDeniedFilesCannotBeMovedOrReachedByAHardLink(t *testing.T) {
	for _, access := range []policy.Access{policy.Review, policy.Write} {
		root := treetest.Make(t, map[string]string{"conf/key": "SECRET", "empty/": "", "app/deep/.env": "SECRET", "free/token": "", "shared": "public"})
		if err := cmp.Or(os.Link(root+"/conf/key", root+"/alias"), os.Link(root+"/shared", root+"/also")); err != nil {
			t.Fatal(err)
		}
		pol := newPolicy(t, policy.Spec{
			Mounts: []policy.Mount{{Host: root, Guest: "/m", Access: access}}, Deny: []string{"/m/conf/key", "/m/empty/key", "**/.env", "/m/x*/token"},
		})
		refuses(t, root, pol, []refusalCase{
			{"os.rename('/m/conf', '/m/open')", "EACCES"},
			{"os.rename('/m/empty', '/m/open')", "EACCES"},
			{"os.rmdir('/m/empty')", "EACCES"},
			{"os.rename('/m/app', '/m/open')", "EACCES"},
			{"os.rename('/m/free', '/m/xyz')", "EACCES"},
			{"os.rename('/m/shared', '/m/.env')", "EACCES"},
			{"print(open('/m/alias').read())", "EACCES"},
			{"os.stat('/m/alias')", "EACCES"},
		}...)
		got := output(t, pol, "import os, shutil\nshutil.rmtree('/m/app', True)\nprint('alias' in os.listdir('/m'), open('/m/also').read())")
		if got != "False public\n" || treetest.Read(t, root)["app/deep/.env"] != "SECRET" {
			t.Errorf("%s: got %s", access, got)
		}
	}
}

func TestALinkIsNeverLeftLeadingOut(t *testing.T) {
	root := treetest.Make(t, map[string]string{"m/a/b/link": "-> ../../file", "m/a/own/link": "-> file", "m/absolute": "-> /etc", "m/sub/belljar.yaml": "-> real", "m/sub/real": ""})
	pol := mounted(t, root+"/m", policy.Write)
	refuses(t, root, pol, []refusalCase{
		{"os.rename('/m/a/b/link', '/m/link')", "EPERM"},
		{"os.link('/m/a/b/link', '/m/link', follow_symlinks=False)", "EPERM"},
		{"os.rename('/m/a/b', '/m/b')", "EPERM"},
		{"os.rename('/m/absolute', '/m/results')", "EPERM"},
		{"os.symlink('a/..', '/m/link')", "EPERM"},
		{"open('/m/sub/belljar.yaml', 'w')", "EACCES"},
	}...)
	output(t, pol, "import os; os.rename('/m/a/own', '/m/own'); os.rename('/m/a', '/m/c')")
}

func TestOnlyTheScriptsOwnAccessesAreReported(t *testing.T) {
	root := treetest.Make(t, map[string]string{"helper.py": "x = 1", "in.txt": "", "__pycache__/": ""})
	pol := newPolicy(t, policy.Spec{
		Mounts: []policy.Mount{{Host: root, Guest: "/m", Access: policy.Write, Include: []string{"*.py", "*.txt"}}}, Env: map[string]string{"TZ": "Europe/Oslo"},
	})
	result := run(t, pol, `
import getpass, locale, mimetypes, os, pathlib, platform, sqlite3, sys, sysconfig, tempfile, time, uuid, zoneinfo
mimetypes.guess_type("a.b"), platform.platform(), uuid.uuid1(), tempfile.mkdtemp(), pathlib.Path.home(), locale.getlocale()
zoneinfo.available_timezones(), time.localtime(), getpass.getuser(), sysconfig.get_paths(), sqlite3.connect("a").execute("vacuum")
sys.path.append("/m")
import helper
for _ in range(2):
    open("/m/out.txt", "w").write(open("/m/in.txt").read())
import missing`)
	want := []policy.Use{{Op: "list", Path: "/m", Folder: true}, {Op: "read", Path: "/m/helper.py"}, {Op: "write", Path: "/m/out.txt"}, {Op: "read", Path: "/m/in.txt"}}
	if len(result.Denials) > 0 || !slices.Equal(result.Accesses, want) || result.Error.Type != "ModuleNotFoundError" {
		t.Errorf("%+v\n%+v\n%s", result.Denials, result.Accesses, result.Stderr)
	}
}

func TestSwappingFoldersForLinksLetsNothingOut(t *testing.T) {
	const swaps = 100_000
	root := treetest.Make(t, map[string]string{
		"outside/file": "SECRET", "m/private/file": "SECRET", "m/folder/file": "public", "m/out": "-> ../outside", "m/in": "-> private",
	})
	pol := newPolicy(t, policy.Spec{
		Mounts: []policy.Mount{{Host: root + "/m", Guest: "/m", Access: policy.Write}}, Deny: []string{"/m/private"}, Limits: policy.Limits{Timeout: 10 * time.Minute},
	})
	before, swapped := treetest.State(t, root), make(chan error, 1)
	startSwapping := readerFunc(func() {
		go func() {
			var err error
			for n := 0; n < swaps && err == nil; n++ {
				for _, name := range []string{"/m/folder", []string{"/m/out", "/m/in"}[n%2]} {
					err = cmp.Or(err, os.Rename(root+name, root+"/m/swap"), os.Rename(root+"/m/swap", root+name))
				}
			}
			swapped <- cmp.Or(err, os.WriteFile(root+"/m/done", nil, 0o600))
		}()
	})
	result, err := py.Run(t.Context(), python.Request{Policy: pol, Stdin: startSwapping, Code: `
import os
input()
seen = set()
while not os.path.exists("/m/done"):
    for work in (lambda: open("/m/swap/file").read(), lambda: os.utime("/m/swap/file"), lambda: open("/m/swap/new", "w").close()):
        try:
            seen.add(work())
        except OSError as error:
            seen.add(type(error).__name__)
print(*sorted(map(str, seen)))`})
	if err := cmp.Or(err, <-swapped); err != nil {
		t.Fatal(err)
	}
	// It must have met the folder and the links, or the race was never run.
	if got := string(result.Stdout); result.Status != engine.OK || strings.Contains(got, "SECRET") || !strings.Contains(got, "PermissionError") || !strings.Contains(got, "public") {
		t.Errorf("%s: %s%s", result.Status, got, result.Stderr)
	}
	for _, name := range treetest.Changed(before, treetest.State(t, root)) {
		if strings.HasPrefix(name, "outside") || strings.HasPrefix(name, "m/private") {
			t.Errorf("%s was changed", name)
		}
	}
}
