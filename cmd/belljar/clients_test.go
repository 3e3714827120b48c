//go:build interop

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// TestTheOfficialClients needs BELLJAR_CLIENTS, a folder that `make interop` installs them in.
func TestTheOfficialClients(t *testing.T) {
	installed := os.Getenv("BELLJAR_CLIENTS")
	if installed == "" {
		t.Fatal("run `make interop`")
	}
	scripts := copyOf(t, "testdata/clients")
	check(t, os.Symlink(installed+"/node_modules", scripts+"/node_modules"))
	for name, program := range map[string][]string{"Python": {installed + "/python/bin/python", scripts + "/client.py"}, "TypeScript": {"node", scripts + "/client.mjs"}} {
		for mode, revision := range map[string]string{"auto": latest, "legacy": "2025-11-25"} {
			for _, transport := range []string{"stdio", "http"} {
				t.Run(name+" "+mode+" "+transport, func(t *testing.T) {
					d := newDesk(t)
					target := []string{filepath.Join(bin, "belljar"), "mcp", "--config", d.dir + "/belljar.yaml"}
					if transport == "http" {
						target = []string{d.serve("--elicit").url + "/mcp"}
					}
					out, err := exec.CommandContext(t.Context(), program[0], append([]string{program[1], mode}, target...)...).CombinedOutput()
					if contains(t, string(out), revision+" add execute_python pay resume_call\n", `image 42 {"paid":7}`); err != nil || d.paid() != "7" {
						t.Errorf("paid %q; %v", d.paid(), err)
					}
				})
			}
		}
	}
}
