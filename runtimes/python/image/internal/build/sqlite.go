package build

import (
	"crypto/sha3"
	"fmt"
	"os"
	"path/filepath"
)

// amalgamation identifies SQLite's published single source file.
type amalgamation struct {
	SourceID string `yaml:"source_id"`
	SHA3     string
}

// amalgamate makes sure that dir has the published sqlite3.c, generating it if dir is the source tree.
func (b *builder) amalgamate(dir string, want *amalgamation) error {
	if _, err := os.Stat(filepath.Join(dir, "sqlite3.c")); err != nil {
		if err := b.generateSQLite(dir, want.SourceID); err != nil {
			return err
		}
	}
	text, err := os.ReadFile(filepath.Join(dir, "sqlite3.c"))
	if got := fmt.Sprintf("%x", sha3.Sum256(text)); err == nil && got != want.SHA3 {
		err = fmt.Errorf("the SHA3-256 of sqlite3.c is %s, and should be %s", got, want.SHA3)
	}
	return err
}

// generateSQLite does what the tree's makefile does for sqlite3.c.
func (b *builder) generateSQLite(dir, sourceID string) error {
	tclsh, err := b.tool("tclsh")
	if err != nil {
		return err
	}
	b.report("generating sqlite3.c", 0)
	if err := b.generateParsers(dir); err != nil {
		return err
	}
	if err := writeTree(dir, map[string][]byte{"amalgamate.tcl": recipeFile("amalgamate.tcl")}); err != nil {
		return err
	}
	// Each script reads the named files on its input, and its output is saved if that has a name.
	tcl := func(output string, inputs []string, script ...string) {
		var stdin, data []byte
		for _, name := range inputs {
			if err == nil {
				data, err = os.ReadFile(filepath.Join(dir, name))
				stdin = append(stdin, data...)
			}
		}
		if err == nil {
			data, err = b.run(dir, stdin, tclsh, append([]string{"amalgamate.tcl", sourceID}, script...)...)
		}
		if err == nil && output != "" {
			err = writeTree(dir, map[string][]byte{output: data})
		}
	}
	tcl("opcodes.h", []string{"parse.h", "src/vdbe.c"}, "tool/mkopcodeh.tcl")
	tcl("opcodes.c", nil, "tool/mkopcodec.tcl", "opcodes.h")
	tcl("sqlite3.h", nil, "tool/mksqlite3h.tcl", ".")
	tcl("", nil, "./ext/fts5/tool/mkfts5c.tcl")
	if err == nil {
		err = gatherSQLite(dir)
	}
	tcl("tsrc/vdbe.c", []string{"src/vdbe.c"}, "tool/vdbe-compress.tcl")
	tcl("", nil, "./tool/mksqlite3c.tcl", "--linemacros=0")
	return err
}

func (b *builder) sqliteHelper(dir, source string) (helper, error) {
	// The tools write beside their inputs, and a WASI program starts in /.
	const start = "#include <unistd.h>\n__attribute__((constructor)) static void start(void) { chdir(\"/work\"); }\n"
	if err := writeTree(dir, map[string][]byte{"start.h": []byte(start)}); err != nil {
		return helper{}, err
	}
	wasm, err := b.program(dir, source, "-include", "start.h")
	if err != nil {
		return helper{}, err
	}
	return b.helper(wasm, nil)
}

func (b *builder) generateParsers(dir string) error {
	lemon, err := b.sqliteHelper(dir, "tool/lemon.c")
	if err != nil {
		return err
	}
	defer lemon.Close()
	for _, grammar := range []string{"src/parse.y", "ext/fts5/fts5parse.y"} {
		name := filepath.Base(grammar)
		inputs := map[string]string{name: filepath.Join(dir, grammar), "lempar.c": filepath.Join(dir, "tool/lempar.c")}
		if err := lemon.runOn(inputs, dir, "lemon", "-S", name); err != nil {
			return err
		}
	}
	keywords, err := b.sqliteHelper(dir, "tool/mkkeywordhash.c")
	if err != nil {
		return err
	}
	defer keywords.Close()
	table, _, err := keywords.run(nil, "mkkeywordhash")
	if err != nil {
		return err
	}
	return writeTree(dir, map[string][]byte{"keywordhash.h": table})
}

// gatherSQLite lays out the folder from which the last script takes the files that it wants.
func gatherSQLite(dir string) error {
	files, err := matching(dir, []string{"src/*.[ch]", "ext/*/*.[ch]", "*.[ch]"}, nil)
	gathered := map[string][]byte{}
	for _, file := range files {
		if err == nil {
			gathered["tsrc/"+filepath.Base(file)], err = os.ReadFile(filepath.Join(dir, file))
		}
	}
	if err != nil {
		return err
	}
	if err := writeTree(dir, gathered); err != nil {
		return err
	}
	// The script credits a check-in only if this helper is there to name it.
	return os.WriteFile(filepath.Join(dir, "src-verify"), nil, 0o700)
}
