package config

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

const (
	watchTime      = 200 * time.Millisecond
	maxWatchedFile = 20_000
)

// Watch signals each time the configuration's file, lock, policies or tools' code has been saved, until ctx
// ends. It goes by what the file names at the time, even while that has mistakes.
func (c *Config) Watch(ctx context.Context) <-chan struct{} {
	saved := make(chan struct{}, 1)
	reported := c.fingerprint()
	go func() {
		for last, tick := reported, time.Tick(watchTime); ; {
			select {
			case <-tick:
			case <-ctx.Done():
				return
			}
			now := c.fingerprint()
			if now == last && now != reported { // it has settled, as an editor may save in steps
				reported = now
				select {
				case saved <- struct{}{}:
				default:
				}
			}
			last = now
		}
	}()
	return saved
}

func (c *Config) fingerprint() string {
	paths := c.trusted()
	if c.file != "" {
		paths = append(skim(c.file).trusted(), c.file)
	}
	sum, left := sha256.New(), maxWatchedFile
	for _, root := range paths {
		if resolved, err := filepath.EvalSymlinks(root); err == nil {
			root = resolved
		}
		_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if left--; err != nil || left < 0 || path != root && entry.IsDir() && entry.Name()[0] == '.' {
				return fs.SkipDir
			}
			if info, err := os.Stat(path); err == nil && !entry.IsDir() && (path == root || filepath.Ext(path) == ".py") {
				fmt.Fprintln(sum, path, info.Size(), info.ModTime().UnixNano())
			}
			return nil
		})
	}
	return string(sum.Sum(nil))
}
