// Package staged stores sets of changes that await review.
//
// A set is one zip archive, changes/ID.zip in the state folder. It holds manifest.json, and each
// file's contents under its SHA-256. The ID is made from the manifest's hash, so an ID cannot come to
// mean anything else. Empty files beside the archive mark that applying has begun, or has ended.
package staged

import (
	"crypto/sha256"
	"time"

	"github.com/google/uuid"

	"github.com/belljar/belljar/engine/internal/guard"
	"github.com/belljar/belljar/engine/internal/store"
	"github.com/belljar/belljar/policy"
)

const (
	formatVersion = 1
	manifestEntry = "manifest.json"
)

// Manifest describes a set.
type Manifest struct {
	Format  int       `json:"format"`
	Call    string    `json:"call"`   // the ID of the result
	Status  string    `json:"status"` // how that call ended
	Created time.Time `json:"created"`

	// The rules that bound the guest. Host paths are absolute, and had no links in them.
	Mounts    []policy.Mount `json:"mounts"`
	Deny      []string       `json:"deny,omitempty"`
	Protected guard.Paths    `json:"protected"`

	Entries []Entry `json:"entries"` // in order of path
}

// Entry is the change to one guest path.
type Entry struct {
	Path   string   `json:"path"`
	Before *Version `json:"before"` // nil if nothing was there
	After  *Version `json:"after"`
	// From is where a renamed file was. That path has an entry too.
	From string `json:"from,omitempty"`
	// Stale is true if the host's file changed between the guest's reading it and changing it.
	Stale bool `json:"stale,omitempty"`
}

// The kinds of Version.
const (
	File   = "file"
	Folder = "folder"
	Link   = "link" // only ever before
)

// Version is what is at a path. The archive always has the contents of a file that comes after, and
// has those of one that came before if it is text and there was room.
type Version struct {
	Kind   string       `json:"kind"`
	Size   int64        `json:"size,omitempty"`
	SHA256 string       `json:"sha256,omitempty"`
	Binary bool         `json:"binary,omitempty"`
	Owner  *store.Owner `json:"owner,omitempty"`
}

// Same compares contents. Either may be nil.
func (v *Version) Same(w *Version) bool {
	if v == nil || w == nil {
		return v == w
	}
	return v.Kind == w.Kind && v.SHA256 == w.SHA256
}

// Summary is one line of what a set does.
type Summary struct {
	Path   string `json:"path"`
	Change string `json:"change"` // new, changed, deleted or renamed
	From   string `json:"from,omitempty"`
	Kind   string `json:"kind"` // file, folder or link
}

// Summarize shows a rename as one change. Each summary comes with the two versions to compare.
func (m *Manifest) Summarize(yield func(s Summary, before, after *Version)) {
	sources := map[string]*Version{}
	for _, e := range m.Entries {
		sources[e.From] = nil
	}
	for _, e := range m.Entries {
		if _, moved := sources[e.Path]; moved {
			sources[e.Path] = e.Before
		}
	}
	for _, e := range m.Entries {
		switch _, moved := sources[e.Path]; {
		case e.From != "":
			yield(Summary{e.Path, "renamed", e.From, File}, sources[e.From], e.After)
		case e.Before != nil && e.After != nil && e.Before.Kind == e.After.Kind:
			yield(Summary{e.Path, "changed", "", File}, e.Before, e.After)
		default:
			if e.Before != nil && !moved {
				yield(Summary{e.Path, "deleted", "", e.Before.Kind}, e.Before, nil)
			}
			if e.After != nil {
				yield(Summary{e.Path, "new", "", e.After.Kind}, nil, e.After)
			}
		}
	}
}

func identify(manifest []byte) string {
	return uuid.NewHash(sha256.New(), uuid.Nil, manifest, 8).String()
}
