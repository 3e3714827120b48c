package engine

import (
	"fmt"
	"slices"
	"time"

	"github.com/belljar/belljar/engine/changes"
	"github.com/belljar/belljar/engine/internal/guard"
	"github.com/belljar/belljar/engine/internal/staged"
	"github.com/belljar/belljar/engine/internal/vfs"
	"github.com/belljar/belljar/policy"
)

// Changes names what a run wrote to mounts under review. Package changes shows and applies it.
type Changes struct {
	ID    string         `json:"id"`
	Files []changes.File `json:"files"`
}

// reviewStore returns nil if a policy stages nothing. It is opened before the run, whose work would
// be lost if it then failed.
func (e *Engine) reviewStore(pol *policy.Policy) (*staged.Store, error) {
	if !slices.ContainsFunc(pol.Mounts(), func(m policy.Mount) bool { return m.Access == policy.Review }) {
		return nil, nil
	}
	sets, err := staged.OpenStore(e.stateDir)
	if err == nil {
		err = sets.MakeRoom()
	}
	return &sets, err
}

// stage keeps what the guest wrote however the run ended: the reviewer is told how.
func (r *running) stage(sets *staged.Store, files *vfs.FS) error {
	spec := r.Policy.Spec()
	manifest := &staged.Manifest{
		Call: r.result.ID, Status: string(r.result.Status), Created: time.Now().UTC(),
		Mounts: spec.Mounts, Deny: spec.Deny, Protected: r.module.engine.guarded.Load().With(guard.Of(r.Policy)),
	}
	for i, m := range manifest.Mounts {
		_, manifest.Mounts[i].Host = m.HostPaths()
	}
	id, err := sets.Add(manifest, files.Staged())
	if err != nil {
		return fmt.Errorf("staging the changes: %w", err)
	} else if id == "" {
		return nil
	}
	r.result.Changes = &Changes{ID: id}
	manifest.Summarize(func(f changes.File, _, _ *staged.Version) {
		record := r.result.Changes
		if len(record.Files) == maxListedFiles {
			r.result.Truncated.Changes++
		} else {
			record.Files = append(record.Files, f)
		}
	})
	return nil
}
