package main

import (
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

//go:embed starter/belljar.yaml starter/policy.yaml starter/data starter/tools/*.py
var starter embed.FS

// writeStarter puts a working configuration, policy and tool in a folder, and returns their paths, the
// configuration's first. If any of them exists, it writes nothing.
func writeStarter(dir string) (paths []string, err error) {
	files, _ := fs.Sub(starter, "starter")
	err = fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			paths = append(paths, filepath.Join(dir, name))
		}
		return err
	})
	for _, path := range append(paths, filepath.Join(dir, "belljar.lock")) {
		if _, err := os.Lstat(path); err == nil {
			return nil, fmt.Errorf("%s exists already, so nothing was written; name an empty folder", path)
		}
	}
	if err != nil {
		return nil, err
	}
	return paths, os.CopyFS(dir, files)
}
