package wazerobackend

import (
	"os"
	"testing"

	"github.com/belljar/belljar/engine/internal/backend"
	"github.com/belljar/belljar/engine/internal/rewrite"
	"github.com/belljar/belljar/internal/wasmtest"
)

// The file's name holds the processor's features, so renaming it stands for moving the cache to another machine.
func TestAnOutlineIsNotLoadedWithoutItsCode(t *testing.T) {
	shape, err := rewrite.Rewrite(wasmtest.Command("").Bytes(), rewrite.Options{})
	if err != nil {
		t.Fatal(err)
	}
	source := backend.Source{Dir: t.TempDir(), Imports: []rewrite.Import{rewrite.Tick, rewrite.Bulk}}
	m, err := Backend{}.Compile(t.Context(), source, shape)
	if err != nil {
		t.Fatal(err)
	}
	m.Close()
	file, err := codeFile(source.Dir)
	if err != nil || os.Rename(file, file+"0") != nil {
		t.Fatal(err)
	}
	if _, err := (Backend{}).Load(t.Context(), source); err == nil {
		t.Error("it loaded")
	}
}
