package build

import (
	"bytes"
	"cmp"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/belljar/belljar/internal/atomicfile"
)

// steps keeps each step's output in a folder, and a checksum of that beside it once it is complete.
// A folder without a matching checksum is half-made or damaged, and is made again.
type steps struct {
	root string
	mu   sync.Mutex
	runs map[string]func() error
}

const sumSuffix = ".sum"

// do returns the folder of a step, after filling it unless that has been done, now or earlier.
func (s *steps) do(name, key string, fill func(dir string) error) (string, error) {
	dir := filepath.Join(s.root, name+"-"+key)
	s.mu.Lock()
	if s.runs[dir] == nil {
		s.runs[dir] = sync.OnceValue(func() error {
			if intact(dir) {
				return nil
			}
			err := cmp.Or(os.RemoveAll(dir), os.MkdirAll(dir, 0o700))
			if err == nil {
				err = fill(dir)
			}
			if err != nil {
				_ = os.RemoveAll(dir)
				return err
			}
			return seal(dir)
		})
	}
	run := s.runs[dir]
	s.mu.Unlock()
	return dir, run()
}

func intact(dir string) bool {
	want, err := os.ReadFile(dir + sumSuffix)
	if err != nil {
		return false
	}
	now := time.Now()
	_ = os.Chtimes(dir+sumSuffix, now, now)
	have, err := checksum(dir)
	return err == nil && bytes.Equal(have, want)
}

func seal(dir string) error {
	sum, err := checksum(dir)
	if err != nil {
		return err
	}
	return atomicfile.WriteBytes(dir+sumSuffix, 0o600, sum)
}

func checksum(dir string) ([]byte, error) {
	sum, buffer := crc32.New(crc32.MakeTable(crc32.Castagnoli)), make([]byte, 256<<10)
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if fmt.Fprintln(sum, path[len(dir):]); err != nil || !entry.Type().IsRegular() {
			return err
		}
		f, err := os.Open(path)
		if err != nil {
			return err
		}
		defer f.Close()
		_, err = io.CopyBuffer(sum, struct{ io.Reader }{f}, buffer)
		return err
	})
	return fmt.Appendf(nil, "%x\n", sum.Sum(nil)), err
}

// sweep removes what a killed build left, and steps that no build has used for a month.
func (s *steps) sweep() {
	entries, _ := os.ReadDir(s.root)
	for _, entry := range entries {
		path := filepath.Join(s.root, entry.Name())
		if info, err := os.Stat(strings.TrimSuffix(path, sumSuffix) + sumSuffix); err != nil || time.Since(info.ModTime()) > 30*24*time.Hour {
			_ = os.RemoveAll(path)
		}
	}
}
