//go:build !unix

package build

import "os/exec"

func killWithChildren(*exec.Cmd) {}
