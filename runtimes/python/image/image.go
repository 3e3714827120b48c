package image

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"

	"github.com/belljar/belljar/internal/imagefile"
	"github.com/belljar/belljar/internal/sealed"
	"github.com/belljar/belljar/internal/userdir"
	"github.com/belljar/belljar/runtimes/python/image/internal/build"
)

// The names of belljar's own images.
const (
	Base    = build.Base    // CPython and its standard library
	Science = build.Science // Base with numpy, pandas, matplotlib and more
)

var validName = regexp.MustCompile(`^[a-z][a-z0-9_-]{0,39}$`)

// ErrNotBuilt means that the cache has no usable copy of an image.
var ErrNotBuilt = errors.New("it has to be built")

// Options say where images are kept, and how one is built. The zero value is ready to use.
type Options struct {
	// CacheDir is as in engine.Options.
	CacheDir string
	// Sources is a folder of source and tool archives, used in preference to any download. The
	// default is $BELLJAR_SOURCES.
	Sources string
	// Embedded is a file that Export wrote, as a program would hold it with go:embed. If it is the image
	// that Build is asked for, Build puts it in the cache, and downloads nothing.
	Embedded []byte
	// Progress, if set, hears what a build is doing and about how much of it is done, from 0 to 1.
	Progress func(doing string, fraction float64)
}

// Info describes an image.
type Info struct {
	Name     string            `json:"name"`
	Recipe   string            `json:"recipe"`             // the hash of the recipe that built it
	Versions map[string]string `json:"versions"`           // of what it was built from
	Packages []Package         `json:"packages,omitempty"` // besides the standard library
	Preload  []string          `json:"preload,omitempty"`
	Path     string            `json:"path"`
	Size     int64             `json:"size"`
	Current  bool              `json:"current"` // this is the copy that is used
}

// opened is an image in the cache.
type opened struct {
	Info
	imagefile.Contents
	archive *archive
}

func init() {
	imagefile.Open = func(name, cacheDir string) (imagefile.Contents, any, error) {
		image, err := open(name, Options{CacheDir: cacheDir})
		if err != nil {
			return imagefile.Contents{}, nil, err
		}
		return image.Contents, image.Info, nil
	}
}

// checkName refuses a name that no image can have.
func checkName(name string) error {
	if !validName.MatchString(name) {
		return fmt.Errorf("there can be no image called %.40q: a name is a small letter, and up to 39 more, digits, _ or -", name)
	}
	return nil
}

// folder returns where images are kept.
func (o Options) folder() (string, error) {
	cache, err := userdir.Cache(o.CacheDir)
	if err != nil {
		return "", err
	}
	if err := userdir.Ensure(cache); err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "images")
	return dir, os.MkdirAll(dir, 0o700)
}

const (
	extension = ".image"
	// imported stands for the recipe in the file name of an image of the user's own, or that another version of belljar built.
	imported = "imported"
)

func pathOf(folder, name, recipe string) string {
	return filepath.Join(folder, name+"-"+recipe+extension)
}

func open(name string, options Options) (*opened, error) {
	folder, err := options.folder()
	if err = errors.Join(err, checkName(name)); err != nil {
		return nil, err
	}
	state := "is not in the cache"
	for _, recipe := range []string{cmp.Or(build.Hash(name), imported), imported} {
		switch image, err := openFile(pathOf(folder, name, recipe)); {
		case err == nil:
			image.Current = true
			return image, nil
		case !errors.Is(err, fs.ErrNotExist):
			state = fmt.Sprintf("cannot be used (%v)", err)
		}
	}
	if build.Hash(name) == "" {
		return nil, fmt.Errorf("there is no image called %q: it %s; see `belljar image list`, or make it with `belljar image build %[1]s --add PACKAGE`", name, state)
	}
	return nil, fmt.Errorf("the %s image %s, so %w: call image.Build once, or run `belljar image build %[1]s`, which downloads its sources and takes some minutes", name, state, ErrNotBuilt)
}

// Describe finds the image that this version's recipe builds, or failing that an imported one. It never
// builds or downloads: if one of belljar's own is missing, the error wraps ErrNotBuilt.
func Describe(name string, options Options) (Info, error) {
	image, err := open(name, options)
	if err != nil {
		return Info{}, err
	}
	return image.Info, image.Close()
}

func openFile(path string) (*opened, error) {
	file, err := sealed.Open(path)
	if err != nil {
		return nil, err
	}
	a, err := mapArchive(file.Bytes)
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	contents := imagefile.Contents{ID: a.SHA256, Code: cmp.Or(a.Code, a.SHA256), Wasm: a.files[wasmEntry], Files: a.home(), Closer: file}
	return &opened{a.info(path, int64(len(file.Bytes))), contents, a}, nil
}

// List describes the usable images in the cache, those of other versions of belljar included.
func List(options Options) ([]Info, error) {
	folder, err := options.folder()
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(folder)
	infos := []Info{}
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != extension {
			continue
		}
		if image, err := openFile(filepath.Join(folder, entry.Name())); err == nil {
			used, _ := Describe(image.Name, options)
			image.Current = image.Path == used.Path
			infos = append(infos, image.Info)
			_ = image.Close()
		}
	}
	return infos, err
}
