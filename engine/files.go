package engine

import (
	"cmp"
	"errors"
	"io"
	"path"
	"strings"

	"github.com/belljar/belljar/engine/internal/memfs"
	"github.com/belljar/belljar/engine/internal/store"
	"github.com/belljar/belljar/engine/internal/vfs"
)

// File is a file that a guest wrote in /work.
type File struct {
	Path      string `json:"path"`
	Size      int64  `json:"size"`
	MediaType string `json:"media_type"` // going by the name

	contents store.File
}

// Open returns a reader of the contents, which are held in memory for as long as the File is.
func (f File) Open() io.Reader {
	if f.contents == nil {
		return noContents{}
	}
	return store.Reader(f.contents)
}

type noContents struct{}

func (noContents) Read([]byte) (int, error) {
	return 0, errors.New("a result that came from JSON does not hold its files' contents")
}

// mediaTypes is fixed, since the system's tables would make results differ between machines.
var mediaTypes = map[string]string{
	".csv": "text/csv", ".tsv": "text/tab-separated-values", ".txt": "text/plain", ".log": "text/plain",
	".md": "text/markdown", ".html": "text/html", ".htm": "text/html", ".css": "text/css", ".js": "text/javascript",
	".py": "text/x-python", ".json": "application/json", ".jsonl": "application/jsonl", ".xml": "application/xml",
	".yaml": "application/yaml", ".yml": "application/yaml", ".toml": "application/toml", ".pdf": "application/pdf",
	".png": "image/png", ".jpg": "image/jpeg", ".jpeg": "image/jpeg", ".gif": "image/gif", ".webp": "image/webp",
	".svg": "image/svg+xml", ".wav": "audio/wav", ".zip": "application/zip", ".gz": "application/gzip",
	".tar": "application/x-tar", ".sqlite": "application/vnd.sqlite3",
	".xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}

func (r *Result) listFiles(scratch *memfs.FS) {
	scratch.Written(workFolder[1:], vfs.MaxPath, func(name string, size int64, contents store.File) {
		mediaType := cmp.Or(mediaTypes[strings.ToLower(path.Ext(name))], "application/octet-stream")
		r.Files = append(r.Files, File{workFolder + "/" + name, size, mediaType, contents})
	})
}
