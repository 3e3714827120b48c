package engine

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/belljar/belljar/engine/internal/memfs"
	"github.com/belljar/belljar/engine/internal/store"
	"github.com/belljar/belljar/engine/internal/vfs"
	"github.com/belljar/belljar/policy"
)

// File is a file that a guest wrote in /work.
type File struct {
	Path      string `json:"path"`
	Size      int64  `json:"size"`
	MediaType string `json:"media_type"` // going by the name

	contents store.File
}

// Open returns a reader of the contents, which are held in memory for as long as the File is.
func (f File) Open() io.Reader { return io.NewSectionReader(readerAt{f.contents}, 0, f.Size) }

type readerAt struct{ file store.File }

func (r readerAt) ReadAt(p []byte, offset int64) (int, error) {
	if r.file == nil {
		return 0, errors.New("this result does not hold the file's contents")
	}
	if n, _ := r.file.ReadAt(p, offset); n < len(p) {
		return n, io.EOF
	}
	return len(p), nil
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

// SaveFiles copies a result's files into a host folder, creating it if need be and replacing files of
// the same names. The guest chose the names, so they pass the same resolver as its own writes did:
// no link leads out of the folder, and nothing protected is changed. pol is the policy of the run,
// whose limits apply again. A file that is refused does not stop the others.
func (e *Engine) SaveFiles(result *Result, folder string, pol *policy.Policy) error {
	folder, err := filepath.Abs(folder) // so that a leading ~ is a name like any other
	if err != nil {
		return err
	}
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	limits := pol.Limits()
	limits.OpenFiles = 1
	target, err := policy.New(policy.Spec{Mounts: []policy.Mount{{Host: folder, Guest: workFolder, Access: policy.Write}}, Limits: limits})
	if err != nil {
		return err
	}
	log := &lastDenial{}
	files, err := vfs.New(vfs.Config{Policy: target, Guard: e.guard(target, pol), Observer: log, Alive: func() bool { return true }})
	if err != nil {
		return err
	}
	defer files.Close()
	root := files.Preopen("/")
	var failures []error
	for _, file := range result.Files {
		log.reason = ""
		if errno := save(files, root, file); errno != store.OK && len(failures) < maxDenials {
			failures = append(failures, fmt.Errorf("%.200q was not saved: %s", file.Path, cmp.Or(log.reason, errno.String())))
		}
	}
	return errors.Join(failures...)
}

type lastDenial struct{ reason string }

func (l *lastDenial) Denied(_, _, _, reason string) { l.reason = reason }

func (*lastDenial) Accessed(_, _ string) {}

func save(files *vfs.FS, root *vfs.Handle, file File) store.Errno {
	if file.contents == nil {
		return store.ENOENT
	}
	name := "." + file.Path
	for end := len("."+workFolder) + 1; end < len(name); end++ {
		if name[end] != '/' {
			continue
		}
		if errno := files.Mkdir(root, name[:end]); errno != store.OK && errno != store.EEXIST {
			return errno
		}
	}
	h, errno := files.Open(root, name, vfs.Flags{Write: true, Create: true, Truncate: true, Follow: true})
	if errno != store.OK {
		return errno
	}
	defer h.Close()
	buffer := make([]byte, min(file.Size, 1<<20))
	for offset := int64(0); offset < file.Size && errno == store.OK; {
		n, _ := file.contents.ReadAt(buffer, offset)
		if n == 0 {
			break
		}
		_, offset, errno = h.WriteAt(buffer[:n], offset)
	}
	return errno
}
