package staged

import (
	"archive/zip"
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/belljar/belljar/engine/internal/overlay"
	"github.com/belljar/belljar/engine/internal/store"
	"github.com/belljar/belljar/internal/atomicfile"
)

var kinds = map[store.Kind]string{store.Regular: File, store.Directory: Folder, store.Symlink: Link}

// VersionOf describes what was found on the host, or returns nil if nothing was.
func VersionOf(b overlay.Before) *Version {
	if !b.Found {
		return nil
	}
	return &Version{Kind: kinds[b.Kind], Size: b.Size, SHA256: b.SHA256, Binary: b.Binary, Owner: &b.Owner}
}

// nulFinder notes whether what is written to it has a NUL, as text does not.
type nulFinder struct{ found *bool }

func (n nulFinder) Write(p []byte) (int, error) {
	*n.found = *n.found || bytes.IndexByte(p, 0) >= 0
	return len(p), nil
}

// Add completes m with the changes that make a difference, and stores it. The ID is "" if none does.
func (s Store) Add(m *Manifest, changes []overlay.Change) (id string, err error) {
	contents := map[string]func() io.Reader{}
	vacated := map[string]bool{}
	for _, c := range changes {
		vacated[c.Path] = c.Before.Found && !c.Exists
	}
	for _, c := range changes {
		e := Entry{Path: c.Path, Before: VersionOf(c.Before), Stale: c.Before.Stale}
		if c.Exists {
			e.After = &Version{Kind: kinds[c.Kind], Owner: c.Owner}
		}
		if c.Data != nil {
			sum := sha256.New()
			e.After.Size, _ = io.Copy(io.MultiWriter(sum, nulFinder{&e.After.Binary}), store.Reader(c.Data)) // from memory
			e.After.SHA256 = fmt.Sprintf("%x", sum.Sum(nil))
		}
		if e.Before.Same(e.After) {
			continue
		}
		if c.Data != nil {
			contents[e.After.SHA256] = func() io.Reader { return store.Reader(c.Data) }
			if e.Before == nil && vacated[c.Origin] {
				e.From = c.Origin
			}
		}
		if c.Before.Text != nil {
			contents[e.Before.SHA256] = func() io.Reader { return bytes.NewReader(c.Before.Text) }
		}
		m.Entries = append(m.Entries, e)
	}
	if m.Entries == nil {
		return "", nil
	}
	slices.SortFunc(m.Entries, func(a, b Entry) int { return cmp.Compare(a.Path, b.Path) })
	m.Format = formatVersion
	text, err := json.MarshalIndent(m, "", "  ")
	if err != nil {
		return "", err
	}
	contents[manifestEntry] = func() io.Reader { return bytes.NewReader(text) }

	id = identify(text)
	return id, atomicfile.Write(s.path(id, archiveSuffix), 0o600, func(to io.Writer) error {
		w := zip.NewWriter(to)
		for _, name := range slices.Sorted(maps.Keys(contents)) {
			entry, err := w.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Store})
			if err == nil {
				_, err = io.Copy(entry, contents[name]())
			}
			if err != nil {
				return err
			}
		}
		return w.Close()
	})
}
