// Package changes shows, applies and discards what guests wrote to mounts with `access: review`.
//
// A run's writes are one set, named by the ID in its result. A set never changes, and is applied at
// most once.
package changes

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/belljar/belljar/engine/internal/staged"
)

// ErrUnknown means that no set has the ID: it never existed, was discarded, or was applied long ago.
var ErrUnknown = staged.ErrUnknown

// ErrRefused means that a set cannot be applied or discarded as things stand. The error says why.
var ErrRefused = errors.New("refused")

// File is one change of a set. Its Change is new, changed, deleted or renamed; its Kind is file,
// folder or link; and its Path, and From for a rename, are guest paths.
type File = staged.Summary

// Set describes a set of changes.
type Set struct {
	ID      string    `json:"id"`
	State   string    `json:"state"`  // pending, applying (it was interrupted) or applied
	Status  string    `json:"status"` // how the run that made it ended
	Created time.Time `json:"created"`
	// Mounts gives the host path of each guest path that was under review.
	Mounts map[string]string `json:"mounts"`
	Files  []File            `json:"files"`
}

// Store is the sets in one state folder. Any number of goroutines and processes can share it.
type Store struct{ sets staged.Store }

// Open returns the store in a state folder, which is as in engine.Options.
func Open(stateDir string) (*Store, error) {
	sets, err := staged.OpenStore(stateDir)
	if err != nil {
		return nil, err
	}
	return &Store{sets}, nil
}

// Describe describes one set.
func (s *Store) Describe(id string) (Set, error) {
	a, err := s.sets.Open(id)
	if err != nil {
		return Set{}, err
	}
	defer a.Close()
	set := Set{ID: id, State: string(s.sets.State(id)), Status: a.Status, Created: a.Created, Mounts: reviewed(&a.Manifest)}
	a.Summarize(func(f File, _, _ *staged.Version) { set.Files = append(set.Files, f) })
	return set, nil
}

// List describes the sets, oldest first. One that cannot be read is in the error, and not in the list.
func (s *Store) List() ([]Set, error) {
	ids, err := s.sets.IDs()
	sets := []Set{}
	for _, id := range ids {
		if set, unreadable := s.Describe(id); unreadable == nil {
			sets = append(sets, set)
		} else {
			err = errors.Join(err, unreadable)
		}
	}
	slices.SortFunc(sets, func(a, b Set) int { return a.Created.Compare(b.Created) })
	return sets, err
}

// Discard forgets a set that has not been applied, even in part.
func (s *Store) Discard(ctx context.Context, id string) error {
	unlock, err := s.sets.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	switch s.sets.State(id) {
	case staged.Applied:
		return fmt.Errorf("%w: the set has been applied, and discarding it would undo nothing", ErrRefused)
	case staged.Applying:
		return fmt.Errorf("%w: the set is partly applied, and may hold the only copy of a file; apply it again to finish", ErrRefused)
	}
	return s.sets.Remove(id)
}
