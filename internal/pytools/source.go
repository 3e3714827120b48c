package pytools

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const (
	maxSourceFiles = 2000
	maxSourceBytes = 8 << 20
	maxEntries     = 100_000
)

var notInNames = regexp.MustCompile(`[^\pL\pN_]`)

// Read runs none of the code. It follows a link only at path itself: what another led to would not be protected.
func Read(path string) (Package, error) {
	pkg := Package{Name: "tools", Files: map[string][]byte{}}
	root, err := filepath.EvalSymlinks(path)
	if err != nil {
		return pkg, err
	}
	entries, size := 0, int64(0)
	err = filepath.WalkDir(root, func(at string, entry fs.DirEntry, err error) error {
		if entries++; err != nil {
			return err
		}
		name, isSource := entry.Name(), strings.HasSuffix(at, ".py")
		switch hidden := name[0] == '.' || name == "__pycache__" || name == "venv" || name == "node_modules"; {
		case at == root && entry.IsDir():
			pkg.Name = notInNames.ReplaceAllString(name, "_")
			return nil
		case at == root:
			name, isSource = strings.TrimSuffix(filepath.Base(path), ".py")+".py", true
		case hidden && entry.IsDir():
			return fs.SkipDir
		case hidden || entry.IsDir():
			return nil
		default:
			name = filepath.ToSlash(strings.TrimPrefix(at, root+string(filepath.Separator)))
		}
		info, err := entry.Info()
		if err != nil || !isSource && entries <= maxEntries {
			return err
		} else if size += info.Size(); entries > maxEntries || len(pkg.Files) == maxSourceFiles || size > maxSourceBytes {
			return fmt.Errorf("%s is too large for a folder of tools: at most %d files and %d MiB of Python", path, maxSourceFiles, maxSourceBytes>>20)
		} else if !info.Mode().IsRegular() {
			return fmt.Errorf("%s is a link or a special file; put the code itself there", at)
		}
		pkg.Files[name], err = os.ReadFile(at)
		return err
	})
	return pkg, err
}

// Version is the same for a checkout with Windows' line ends, as the code's meaning is.
func Version(pkg Package) string {
	sum := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(pkg.Files)) {
		source := pkg.Files[name]
		if !bytes.Contains(source, []byte{0}) { // not UTF-16
			source = bytes.ReplaceAll(source, []byte("\r\n"), []byte("\n"))
		}
		fmt.Fprintf(sum, "%x  %q\n", sha256.Sum256(source), name)
	}
	return fmt.Sprintf("python sha256:%x", sum.Sum(nil))
}
