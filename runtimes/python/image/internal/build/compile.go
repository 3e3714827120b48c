package build

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"
)

// target is given to every run of the compiler, so that all share one build of libc.
var target = []string{"cc", "-target", "wasm32-wasi", "-O2", "-g0", "-s"}

func (b *builder) prepare() (err error) {
	if b.zig, err = b.tool("zig"); err != nil {
		return err
	}
	// zig builds its libc on first use, in a cache of its own that it goes on adding to.
	if b.zigHome, err = b.steps.do("libc", key(b.toolNamed("zig").Version, target), func(string) error { return nil }); err != nil {
		return err
	}
	b.include = filepath.Join(b.scratch, "include")
	return writeTree(b.include, contents(embedded, "recipe/include"))
}

// run runs a program on one of the cores, and returns its output.
func (b *builder) run(dir string, stdin []byte, program string, args ...string) ([]byte, error) {
	if err := b.cores.Acquire(b.ctx, 1); err != nil {
		return nil, err
	}
	defer b.cores.Release(1)
	var stderr bytes.Buffer
	cmd := exec.CommandContext(b.ctx, program, args...)
	cmd.Dir, cmd.Stdin, cmd.Stderr, cmd.WaitDelay = dir, bytes.NewReader(stdin), &stderr, time.Second
	// The user's CFLAGS, CPATH and the like must not reach the image.
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + b.scratch, "TMPDIR=" + b.scratch, "LC_ALL=C", "PYTHONHASHSEED=0", "PYTHONUTF8=1",
		"ZIG_GLOBAL_CACHE_DIR=" + b.zigHome, "ZIG_LOCAL_CACHE_DIR=" + filepath.Join(b.scratch, "zig"),
	}
	killWithChildren(cmd)
	out, err := cmd.Output()
	if err == nil && bytes.Contains(stderr.Bytes(), []byte("function signature mismatch")) {
		err = errors.New("the linker has made a trap of a call") // and only warns of it
	}
	if err != nil {
		said := stderr.Bytes()
		return nil, fmt.Errorf("%s ... %s: %w\n%s", filepath.Base(program), args[len(args)-1], err, said[max(0, len(said)-4000):])
	}
	return out, nil
}

func (b *builder) cc(dir string, args ...[]string) error {
	_, err := b.compiler(dir, args...)
	return err
}

// compiler returns the output of the C compiler, or that of C++ if the last argument is such a file.
func (b *builder) compiler(dir string, args ...[]string) ([]byte, error) {
	all := append(slices.Clone(target), slices.Concat(args...)...)
	if path.Ext(all[len(all)-1]) == ".cpp" {
		all[0] = "c++"
	}
	return b.run(dir, nil, b.zig, all...)
}

// program compiles and links a one-file C program.
func (b *builder) program(dir, file string, flags ...string) ([]byte, error) {
	out := filepath.Join(b.scratch, path.Base(file)+".wasm")
	if err := b.cc(dir, b.Link, flags, []string{"-o", out, file}); err != nil {
		return nil, err
	}
	return os.ReadFile(out)
}

// warmLibc has zig build libc while the sources are being fetched, and not at the first link.
func (b *builder) warmLibc() error {
	if err := writeTree(b.scratch, map[string][]byte{"empty.c": []byte("int main(void) { return 0; }\n")}); err != nil {
		return err
	}
	_, err := b.program(b.scratch, "empty.c")
	b.report("built the C library", toolchainSeconds)
	return err
}

// includeFlags turns SOURCE/FOLDER names into flags, and returns the folders of those sources.
func (b *builder) includeFlags(includes []string) (flags, sources []string, err error) {
	flags = []string{"-I" + b.include}
	for _, include := range includes {
		name, folder, _ := strings.Cut(include, "/")
		dir, err := b.source(name)
		if err != nil {
			return nil, nil, err
		}
		flags = append(flags, "-I"+filepath.Join(dir, folder), "-ffile-prefix-map="+dir+"="+name)
		sources = append(sources, filepath.Base(dir))
	}
	return flags, sources, nil
}

// headerOf returns the one of the recipe's headers that a library can depend on.
func headerOf(lib library) []byte {
	if i := slices.Index(lib.Flags, "-include"); i >= 0 {
		return recipeFile("include/" + lib.Flags[i+1])
	}
	if lib.Source == "cpython" {
		return recipeFile("include/pyconfig.h")
	}
	return nil
}

// library returns the paths of a library's objects.
func (b *builder) library(lib library) ([]string, error) {
	src, err := b.source(lib.Source)
	if err != nil {
		return nil, err
	}
	includes, sources, err := b.includeFlags(lib.Include)
	if err != nil {
		return nil, err
	}
	files, err := matching(src, lib.Files, lib.Except)
	if err != nil {
		return nil, err
	}
	object := func(dir string, i int) string {
		return filepath.Join(dir, strings.ReplaceAll(strings.TrimSuffix(files[i], ".c"), "/", "-")+".o")
	}
	share := lib.Seconds
	inputs := key(lib, filepath.Base(src), sources, headerOf(lib), b.Flags, target, b.toolNamed("zig").Version)
	dir, err := b.steps.do("library-"+lib.Name, inputs, func(dir string) error {
		share = 0
		return b.each(len(files), func(i int) error {
			err := b.cc(src, b.Flags, lib.Flags, includes, []string{"-c", "-o", object(dir, i), files[i]})
			b.report("compiling "+lib.Source, lib.Seconds/float64(len(files)))
			return err
		})
	})
	b.report("compiling "+lib.Source, share)
	objects := make([]string, len(files))
	for i := range files {
		objects[i] = object(dir, i)
	}
	return objects, err
}

func matching(dir string, patterns, except []string) (files []string, err error) {
	for _, pattern := range patterns {
		found, err := doublestar.Glob(os.DirFS(dir), pattern, doublestar.WithFilesOnly())
		slices.Sort(found)
		if len(found) == 0 {
			return nil, cmp.Or(err, fmt.Errorf("the recipe's %s matches nothing", pattern))
		}
		files = append(files, found...)
	}
	return slices.DeleteFunc(files, func(file string) bool {
		return slices.ContainsFunc(except, func(pattern string) bool {
			return doublestar.MatchUnvalidated(pattern, file)
		})
	}), nil
}

var libDir = regexp.MustCompile(`\.lib_dir = "(.*)"`)

func (b *builder) libcLicences() (map[string][]byte, error) {
	env, err := b.run(b.scratch, nil, b.zig, "env")
	match := libDir.FindSubmatch(env)
	if match == nil {
		return nil, cmp.Or(err, fmt.Errorf("%s does not say where its library is", b.zig))
	}
	dir := string(match[1])
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(b.scratch, dir)
	}
	licences := map[string][]byte{}
	for name, file := range map[string]string{
		"wasi-libc/LICENSE": "LICENSE", "wasi-libc/LICENSE-APACHE": "LICENSE-APACHE", "wasi-libc/LICENSE-MIT": "LICENSE-MIT",
		"wasi-libc/LICENSE-APACHE-LLVM": "LICENSE-APACHE-LLVM",
		"libc++/LICENSE":                "../../libcxx/LICENSE.TXT",
		"cloudlibc/LICENSE":             "libc-bottom-half/cloudlibc/LICENSE", "musl/COPYRIGHT": "libc-top-half/musl/COPYRIGHT",
	} {
		if licences[name], err = os.ReadFile(filepath.Join(dir, "libc", "wasi", file)); err != nil {
			return nil, err
		}
	}
	return licences, nil
}
