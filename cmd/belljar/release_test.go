//go:build release

package main

import (
	"errors"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"testing"
)

func TestReleaseRunsOnABareMachine(t *testing.T) {
	top := must(os.MkdirTemp("", "belljar-release"))(t) // which another user can enter
	defer os.RemoveAll(top)
	check(t, errors.Join(os.Mkdir(top+"/home", 0o700), os.Mkdir(top+"/locked", 0o555), os.Chmod(top, 0o755)))
	platform := runtime.GOOS + "-" + runtime.GOARCH
	unpack := exec.Command("sh", "-ec", `go run ./internal/dist -out "$0" -platforms `+runtime.GOOS+"/"+runtime.GOARCH+` -science=false
cd "$0"; sha256sum -c SHA256SUMS || shasum -c SHA256SUMS; tar -xvzf belljar-`+platform+`.tar.gz 2>&1`, top)
	unpack.Dir, unpack.Stderr = "../..", os.Stderr
	contains(t, string(must(unpack.Output())(t)), "completions/_belljar", "licences/image/cpython/", "licences/github.com/tetratelabs/wazero/LICENSE", "licences/go/LICENSE")

	var user *syscall.Credential
	if os.Getuid() == 0 {
		user = &syscall.Credential{Uid: 65534, Gid: 65534}
		check(t, os.Chown(top+"/home", 65534, 65534))
	}
	for _, c := range []struct {
		home, want string
		code       int
		args       []string
	}{
		{top + "/home", "in this binary", 0, []string{"version"}},
		{top + "/home", "42\n", 0, []string{"run", "-c", "import sqlite3, zoneinfo; print(6*7)"}},
		{top + "/home", "runs", 0, []string{"doctor"}},
		{top + "/locked", "set XDG_CACHE_HOME", ownFailure, []string{"run", "-c", "1"}},
		{top + "/locked", "PROBLEM", 1, []string{"doctor"}},
		{"", "set XDG_CACHE_HOME", ownFailure, []string{"run", "-c", "1"}},
	} {
		cmd := exec.Command(top+"/belljar", c.args...)
		cmd.Dir, cmd.Env, cmd.SysProcAttr = top, []string{"HOME=" + c.home}, &syscall.SysProcAttr{Credential: user}
		out, _ := cmd.CombinedOutput()
		if contains(t, string(out), c.want); cmd.ProcessState.ExitCode() != c.code {
			t.Errorf("%q exited with %d: %s", c.args, cmd.ProcessState.ExitCode(), out)
		}
	}
}
