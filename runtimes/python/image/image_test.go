package image

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gofrs/flock"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/belljar/belljar/runtimes/python/image/internal/build"
)

// fixture zips the format-1 fixture, after replacing pairs of strings in it.
func fixture(t testing.TB, edits ...string) []byte {
	text, err := os.ReadFile("testdata/format1.txtar")
	if err != nil {
		t.Fatal(err)
	}
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	for _, file := range txtar.Parse([]byte(strings.NewReplacer(edits...).Replace(string(text)))).Files {
		entry, _ := w.Create(file.Name)
		_, _ = entry.Write(file.Data)
	}
	_ = w.Close()
	return b.Bytes()
}

func importBytes(t *testing.T, data []byte, sum string, options Options) (Info, error) {
	path := filepath.Join(t.TempDir(), "image")
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return Import(path, sum, options)
}

func newCache(t *testing.T) Options { return Options{CacheDir: filepath.Join(t.TempDir(), "cache")} }

func TestFormat1MovesBetweenCaches(t *testing.T) {
	first, second, file := newCache(t), newCache(t), filepath.Join(t.TempDir(), "moved")
	if _, err := importBytes(t, fixture(t), "", first); err != nil {
		t.Fatal(err)
	}
	sum, err := Export(Base, file, first)
	if err == nil {
		_, err = Import(file, strings.ToUpper(sum), second)
	}
	if err != nil {
		t.Fatal(err)
	}
	image, err := open(Base, second)
	if err != nil {
		t.Fatal(err)
	}
	defer image.Close()
	if string(image.Wasm) != "a stand-in\n" || len(image.Files) != 1 || image.Files["lib/python3.13/os.py"] == nil ||
		image.archive.files["licences/belljar/NOTICE"] == nil || image.Versions["cpython"] != "3.13.5" {
		t.Errorf("got %+v", image)
	}
}

func TestAnEmbeddedImageSparesTheBuild(t *testing.T) {
	options := newCache(t)
	options.Progress = func(doing string, _ float64) { t.Fatalf("it is %s", doing) }
	for _, name := range []string{Base, Base, "own"} {
		options.Embedded = fixture(t, `"base"`, `"`+name+`"`)
		if info, err := Build(t.Context(), name, options); err != nil || info.Name != name {
			t.Fatalf("%s: %v", name, err)
		} else if _, err := Describe(name, options); err != nil {
			t.Error(err)
		}
	}
	options = newCache(t)
	options.Embedded = fixture(t, "a stand-in", "damaged")
	if _, err := Build(t.Context(), Base, options); err == nil {
		t.Error("a damaged image was taken")
	}
}

func TestImportRefusesAndKeepsNothing(t *testing.T) {
	for _, c := range []struct {
		data      []byte
		sum, want string
	}{
		{fixture(t, "# a stand-in", "# changed"), "", "do not match"},
		{fixture(t, "-- python.wasm", "-- home/extra --\n-- python.wasm"), "", "do not match"},
		{fixture(t, "licences/belljar", "../belljar"), "", "bad entry"},
		{fixture(t, `"format": 1`, `"format": 2`), "", "newer belljar"},
		{fixture(t, `"protocol": 1`, `"protocol": 99`), "", "newer belljar"},
		{fixture(t, `"base"`, `"../x"`), "", "can be no image called"},
		{fixture(t, "manifest.json", "other.json"), "", "not a belljar image"},
		{fixture(t)[:200], "", "not a valid zip"},
		{fixture(t), "00", "not the one given"},
	} {
		options := newCache(t)
		if _, err := importBytes(t, c.data, c.sum, options); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
		if infos, err := List(options); err != nil || len(infos) > 0 {
			t.Errorf("after %q, the cache has %v, %v", c.want, infos, err)
		}
	}
}

func TestADamagedImageCountsAsNotBuilt(t *testing.T) {
	options := newCache(t)
	info, err := importBytes(t, fixture(t), "", options)
	if err != nil {
		t.Fatal(err)
	}
	data, _ := os.ReadFile(info.Path)
	if err := os.WriteFile(info.Path, bytes.Replace(data, []byte("stand-in"), []byte("stand-up"), 1), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := open(Base, options); !errors.Is(err, ErrNotBuilt) || !strings.Contains(err.Error(), "damaged") {
		t.Errorf("got %v", err)
	}
}

func TestABuildWaitsForAnotherAndTakesItsImage(t *testing.T) {
	options := newCache(t)
	folder, _ := options.folder()
	other := flock.New(filepath.Join(folder, "lock"))
	if err := other.Lock(); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	options.Progress = func(doing string, _ float64) {
		if !strings.HasPrefix(doing, "waiting") {
			cancel() // it has begun a build of its own
			return
		}
		_, err := importBytes(t, fixture(t, "0123456789abcdef", build.Hash(Base)), "", options)
		if err = errors.Join(err, other.Unlock()); err != nil {
			t.Error(err)
		}
	}
	if info, err := Build(ctx, Base, options); err != nil || info.Size > 10_000 {
		t.Errorf("got %+v, %v", info, err)
	}
}

func FuzzArchive(f *testing.F) {
	f.Add(fixture(f))
	f.Fuzz(func(t *testing.T, data []byte) {
		_, _ = mapArchive(data)
		if a, err := verifyArchive(data); err == nil && string(a.files[wasmEntry]) != "a stand-in\n" {
			t.Error("a changed image passed")
		}
	})
}
