package image

import (
	"archive/zip"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/belljar/belljar/internal/atomicfile"
	"github.com/belljar/belljar/internal/sealed"
	"github.com/belljar/belljar/runtimes/python/image/internal/build"
)

// Export writes an image, with its licences, to one file, and returns that file's SHA-256.
func Export(name, path string, options Options) (sum string, err error) {
	image, err := Open(name, options)
	if err != nil {
		return "", err
	}
	defer image.Close()
	hash := sha256.New()
	err = atomicfile.Write(path, 0o666, func(w io.Writer) error {
		return image.archive.write(io.MultiWriter(w, hash), zip.Deflate)
	})
	return fmt.Sprintf("%x", hash.Sum(nil)), err
}

// Import checks an exported image against its manifest, and puts it in the cache. That finds damage
// but not forgery: for that, give as sum what Export returned, or else "".
func Import(path, sum string, options Options) (Info, error) {
	folder, err := options.folder()
	if err != nil {
		return Info{}, err
	}
	f, err := os.Open(path)
	if err != nil {
		return Info{}, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxArchive+1))
	if err != nil {
		return Info{}, err
	}
	if got := fmt.Sprintf("%x", sha256.Sum256(data)); sum != "" && !strings.EqualFold(got, sum) {
		return Info{}, fmt.Errorf("cannot import %s: its SHA-256 is %s, not the one given", path, got)
	}
	a, err := verifyArchive(data)
	if err != nil {
		return Info{}, fmt.Errorf("cannot import %s: %w; export it again with `belljar image export`", path, err)
	}
	recipe := imported
	if a.Recipe != "" && a.Recipe == build.Hash(a.Name) {
		recipe = a.Recipe
	}
	return a.install(pathOf(folder, a.Name, recipe))
}

func (a *archive) install(path string) (Info, error) {
	a.Code = a.codeDigest()
	if err := sealed.Write(path, func(w io.Writer) error { return a.write(w, zip.Store) }); err != nil {
		return Info{}, err
	}
	image, err := openFile(path)
	if err != nil {
		return Info{}, err
	}
	return image.Info, image.Close()
}
