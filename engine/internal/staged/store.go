package staged

import (
	"archive/zip"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/uuid"

	"github.com/belljar/belljar/internal/atomicfile"
	"github.com/belljar/belljar/internal/userdir"
)

// State is how far a set has come.
type State string

// The states. Each but the first is also the suffix of its marker.
const (
	Pending  State = "pending"
	Applying State = "applying" // and was interrupted, unless the store is locked
	Applied  State = "applied"
)

const (
	archiveSuffix = "zip"

	// A run that could stage more is refused beyond these.
	maxWaiting      = 1000
	maxWaitingBytes = 8 << 30
	// An applied set can still be shown for this long.
	keepApplied = 7 * 24 * time.Hour
)

// Store is the folder of sets.
type Store struct{ dir string }

// OpenStore returns the store in a state folder, or in the user's if that is "".
func OpenStore(stateDir string) (Store, error) {
	state, err := userdir.State(stateDir)
	if err == nil {
		err = userdir.Ensure(state)
	}
	if err != nil {
		return Store{}, err
	}
	s := Store{filepath.Join(state, "changes")}
	return s, os.MkdirAll(s.dir, 0o700)
}

// StateDir returns the folder that the store is in.
func (s Store) StateDir() string { return filepath.Dir(s.dir) }

func (s Store) path(id, suffix string) string { return filepath.Join(s.dir, id+"."+suffix) }

// IDs lists the sets.
func (s Store) IDs() (ids []string, err error) {
	entries, err := os.ReadDir(s.dir)
	for _, entry := range entries {
		if id, ok := strings.CutSuffix(entry.Name(), "."+archiveSuffix); ok {
			ids = append(ids, id)
		}
	}
	return ids, err
}

// MakeRoom drops sets that were applied long ago, and fails if too many are still waiting.
func (s Store) MakeRoom() error {
	ids, err := s.IDs()
	var count, size int64
	for _, id := range ids {
		marker, unapplied := os.Stat(s.path(id, string(Applied)))
		if info, err := os.Stat(s.path(id, archiveSuffix)); unapplied != nil && err == nil {
			count, size = count+1, size+info.Size()
		} else if unapplied == nil && time.Since(marker.ModTime()) > keepApplied {
			_ = s.Remove(id)
		}
	}
	if count >= maxWaiting || size >= maxWaitingBytes {
		return fmt.Errorf("%d sets of changes (%d MiB) await review; apply or discard some first: see `belljar changes list`", count, size>>20)
	}
	return err
}

// Lock excludes other processes that apply or discard.
func (s Store) Lock(ctx context.Context) (unlock func(), err error) {
	lock := flock.New(filepath.Join(s.dir, "lock"))
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return nil, err
	}
	return func() { _ = lock.Close() }, nil
}

// State takes a marker that cannot be looked at to be there, so that nothing is applied twice.
func (s Store) State(id string) State {
	for _, state := range []State{Applied, Applying} {
		if _, err := os.Lstat(s.path(id, string(state))); !errors.Is(err, fs.ErrNotExist) {
			return state
		}
	}
	return Pending
}

// Mark moves a set on to a later state, durably.
func (s Store) Mark(id string, state State) error {
	if err := atomicfile.WriteBytes(s.path(id, string(state)), 0o600, nil); err != nil {
		return err
	}
	if dir, err := os.Open(s.dir); err == nil {
		_ = errors.Join(dir.Sync(), dir.Close()) // not every system can
	}
	return nil
}

// Remove forgets a set. The archive goes first, so that it never outlives its markers.
func (s Store) Remove(id string) error {
	if err := uuid.Validate(id); err != nil {
		return unknown(id)
	}
	if err := os.Remove(s.path(id, archiveSuffix)); errors.Is(err, fs.ErrNotExist) {
		return unknown(id)
	} else if err != nil {
		return err
	}
	return errors.Join(os.RemoveAll(s.path(id, string(Applying))), os.RemoveAll(s.path(id, string(Applied))))
}

// ErrUnknown is wrapped by the error for an ID that the store does not have.
var ErrUnknown = errors.New("there is no such set of changes")

func unknown(id string) error {
	return fmt.Errorf("%.40q: %w; see `belljar changes list`", id, ErrUnknown)
}

// Archive is an open set, whose manifest has been checked against its ID.
type Archive struct {
	Manifest
	*zip.ReadCloser
}

// Open opens a set.
func (s Store) Open(id string) (*Archive, error) {
	if uuid.Validate(id) != nil {
		return nil, unknown(id)
	}
	r, err := zip.OpenReader(s.path(id, archiveSuffix))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, unknown(id)
	} else if err != nil {
		return nil, fmt.Errorf("the set %s is damaged (%w); discard it", id, err)
	}
	a := &Archive{ReadCloser: r}
	text, err := fs.ReadFile(r, manifestEntry)
	var version struct{ Format int }
	switch {
	case err == nil && json.Unmarshal(text, &version) == nil && version.Format > formatVersion:
		err = fmt.Errorf("the set %s was made by a newer belljar", id)
	case err != nil || identify(text) != id || json.Unmarshal(text, &a.Manifest) != nil:
		err = fmt.Errorf("the set %s is damaged or has been altered; discard it", id)
	}
	if err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return a, nil
}

// Contents returns a version's contents, checked against its hash. They are nil if they were not kept.
func (a *Archive) Contents(v *Version) ([]byte, error) {
	if v == nil || v.Size == 0 {
		return []byte{}, nil
	}
	entry, err := a.Open(v.SHA256)
	if err != nil {
		return nil, nil // not kept
	}
	defer entry.Close()
	data := make([]byte, v.Size)
	if _, err := io.ReadFull(entry, data); err != nil || fmt.Sprintf("%x", sha256.Sum256(data)) != v.SHA256 {
		return nil, errors.New("the set is damaged or has been altered; discard it")
	}
	return data, nil
}
