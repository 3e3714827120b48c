package userdir

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestLocations(t *testing.T) {
	t.Setenv("HOME", "/home/u")
	t.Setenv("XDG_CACHE_HOME", "/fast")
	t.Setenv("XDG_STATE_HOME", "relative/paths/do/not/count")
	if got, _ := Cache(""); got != "/fast/belljar" {
		t.Errorf("cache = %s", got)
	}
	if got, _ := State(""); got != "/home/u/.local/state/belljar" {
		t.Errorf("state = %s", got)
	}
	t.Setenv("HOME", "")
	if _, err := State(""); err == nil || !strings.Contains(err.Error(), "XDG_STATE_HOME") {
		t.Errorf("without a home: %v", err)
	}
}

func TestEnsureRefusesASharedFolder(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "a", "b")
	if err := Ensure(dir); err != nil {
		t.Fatal(err)
	}
	if info, _ := os.Stat(dir); info.Mode().Perm() != 0o700 {
		t.Errorf("mode = %v", info.Mode())
	}
	if err := os.Chmod(dir, 0o777); err != nil {
		t.Fatal(err)
	}
	if err := Ensure(dir); err == nil || !strings.Contains(err.Error(), "chmod 700") {
		t.Errorf("a folder that anyone can write: %v", err)
	}
}
