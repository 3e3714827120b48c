package changes_test

import (
	"archive/zip"
	"bytes"
	"cmp"
	"crypto/sha256"
	"maps"
	"os"
	"strings"
	"testing"

	"github.com/google/uuid"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/belljar/belljar/engine/changes"
	"github.com/belljar/belljar/internal/treetest"
)

var project = map[string]string{"a.txt": "moved\n", "edit.txt": "old\n"}

// stored puts the fixture in a new store, for a new copy of the project. It is altered after it is named.
func stored(t *testing.T, alterations ...string) (store *changes.Store, id, root string) {
	state, root := t.TempDir()+"/state", treetest.Make(t, project)
	fixture, err := txtar.ParseFile("testdata/format1.txtar")
	store, err2 := changes.Open(state)
	if err = cmp.Or(err, err2); err != nil {
		t.Fatal(err)
	}
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	for _, file := range fixture.Files {
		data := strings.ReplaceAll(string(file.Data), "/srv/project", root)
		if file.Name == "manifest.json" {
			id = uuid.NewHash(sha256.New(), uuid.Nil, []byte(data), 8).String()
		}
		entry, _ := w.Create(file.Name)
		_, _ = strings.NewReplacer(alterations...).WriteString(entry, data)
	}
	if err := cmp.Or(w.Close(), os.WriteFile(state+"/changes/"+id+".zip", archive.Bytes(), 0o600)); err != nil {
		t.Fatal(err)
	}
	return store, id, root
}

func TestFormat1IsShownAndApplied(t *testing.T) {
	store, id, root := stored(t)
	var diff strings.Builder
	if err := cmp.Or(store.Diff(&diff, id), store.Apply(t.Context(), id)); err != nil {
		t.Fatal(err)
	}
	if got := diff.String(); !strings.Contains(got, "rename from p/a.txt\nrename to p/d/b.txt\n") || !strings.HasSuffix(got, "\n-old\n+new\n") {
		t.Errorf("the diff is %s", got)
	}
	if got := treetest.Read(t, root); !maps.Equal(got, map[string]string{"d/": "", "d/b.txt": "moved\n", "edit.txt": "new\n"}) {
		t.Errorf("the project is %q", got)
	}
}

func TestAnAlteredOrNewerSetIsNotApplied(t *testing.T) {
	for _, c := range []struct{ from, to, want string }{
		{"new\n", "bad\n", "altered"},
		{"/p/d/b.txt", "/p/d/c.txt", "altered"},
		{`"format": 1`, `"format": 2`, "newer belljar"},
	} {
		store, id, root := stored(t, c.from, c.to)
		if err := store.Apply(t.Context(), id); err == nil || !strings.Contains(err.Error(), c.want) || !maps.Equal(treetest.Read(t, root), project) {
			t.Errorf("with %q: %v", c.to, err)
		}
	}
}
