package fetch

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/ulikunitz/xz"

	"github.com/belljar/belljar/internal/treetest"
)

func pack(t *testing.T, extension string, files map[string]string) []byte {
	var b bytes.Buffer
	var err error
	if extension == ".whl" {
		w := zip.NewWriter(&b)
		for name, text := range files {
			header := &zip.FileHeader{Name: name}
			header.SetMode(0o755)
			entry, _ := w.CreateHeader(header)
			_, err = io.WriteString(entry, text)
		}
		err = errors.Join(err, w.Close())
	} else {
		var stream io.WriteCloser = gzip.NewWriter(&b)
		if extension == ".xz" {
			b.Reset()
			stream, _ = xz.NewWriter(&b)
		}
		w := tar.NewWriter(stream)
		for name, text := range files {
			_ = w.WriteHeader(&tar.Header{Name: "top-1.0/" + name, Size: int64(len(text)), Mode: 0o755})
			_, err = io.WriteString(w, text)
		}
		err = errors.Join(err, w.Close(), stream.Close())
	}
	if err != nil {
		t.Fatal(err)
	}
	return b.Bytes()
}

func sum(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

// maker serves one archive on loopback, and counts the requests for it.
func maker(t *testing.T, name string, archive []byte) (url string, requests *atomic.Int32) {
	requests = new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1); r.URL.Path != "/"+name {
			http.NotFound(w, r)
			return
		}
		_, _ = w.Write(archive)
	}))
	t.Cleanup(server.Close)
	return server.URL + "/" + name, requests
}

// machine makes PATH hold the given shell scripts and nothing else.
func machine(t *testing.T, programs map[string]string) {
	dir := t.TempDir()
	for name, script := range programs {
		if err := os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\nPATH=/bin:/usr/bin\n"+script), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", dir)
}

var quiet = Fetcher{Report: func(string) {}}

var sources = map[string]string{"a.c": "int a;", "tests/big": "skipped"}

// source returns a package with every kind of origin, of which only the URL is the given one.
func source(url, hash string) Package {
	return Package{Name: "top", Version: "1.0", Skip: []string{"/tests"}, Origins: []Origin{
		{Debian: "pool/main/t/top/top_1+0.orig.tar.gz", SHA256: hash},
		{Conda: "top=1.0", Contents: sum([]byte(sum([]byte("int a;")) + "  a.c\n"))},
		{Platform: "plan9/mips", URL: url + ".elsewhere", SHA256: hash},
		{URL: url, SHA256: hash},
	}}
}

func fetched(t *testing.T, f Fetcher, p Package) {
	t.Helper()
	parent := t.TempDir()
	if err := f.Source(t.Context(), p, parent+"/src", nil); err != nil {
		t.Fatal(err)
	}
	got := treetest.Read(t, parent)
	if delete(got, "src/tests/"); !maps.Equal(got, map[string]string{"src/": "", "src/a.c": "int a;"}) {
		t.Errorf("unpacked %q", got)
	}
}

func TestAMachineWithNoClientsUsesTheMakersSite(t *testing.T) {
	machine(t, nil)
	for _, extension := range []string{".gz", ".xz"} {
		archive := pack(t, extension, sources)
		url, requests := maker(t, "top.tar"+extension, archive)
		if fetched(t, quiet, source(url, sum(archive))); requests.Load() != 1 {
			t.Errorf("%d requests", requests.Load())
		}
	}
}

func TestEarlierRoutesSpareTheMakersSite(t *testing.T) {
	archive := pack(t, ".gz", sources)
	folder := treetest.Make(t, map[string]string{"top.tar.gz": string(archive)})
	const indexes = "echo 'nodistro http://other.invalid/'; echo 'bookworm-security http://other.invalid/'; echo 'bookworm http://mirror.invalid/debian/'"
	for name, c := range map[string]struct {
		folder   string
		programs map[string]string
	}{
		"folder": {folder, nil},
		"apt": {"", map[string]string{
			"apt-get":    indexes,
			"apt-helper": `[ "$2" = http://mirror.invalid/debian/pool/main/t/top/top_1%2b0.orig.tar.gz ] && cp ` + folder + `/top.tar.gz "$3"`,
		}},
		"conda, after a bad download": {"", map[string]string{
			"apt-get": indexes, "apt-helper": `echo tampered > "$3"`,
			"mamba": `mkdir -p "$5/tests" && printf 'int a;' > "$5/a.c" && echo unverified > "$5/tests/x"`,
		}},
	} {
		t.Run(name, func(t *testing.T) {
			machine(t, c.programs)
			url, requests := maker(t, "top.tar.gz", archive)
			if fetched(t, Fetcher{c.folder, quiet.Report}, source(url, sum(archive))); requests.Load() != 0 {
				t.Error("the maker's site was asked")
			}
		})
	}
}

