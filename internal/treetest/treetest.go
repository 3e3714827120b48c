// Package treetest makes and compares trees of files for tests.
package treetest

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Make creates files in a new folder, and returns its real path. A name that ends in a slash is a
// folder. Contents of "-> target" make a symbolic link, in which $ROOT stands for the new folder.
func Make(t testing.TB, files map[string]string) string {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for name, contents := range files {
		path := root + "/" + name
		err := os.MkdirAll(filepath.Dir(path), 0o700)
		if target, isLink := strings.CutPrefix(contents, "-> "); err == nil && isLink {
			err = os.Symlink(strings.ReplaceAll(target, "$ROOT", root), path)
		} else if err == nil && !strings.HasSuffix(name, "/") {
			err = os.WriteFile(path, []byte(contents), 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return root
}

// Read returns a tree as Make takes it, with every folder listed.
func Read(t testing.TB, root string) map[string]string { return read(t, root, false) }

// State is Read with each entry's mode and time of change too, to show that nothing was touched.
func State(t testing.TB, root string) map[string]string { return read(t, root, true) }

func read(t testing.TB, root string, detail bool) map[string]string {
	t.Helper()
	files := map[string]string{}
	if err := filepath.Walk(root, func(path string, info fs.FileInfo, err error) error {
		if err != nil || path == root {
			return err
		}
		name, contents := path[len(root)+1:], ""
		switch {
		case info.IsDir():
			name += "/"
		case info.Mode().IsRegular():
			var data []byte
			data, err = os.ReadFile(path)
			contents = string(data)
		case info.Mode()&fs.ModeSymlink != 0:
			contents, err = os.Readlink(path)
			contents = "-> " + contents
		}
		if detail {
			contents += fmt.Sprint(" ", info.Mode(), " ", info.ModTime().UnixNano())
		}
		files[name] = contents
		return err
	}); err != nil {
		t.Fatal(err)
	}
	return files
}

// Changed lists the names that differ between two trees, in order.
func Changed(before, after map[string]string) []string {
	all := maps.Clone(before)
	maps.Copy(all, after)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(name string) bool {
		was, existed := before[name]
		now, exists := after[name]
		return existed == exists && was == now
	})
}
