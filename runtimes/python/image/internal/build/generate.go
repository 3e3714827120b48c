package build

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Packages generate C with scripts of their own and with Cython. Those run on a Python of the host's:
// Cython is some ten times as slow without its native modules and in the sandbox.
const hostPython = "python3"

// generator is one of a source's own scripts. With Each, it runs for each file that the pattern matches,
// and {in}, {out} and {dir} stand for that file, its name less the last extension, and its folder.
type generator struct {
	Run  []string
	Each string
}

func (b *builder) python(dir string, args ...string) error {
	python, err := b.tool(hostPython)
	if err == nil {
		_, err = b.run(dir, nil, python, append([]string{"-B", "-s"}, args...)...)
	}
	return err
}

func (b *builder) generate(dir string, g generator) error {
	if g.Each == "" {
		return b.python(dir, g.Run...)
	}
	files, err := matching(dir, []string{g.Each}, nil)
	if err != nil {
		return err
	}
	return b.each(len(files), func(i int) error {
		names := strings.NewReplacer("{in}", files[i], "{out}", strings.TrimSuffix(files[i], path.Ext(files[i])), "{dir}", path.Dir(files[i]))
		args := slices.Clone(g.Run)
		for n := range args {
			args[n] = names.Replace(args[n])
		}
		return b.python(dir, args...)
	})
}

// cython is set up for one library.
type cython struct {
	b       *builder
	src     string
	args    []string
	key     string // of all that a module can cimport or include
	outcome string // the extension of what it writes
}

func (b *builder) cython(src string, lib library) (*cython, error) {
	c := &cython{b: b, src: src, args: []string{"-m", "cython", "-3", "--fast-fail", "-X", "always_allow_keywords=true"}, outcome: ".c"}
	if lib.Unwinds {
		c.args, c.outcome = append(c.args, "--cplus"), ".cpp"
	}
	inputs := []any{b.toolNamed(hostPython).Version, slices.Clone(c.args), lib.Cython}
	for _, folder := range lib.Cython {
		name, inner, _ := strings.Cut(folder, "/")
		dir, err := b.source(name)
		if err != nil {
			return nil, err
		}
		shared, err := matching(filepath.Join(dir, inner), []string{"**/*.px[di]"}, nil)
		for _, file := range shared {
			var text []byte
			if err == nil {
				text, err = os.ReadFile(filepath.Join(dir, inner, file))
			}
			inputs = append(inputs, file, text)
		}
		if err != nil {
			return nil, err
		}
		c.args = append(c.args, "-I", filepath.Join(dir, inner))
	}
	c.key = key(inputs...)
	return c, nil
}

// translate returns the path of a module's C or C++.
func (c *cython) translate(file string) (string, error) {
	text, err := os.ReadFile(filepath.Join(c.src, file))
	if err != nil {
		return "", err
	}
	name := strings.TrimSuffix(path.Base(file), ".pyx") + c.outcome
	dir, err := c.b.steps.do("cython", key(c.key, file, text), func(dir string) error {
		return c.b.python(c.src, slices.Concat(c.args, []string{"-o", filepath.Join(dir, name), file})...)
	})
	return filepath.Join(dir, name), err
}
