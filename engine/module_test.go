package engine

import (
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/belljar/belljar/internal/wasmtest"
	"github.com/belljar/belljar/policy"
)

func TestBadModulesAreExplained(t *testing.T) {
	const huge = "\xff\xff\xff\xff\x0f"
	command := func(body string, imports ...Func) string { return string(Command(body, imports...).Bytes()) }
	oneFunction := Header + Section(1, "\x60\x00\x00") + Section(3, "\x00")
	for name, c := range map[string]struct{ wasm, want string }{
		"empty":               {"", "not a WebAssembly module"},
		"a native program":    {"\x7fELF....", "not a WebAssembly module"},
		"text":                {"(module)", "wat2wasm"},
		"component":           {"\x00asm\x0d\x00\x01\x00", "component"},
		"cut short":           {command("")[:30], "malformed"},
		"ill-typed":           {command(Drop), "malformed"},
		"types":               {Header + "\x01" + Sized(huge), "too large"},
		"functions":           {Header + "\x03" + Sized(huge), "too large"},
		"a long section":      {Header + "\x00" + huge, "malformed"},
		"a huge table":        {Header + Section(4, "\x70\x00"+huge), "too large"},
		"elements":            {Header + Section(9, "\x01\x00"+huge), "too large"},
		"data count":          {Header + "\x0c" + Sized(huge), "too large"},
		"locals":              {oneFunction + Section(10, Sized("\x01"+huge+"\x7f"+End)), "too large"},
		"branch targets":      {command(I32(0) + "\x0e" + huge), "too large"},
		"nesting":             {command(strings.Repeat(Block, 30_000)), "too large"},
		"locals × branches":   {oneFunction + Section(10, Sized("\x01"+U(40_000)+"\x7f"+strings.Repeat(Block+End, 2000)+End)), "too large"},
		"stack × calls":       {command(strings.Repeat(I32(0), 4000) + strings.Repeat(Invoke(0), 4000)), "too large"},
		"calls":               {command(strings.Repeat(Invoke(0), 40_000)), "too large"},
		"loads":               {command(strings.Repeat(I32(0)+Load+Drop, 200_000)), "too large"},
		"functions × globals": {string(Program{Funcs: make([]Func, 9000), Globals: make([]int, 9000)}.Bytes()), "too large"},
		"the counter":         {command(I32(1<<30) + Set(0)), "there is no global 0"},
		"an added function":   {command(Invoke(1)), "there is no function 1"},
		"the engine's tick":   {command("", Func{Module: "belljar:engine", Name: "tick", Results: "i"}), "unknown imports"},
		"a runtime's import":  {command("", hostCall), `unknown imports: "belljar.call"`},
		"a mistyped import":   {command("", WASI("fd_write", "I")), "wrong type"},
		"an imported memory":  {Header + Section(2, Sized("env")+Sized("memory")+"\x02\x00\x01"), `"env.memory"`},
		"shared memory":       {Header + Section(5, "\x03\x01\x01"), "threads"},
		"exceptions":          {command("\x08\x00"), "exception handling"},
		"tail calls":          {command("\x12\x00"), "tail calls"},
		"data out of bounds":  {Header + Section(11, "\x00"+I32(0)+End+Sized("x")), "outside the memory"},
	} {
		t.Run(name, func(t *testing.T) {
			if _, err := newEngine(t).Compile(t.Context(), []byte(c.wasm)); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want %q", err, c.want)
			}
		})
	}
}

func TestAnOversizedFileIsNotRead(t *testing.T) {
	path := filepath.Join(t.TempDir(), "huge.wasm")
	if err := must(os.Create(path))(t).Truncate(1 << 40); err != nil {
		t.Fatal(err)
	}
	if _, err := newEngine(t).CompileFile(t.Context(), path); err == nil || !strings.Contains(err.Error(), "too large") {
		t.Errorf("got %v", err)
	}
}

func TestALibraryIsNoCommand(t *testing.T) {
	if _, err := compile(t, newEngine(t), Program{}).Run(t.Context(), Call{}); err == nil || !strings.Contains(err.Error(), "_start") {
		t.Errorf("got %v", err)
	}
}

func TestDamagedCachesAreRebuilt(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for name, damage := range map[string]func([]byte) []byte{
		"emptied":   func([]byte) []byte { return nil },
		"cut short": func(b []byte) []byte { return b[:len(b)/2] },
		"zeroed":    func(b []byte) []byte { return make([]byte, len(b)) },
		"flipped":   func(b []byte) []byte { b[random.IntN(len(b))] ^= 0x40; return b },
	} {
		t.Run(name, func(t *testing.T) {
			e, damaged := newEngine(t), 0
			first := counterSnapshot(t, e)
			if err := filepath.Walk(e.cacheDir, func(path string, info fs.FileInfo, err error) error {
				if err != nil || info.IsDir() || info.Size() == 0 {
					return err
				}
				damaged++
				if err := os.WriteFile(path+".new", damage(must(os.ReadFile(path))(t)), 0o600); err != nil {
					return err
				}
				return os.Rename(path+".new", path)
			}); err != nil || damaged < 3 {
				t.Fatal(damaged, err)
			}
			for _, snapshot := range []*Snapshot{counterSnapshot(t, e), first} {
				if code := count(t, snapshot, Call{}).ExitCode; code != pristineCount {
					t.Errorf("exit code %d", code)
				}
			}
		})
	}
}

func TestCachedCodeRunsAsCompiled(t *testing.T) {
	e, m := newEngine(t), Command(I32(0)+Load+Invoke(0), procExit)
	m.Data = "\x07"
	var built fs.FileInfo
	for round := range 3 {
		module := compile(t, e, m)
		if result := must(module.Run(t.Context(), Call{}))(t); result.ExitCode != 7 {
			t.Fatalf("round %d: %s, exit code %d", round, result.Status, result.ExitCode)
		}
		sums := must(os.Stat(filepath.Join(e.cacheDir, "compiled", module.key, "sums")))(t)
		if round > 0 && (!os.SameFile(built, sums) || !built.ModTime().Equal(sums.ModTime())) {
			t.Fatal("the module was compiled again")
		}
		built = sums
	}
}

// FuzzModule holds the whole path to its promise: whatever the bytes, an error or a result, in time.
func FuzzModule(f *testing.F) {
	for _, m := range endless() {
		if wasm := m.Bytes(); len(wasm) < 1000 {
			f.Add(wasm)
		}
	}
	f.Add(counter.Bytes())
	e, pol := newEngine(f), limited(f, policy.Limits{Timeout: 2 * time.Millisecond, Memory: 1 << 20})
	f.Fuzz(func(t *testing.T, wasm []byte) {
		module, err := e.Compile(t.Context(), wasm)
		if err != nil {
			return
		}
		defer module.Close()
		if result, err := module.Run(t.Context(), Call{Policy: pol}); err == nil && result.Usage.Memory > 1<<20 {
			t.Errorf("the guest got %d bytes", result.Usage.Memory)
		}
	})
}
