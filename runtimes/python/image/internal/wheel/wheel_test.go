package wheel

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"testing"
)

// pack takes names and contents.
func pack(entries ...string) []byte {
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	for pair := range slices.Chunk(entries, 2) {
		entry, _ := w.CreateHeader(&zip.FileHeader{Name: pair[0]})
		_, _ = entry.Write([]byte(pair[1]))
	}
	_ = w.Close()
	return b.Bytes()
}

func sample(metadata string, entries ...string) []byte {
	return pack(append(entries, "a.dist-info/METADATA", "Name: A_b.c\r\nVersion: 1.0\r\n"+metadata, "a.dist-info/WHEEL", "Tag: py3-none-any\n")...)
}

func TestAWheelIsLaidOutAsInstalled(t *testing.T) {
	w, err := Read(sample("License: two\n  lines\nRequires-Dist: six[x] (>=1.5, <2)\nRequires-Dist: b; extra == 'b'\n\nRequires-Dist: prose",
		"a/__init__.py", "", "a/__pycache__/x.pyc", "", "a.data/purelib/more.py", "", "a.data/scripts/run", ""))
	if err != nil {
		t.Fatal(err)
	}
	name, versions, _ := split(w.Requires[0])
	got := append(slices.Sorted(maps.Keys(w.Files)), w.Name, name+versions)
	if strings.Join(got, " ") != "a.dist-info/METADATA a.dist-info/WHEEL a/__init__.py more.py a-b-c six>=1.5,<2" || len(w.Requires) != 1 {
		t.Errorf("got %q, requiring %q", got, w.Requires)
	}
}

func TestBadWheels(t *testing.T) {
	for want, data := range map[string][]byte{
		"not a valid zip":   []byte("text"),
		"no name":           pack("a.py", ""),
		"bad entry":         sample("", "../up.py", ""),
		"twice":             sample("", "a.py", "", "a.data/purelib/a.py", ""),
		"two packages":      sample("", "b.dist-info/METADATA", ""),
		"native":            sample("", "a/fast.abi3.so", ""),
		"neither a package": sample("Requires-Dist: b @ git+https://example.com/b"),
	} {
		if _, err := Read(data); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestPipIsGivenNothingThatItWouldBuild(t *testing.T) {
	for _, spec := range []string{".", "./a", "-e a", "--index-url=x", "a.tar.gz", "a.ZIP", "a==1.zip", "git+https://example.com/a", "a @ file:///a", ""} {
		if name, versions, err := split(spec); err == nil && strings.ContainsAny(name, "./") || strings.HasSuffix(versions, ".zip") {
			t.Errorf("%q became %q", spec, name+versions)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(sample("Requires-Dist: b>=1", "a.data/purelib/a.py", "x"))
	f.Fuzz(func(t *testing.T, data []byte) {
		w, err := Read(data)
		if err != nil {
			return
		}
		for name := range w.Files {
			if !fs.ValidPath(name) {
				t.Errorf("it has %q", name)
			}
		}
	})
}
