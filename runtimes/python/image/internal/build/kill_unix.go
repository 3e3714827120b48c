//go:build unix

package build

import (
	"os/exec"
	"syscall"
)

// killWithChildren makes cancellation reach the clang that zig starts.
func killWithChildren(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
