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
	image, err := open(name, options)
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
	return a.install(a.importedPath(folder))
}

func (m manifest) importedPath(folder string) string {
	if m.Recipe != "" && m.Recipe == build.Hash(m.Name) {
		return pathOf(folder, m.Name, m.Recipe)
	}
	return pathOf(folder, m.Name, imported)
}

// unpackEmbedded returns no Info if data is empty, or is another image.
func unpackEmbedded(name string, data []byte, folder string) (Info, error) {
	if len(data) == 0 {
		return Info{}, nil
	}
	a, err := readArchive(data, func(f *zip.File) ([]byte, error) {
		if f.Name == manifestEntry {
			return inflate(f)
		}
		return []byte{}, nil
	})
	if err == nil && a.Name != name {
		return Info{}, nil
	} else if err == nil {
		if cached, err := openFile(a.importedPath(folder)); err == nil {
			if err := cached.Close(); cached.ID == a.SHA256 {
				return cached.Info, err
			}
		}
		a, err = verifyArchive(data)
	}
	if err != nil {
		return Info{}, fmt.Errorf("the embedded image cannot be used: %w", err)
	}
	return a.install(a.importedPath(folder))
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
