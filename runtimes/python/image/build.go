package image

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/belljar/belljar/engine"
	"github.com/belljar/belljar/internal/atomicfile"
	"github.com/belljar/belljar/runtimes/python/image/internal/build"
	"github.com/belljar/belljar/runtimes/python/image/internal/fetch"
	"github.com/belljar/belljar/runtimes/python/internal/driver"
)

// Build makes sure that the cache has the image that this version's recipe describes. If it has not,
// Build downloads the pinned sources and compiler and builds it, which takes a few minutes, and for
// Science many more. Processes that call it at once share one build, and a build that is interrupted keeps its finished steps.
func Build(ctx context.Context, name string, options Options) (Info, error) {
	folder, err := options.folder()
	if err = errors.Join(err, checkName(name)); err != nil {
		return Info{}, err
	} else if info, err := unpackEmbedded(name, options.Embedded, folder); info.Name != "" || err != nil {
		return info, err
	} else if build.Hash(name) == "" {
		return Describe(name, options)
	}
	if options.Progress == nil {
		options.Progress = func(string, float64) {}
	}
	path := pathOf(folder, name, build.Hash(name))
	if image, err := openFile(path); err == nil {
		return image.Info, image.Close()
	}

	lock := flock.New(filepath.Join(folder, "lock"))
	defer lock.Close()
	if free, err := lock.TryLock(); !free && err == nil {
		options.Progress("waiting for another process's build", 0)
	}
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return Info{}, err
	}
	if image, err := openFile(path); err == nil {
		return image.Info, image.Close()
	}
	atomicfile.Sweep(folder)

	a, err := assemble(ctx, name, filepath.Dir(folder), options)
	if err != nil {
		return Info{}, fmt.Errorf("building the %s image: %w", name, err)
	}
	return a.install(path)
}

func assemble(ctx context.Context, name, cache string, options Options) (*archive, error) {
	sandbox, err := engine.New(engine.Options{CacheDir: cache})
	if err != nil {
		return nil, err
	}
	out, err := build.Run(ctx, name, build.Options{
		Dir: filepath.Join(cache, "build"), Engine: sandbox, Progress: options.Progress,
		Archives: cmp.Or(options.Sources, os.Getenv(fetch.FolderVariable)),
	})
	if err != nil {
		return nil, err
	}
	a := &archive{
		manifest{Format: formatVersion, Protocol: driver.Protocol, Name: name, Recipe: build.Hash(name), Versions: out.Versions, Preload: out.Preload},
		map[string][]byte{wasmEntry: out.Wasm},
	}
	for prefix, files := range map[string]map[string][]byte{homeEntries: out.Home, licenceEntries: out.Licences} {
		for name, data := range files {
			a.files[prefix+name] = data
		}
	}
	for _, p := range out.Packages {
		a.Packages = append(a.Packages, Package(p))
	}
	if len(a.Packages) > 0 {
		if err := a.listPackages(); err != nil {
			return nil, err
		}
	}
	a.SHA256, a.Code = a.digest(), a.codeDigest()
	options.Progress("starting the interpreter", 1)
	return a, a.try(ctx, sandbox)
}
