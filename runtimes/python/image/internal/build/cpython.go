package build

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/belljar/belljar/runtimes/python/internal/driver"
)

// interpreter is CPython as objects, ready to be linked with a main program.
type interpreter struct {
	b       *builder
	src     string
	flags   []string
	objects []string
	modules []string
	stdlib  map[string][]byte
	key     string
}

// interpreter completes the libraries with the modules that CPython carries as frozen bytecode.
func (b *builder) interpreter(objects, modules []string) (*interpreter, error) {
	src, err := b.source("cpython")
	if err != nil {
		return nil, err
	}
	includes, _, err := b.includeFlags([]string{"cpython/Include", "cpython/Include/internal"})
	if err != nil {
		return nil, err
	}
	names := make([]string, len(objects))
	for i, object := range objects {
		names[i] = strings.TrimPrefix(object, b.Dir)
	}
	p := &interpreter{
		b: b, src: src, objects: objects, modules: modules, key: key(names, modules, b.Link, driver.Home),
		flags: slices.Concat(b.Flags, includes, []string{"-std=c11", "-DPy_BUILD_CORE"}),
	}
	if p.stdlib, err = b.stdlib(src); err != nil {
		return nil, err
	}
	b.report("freezing importlib", 0)
	dir, err := b.steps.do("frozen", p.key, p.freeze)
	b.report("freezing importlib", freezeSeconds)
	p.objects = append(p.objects, filepath.Join(dir, "frozen.o"), filepath.Join(dir, "getpath.o"))
	return p, err
}

// frozenRule finds each frozen module and its source in CPython's makefile.
var frozenRule = regexp.MustCompile(`(?m)^Python/frozen_modules/(\S+)\.h: (\S+\.py)`)

func (p *interpreter) freeze(dir string) error {
	makefile, err := os.ReadFile(filepath.Join(p.src, "Makefile.pre.in"))
	if err != nil {
		return err
	}
	wasm, err := p.linkUpstream("freezer", nil, "Programs/_freeze_module.c", "Modules/getpath_noop.c")
	if err != nil {
		return err
	}
	freezer, err := p.b.helper(wasm, nil)
	if err != nil {
		return err
	}
	defer freezer.Close()
	rules, headers := frozenRule.FindAllStringSubmatch(string(makefile), -1), filepath.Join(dir, "Python", "frozen_modules")
	if err := p.b.each(len(rules), func(i int) error {
		name, input := rules[i][1], map[string]string{"in.py": filepath.Join(p.src, rules[i][2])}
		err := freezer.runOn(input, headers, "freeze", name, "/work/in.py", "/work/"+name+".h")
		return err
	}); err != nil {
		return err
	}

	flags := []string{"-I" + dir, "-I" + filepath.Join(dir, "Python"), "-c"}
	for name, value := range map[string]string{
		"PREFIX": driver.Home, "EXEC_PREFIX": driver.Home, "VERSION": driver.Version, "PLATLIBDIR": "lib",
		"PYTHONPATH": "", "VPATH": "", "PYTHONFRAMEWORK": "",
	} {
		flags = append(flags, fmt.Sprintf("-D%s=%q", name, value))
	}
	files := []string{"Python/frozen.c", "Modules/getpath.c"}
	return p.b.each(len(files), func(i int) error {
		object := filepath.Join(dir, strings.TrimSuffix(filepath.Base(files[i]), ".c")+".o")
		return p.b.cc(p.src, p.flags, flags, []string{"-o", object, files[i]})
	})
}

// linkUpstream links one of CPython's own programs.
func (p *interpreter) linkUpstream(name string, modules []string, files ...string) ([]byte, error) {
	sources := map[string][]byte{}
	for _, file := range files {
		sources[filepath.Base(file)] = fmt.Appendf(nil, "#include %q\n", file)
	}
	return p.link(name, sources, modules)
}

// linkDriver links the image's module, with more built-in modules and the objects and flags that they need.
func (p *interpreter) linkDriver(modules []string, more ...string) ([]byte, error) {
	p.b.report("linking the driver", 0)
	return p.link("driver", contents(driver.Files, "c"), slices.Concat(p.modules, modules, []string{driver.Module}), append(more, "-mexec-model=reactor")...)
}

// link makes a module of the interpreter, some C files, and a table of built-in modules.
func (p *interpreter) link(name string, sources map[string][]byte, modules []string, more ...string) ([]byte, error) {
	dir := filepath.Join(p.b.scratch, name)
	sources = maps.Clone(sources)
	sources["builtin.c"] = moduleTable(modules)
	if err := writeTree(dir, sources); err != nil {
		return nil, err
	}
	files := slices.DeleteFunc(slices.Sorted(maps.Keys(sources)), func(name string) bool { return filepath.Ext(name) != ".c" })
	// Compiled apart, since zig links what it compiles itself after libc, too late to replace parts of that.
	objects := make([]string, len(files))
	if err := p.b.each(len(files), func(i int) error {
		objects[i] = files[i] + ".o"
		return p.b.cc(dir, p.flags, []string{"-I" + p.src, "-c", "-o", objects[i], files[i]})
	}); err != nil {
		return nil, err
	}
	if err := p.b.cc(dir, p.b.Link, objects, p.objects, more, []string{"-o", name + ".wasm"}); err != nil {
		return nil, err
	}
	return os.ReadFile(filepath.Join(dir, name+".wasm"))
}

func moduleTable(modules []string) []byte {
	initializers := map[string]string{"marshal": "PyMarshal_Init", "_warnings": "_PyWarnings_Init", "builtins": "NULL", "sys": "NULL"}
	for _, name := range modules {
		initializers[name] = "PyInit_" + name[strings.LastIndex(name, ".")+1:]
	}
	declarations, rows := []byte("#include <Python.h>\n"), ""
	for _, name := range slices.Sorted(maps.Keys(initializers)) {
		if initializers[name] != "NULL" {
			declarations = fmt.Appendf(declarations, "PyObject *%s(void);\n", initializers[name])
		}
		rows += fmt.Sprintf("    {%q, %s},\n", name, initializers[name])
	}
	return fmt.Appendf(declarations, "struct _inittab _PyImport_Inittab[] = {\n%s    {NULL, NULL},\n};\n", rows)
}
