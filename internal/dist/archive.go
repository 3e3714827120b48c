package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"time"

	"github.com/bmatcuk/doublestar/v4"
)

const program = "belljar"

// collect adds the files that match a pattern, of which there must be one.
func collect(to map[string][]byte, prefix string, from fs.FS, pattern string) error {
	names, err := doublestar.Glob(from, pattern, doublestar.WithFilesOnly())
	if len(names) == 0 {
		return fmt.Errorf("%s has no %s", prefix, pattern)
	}
	for _, name := range names {
		if err == nil {
			to[prefix+name], err = fs.ReadFile(from, name)
		}
	}
	return err
}

// pack gives the same bytes for the same files.
func pack(sets ...map[string][]byte) []byte {
	var packed bytes.Buffer
	compressed := gzip.NewWriter(&packed)
	w := tar.NewWriter(compressed)
	for _, files := range sets {
		for _, name := range slices.Sorted(maps.Keys(files)) {
			header := &tar.Header{Name: name, Size: int64(len(files[name])), Mode: 0o644, ModTime: time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)}
			if name == program {
				header.Mode = 0o755
			}
			_ = w.WriteHeader(header) // to memory
			_, _ = w.Write(files[name])
		}
	}
	_, _ = w.Close(), compressed.Close()
	return packed.Bytes()
}