func TestPipIsOnlyAskedWhereASourceReleaseIs(t *testing.T) {
	archive := pack(t, ".gz", sources)
	url, _ := maker(t, "top-1.0.tar.gz", archive)
	machine(t, map[string]string{"pip": `[ "$1" = index ] && echo "Found link ` + url + `#sha256=0 (from elsewhere), version: 1.0"`})
	p := source("", "")
	p.Origins = []Origin{{Index: "top-1.0.tar.gz", SHA256: sum(archive)}}
	fetched(t, quiet, p)
	for want, origin := range map[string]Origin{"its SHA-256 is": {Index: "top-1.0.tar.gz", SHA256: sum(nil)}, "not listed": {Index: "top-2.0.tar.gz", SHA256: sum(archive)}} {
		p.Origins = []Origin{origin}
		if err := quiet.Source(t.Context(), p, t.TempDir()+"/src", nil); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q is missing from: %v", want, err)
		}
	}
}

func TestFailuresSayWhatToRun(t *testing.T) {
	machine(t, map[string]string{"conda": `mkdir -p "$5" && echo other > "$5/a.c"`})
	good, climbing := pack(t, ".gz", sources), pack(t, ".gz", map[string]string{"../../evil": "x"})
	for want, c := range map[string]struct {
		served, pinned []byte
		suffix         string
	}{
		"its SHA-256 is": {climbing, good, ""},
		"404 Not Found":  {good, good, "x"},
		"outside itself": {climbing, climbing, ""},
	} {
		url, _ := maker(t, "top.tar.gz", c.served)
		parent := t.TempDir()
		err := quiet.Source(t.Context(), source(url+c.suffix, sum(c.pinned)), parent+"/deep/src", nil)
		for _, part := range []string{want, "apt-get is not on PATH", "SHA-256 of its contents", "curl -fL", FolderVariable} {
			if err == nil || !strings.Contains(err.Error(), part) {
				t.Errorf("%q is missing from: %v", part, err)
			}
		}
		if left := treetest.Read(t, parent); len(left) > 1 {
			t.Errorf("left behind: %q", left)
		}
	}
}

func TestTools(t *testing.T) {
	const program = "#!/bin/sh\necho 2.5"
	archive := pack(t, ".xz", map[string]string{"cc": program})
	url, _ := maker(t, "cc.tar.xz", archive)
	tool := Package{Name: "cc", Version: "2.5", Probe: []string{"version"}, Origins: []Origin{
		{Conda: "cc=2.5", Within: "bin/cc"}, {Pip: "cc==2.5", Within: "wheel/cc"}, {URL: url, SHA256: sum(archive), Within: "cc"},
	}}
	wheel := treetest.Make(t, map[string]string{"cc.whl": string(pack(t, ".whl", map[string]string{"wheel/cc": program}))})
	for want, programs := range map[string]map[string]string{
		"cc":       {"cc": "echo 2.6", "micromamba": `mkdir -p "$5/bin" && printf '#!/bin/sh\necho 3' > "$5/bin/cc" && chmod +x "$5/bin/cc"`},
		"wheel/cc": {"pip": `cp ` + wheel + `/cc.whl "$8"`},
	} {
		machine(t, programs)
		dir := t.TempDir() + "/tool"
		if _, found := OnPath(t.Context(), tool); found {
			t.Error("another version on PATH was taken")
		}
		if err := quiet.Tool(t.Context(), tool, dir); err != nil || Installed(tool, dir) != dir+"/"+want {
			t.Errorf("installed %q, want %s: %v", Installed(tool, dir), want, err)
		}
	}
	machine(t, map[string]string{"cc": "echo 2.5"})
	if _, found := OnPath(t.Context(), tool); !found {
		t.Error("the right version on PATH was not found")
	}
	if tool.Origins = tool.Origins[:1]; !strings.Contains(fmt.Sprint(quiet.Tool(t.Context(), tool, t.TempDir()+"/tool")), "micromamba create -y") {
		t.Error("the error does not say how to install it")
	}
}
