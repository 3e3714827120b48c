package build

import (
	"cmp"
	"crypto/sha256"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/belljar/belljar/runtimes/python/image/internal/unwind"
)

// linkExtensions links the driver with every package's native modules built in.
func (b *builder) linkExtensions(python *interpreter) ([]byte, error) {
	support := filepath.Join(b.scratch, "support")
	if err := writeTree(support, contents(science, "science/include")); err != nil {
		return nil, err
	}
	libraries := b.extensions()
	objects := make([][]string, len(libraries))
	if err := b.each(len(libraries), func(i int) (err error) {
		objects[i], err = b.extension(libraries[i], support)
		return err
	}); err != nil {
		return nil, err
	}
	var modules, plain, unwinding []string
	for i, lib := range libraries {
		if modules = append(modules, lib.Modules...); lib.Unwinds {
			unwinding = append(unwinding, objects[i]...)
		} else {
			plain = append(plain, objects[i]...)
		}
	}
	all, err := unwind.Objects(filepath.Join(b.scratch, "unwind"), plain, unwinding, func(file, object string) error {
		return b.cc(b.scratch, b.Flags, []string{"-c", "-o", object, file})
	})
	if err != nil {
		return nil, err
	}
	wasm, err := python.linkDriver(modules, append(all, "-lc++")...)
	if err != nil {
		return nil, err
	}
	return unwind.Instrument(wasm)
}

// extension returns the paths of the objects of a package's library.
func (b *builder) extension(lib library, support string) ([]string, error) {
	src, err := b.source(lib.Source)
	if err != nil {
		return nil, err
	}
	includes, sources, err := b.includeFlags(append(slices.Clone(lib.Include), "cpython/Include"))
	if err != nil {
		return nil, err
	}
	includes = append(includes, "-I"+support)
	files, err := matching(src, lib.Files, lib.Except)
	if err != nil {
		return nil, err
	}
	object := func(dir string, i int) string { return filepath.Join(dir, strings.ReplaceAll(files[i], "/", "-")+".o") }
	share := lib.Seconds
	inputs := key(lib, filepath.Base(src), sources, recipeFile("include/pyconfig.h"), contents(science, "science/include"),
		b.Flags, unwind.Flags, target, b.toolNamed("zig").Version, b.toolNamed(hostPython).Version)
	dir, err := b.steps.do("library-"+lib.Name, inputs, func(dir string) error {
		share = 0
		translator, err := b.cython(src, lib)
		if err != nil {
			return err
		}
		return b.each(len(files), func(i int) (err error) {
			defer b.report("compiling "+lib.Source, lib.Seconds/float64(len(files)))
			file, paths := files[i], slices.Clone(includes)
			for _, symbol := range lib.Private {
				paths = append(paths, "-D"+symbol+"="+symbol+"_"+key(file))
			}
			if path.Ext(file) == ".pyx" {
				if file, err = translator.translate(file); err != nil {
					return err
				}
				paths = append(paths, "-I"+path.Dir(files[i]), "-ffile-prefix-map="+filepath.Dir(file)+"="+lib.Source)
			}
			return b.object(src, file, object(dir, i), slices.Concat(b.Flags, lib.flagsFor(file)), paths)
		})
	})
	b.report("compiling "+lib.Source, share)
	objects := make([]string, len(files))
	for i := range files {
		objects[i] = object(dir, i)
	}
	return objects, err
}

func (lib library) flagsFor(file string) []string {
	flags := append([]string{"-w", "-fno-strict-aliasing"}, lib.Flags...)
	if lib.Unwinds {
		flags = append(flags, unwind.Flags...)
	}
	if path.Ext(file) == ".cpp" {
		if flags = append(flags, "-std=c++17", "-include", "cxx.h"); !lib.Unwinds {
			flags = append(flags, "-fno-exceptions")
		}
	}
	return flags
}

// object compiles one file, unless the same text has been compiled before. So a build resumes within a
// library, and a patch costs only the files that it reaches. The flags in paths act only on that text.
func (b *builder) object(src, file, to string, flags, paths []string) error {
	text, err := b.compiler(src, flags, paths, []string{"-E", "-P", file})
	if err != nil {
		return err
	}
	dir, err := b.steps.do("object", key(sha256.Sum256(text), path.Base(file), flags, target, b.toolNamed("zig").Version), func(dir string) error {
		return b.cc(src, flags, paths, []string{"-c", "-o", filepath.Join(dir, "o"), file})
	})
	code, failure := os.ReadFile(filepath.Join(dir, "o"))
	if err = cmp.Or(err, failure); err != nil {
		return err
	}
	return os.WriteFile(to, code, 0o600)
}
