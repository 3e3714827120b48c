// Package userdir finds the user's cache and state folders, and keeps them private.
package userdir

import (
	"fmt"
	"os"
	"path/filepath"
)

// Cache returns override as an absolute path, or else $XDG_CACHE_HOME/belljar or ~/.cache/belljar.
func Cache(override string) (string, error) {
	return locate(override, "XDG_CACHE_HOME", ".cache")
}

// State returns override as an absolute path, or else $XDG_STATE_HOME/belljar or ~/.local/state/belljar.
func State(override string) (string, error) {
	return locate(override, "XDG_STATE_HOME", stateInHome)
}

const stateInHome = ".local/state"

// Defaults lists every place where this user's other belljar processes would look, whether or not
// they share this one's environment.
func Defaults() (caches, states []string) {
	if dir, err := Cache(""); err == nil {
		caches = append(caches, dir)
	}
	if dir, err := State(""); err == nil {
		states = append(states, dir)
	}
	if home, err := os.UserHomeDir(); err == nil {
		caches = append(caches, filepath.Join(home, ".cache", "belljar"))
		states = append(states, filepath.Join(home, stateInHome, "belljar"))
	}
	return caches, states
}

func locate(override, variable, inHome string) (string, error) {
	if override != "" {
		return filepath.Abs(override)
	}
	if base := os.Getenv(variable); filepath.IsAbs(base) {
		return filepath.Join(base, "belljar"), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("there is no home folder; set %s to a folder of your own", variable)
	}
	return filepath.Abs(filepath.Join(home, inHome, "belljar"))
}

// Ensure creates dir with mode 0700, and refuses one that another user owns or could write to:
// what is kept there is run as machine code, or believed.
func Ensure(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return fmt.Errorf("%w; set XDG_CACHE_HOME and XDG_STATE_HOME to folders that you can write", err)
	}
	info, err := os.Stat(dir)
	if err != nil {
		return err
	}
	return checkPrivate(dir, info)
}
