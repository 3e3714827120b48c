package build

import (
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/belljar/belljar/runtimes/python/internal/driver"
)

const (
	libFolder   = "lib/python" + driver.Version
	zonesFolder = "share/zoneinfo"
)

// home returns the files that the guest sees: the standard library, the driver and the time zones.
func (b *builder) home(p *interpreter) (map[string][]byte, error) {
	home := map[string][]byte{}
	for _, part := range []struct {
		name    string
		sources map[string][]byte
	}{{"stdlib", p.stdlib}, {"driver", contents(driver.Files, "lib")}} {
		b.report("compiling bytecode", 0)
		bytecode, err := p.bytecode(part.name, part.sources)
		if err != nil {
			return nil, err
		}
		copyInto(home, libFolder, part.sources)
		copyInto(home, libFolder, bytecode)
	}
	b.report("compiling bytecode", bytecodeSeconds)

	dir, err := b.source("tzdata")
	if err != nil {
		return nil, err
	}
	zones, err := readTree(os.DirFS(dir))
	copyInto(home, zonesFolder, zones)
	return home, err
}

func copyInto(to map[string][]byte, folder string, from map[string][]byte) {
	for name, data := range from {
		to[folder+"/"+name] = data
	}
}

func (b *builder) stdlib(src string) (map[string][]byte, error) {
	files, err := readTree(os.DirFS(filepath.Join(src, "Lib")))
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(files, func(name string, _ []byte) bool {
		top, _, _ := strings.Cut(name, "/")
		return slices.Contains(b.Stdlib.Omit, top)
	})
	for _, p := range b.Stdlib.Patches {
		if files[p.File], err = p.apply(files[p.File]); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// bytecode compiles Python sources with the interpreter itself, linked as the usual command.
func (p *interpreter) bytecode(name string, sources map[string][]byte) (map[string][]byte, error) {
	script := recipeFile("bytecode.py")
	dir, err := p.b.steps.do("bytecode-"+name, key(filepath.Base(p.src), sources, script), func(dir string) error {
		python, err := p.command()
		if err != nil {
			return err
		}
		defer python.Close()
		shares := make([]map[string][]byte, min(runtime.GOMAXPROCS(0), 1+len(sources)/100))
		for i := range shares {
			shares[i] = map[string][]byte{"bytecode.py": script}
		}
		for i, name := range slices.Sorted(maps.Keys(sources)) {
			shares[i%len(shares)]["in/"+name] = sources[name]
		}
		return p.b.each(len(shares), func(i int) error {
			_, written, err := python.run(shares[i], "python", "-I", "-S", "-B", "/work/bytecode.py", driver.Home+"/"+libFolder)
			if err != nil {
				return err
			}
			return writeTree(dir, written)
		})
	})
	if err != nil {
		return nil, err
	}
	return readTree(os.DirFS(filepath.Join(dir, "in")))
}

func (p *interpreter) command() (helper, error) {
	dir, err := p.b.steps.do("python", p.key, func(dir string) error {
		wasm, err := p.linkUpstream("python", p.modules, "Programs/python.c")
		if err != nil {
			return err
		}
		return writeTree(dir, map[string][]byte{"python.wasm": wasm})
	})
	if err != nil {
		return helper{}, err
	}
	wasm, err := os.ReadFile(filepath.Join(dir, "python.wasm"))
	if err != nil {
		return helper{}, err
	}
	home := map[string][]byte{}
	copyInto(home, libFolder, p.stdlib)
	return p.b.helper(wasm, home)
}
