package engine

import (
	"cmp"
	"errors"
	"strings"

	"github.com/belljar/belljar/engine/internal/store"
	"github.com/belljar/belljar/engine/internal/vfs"
	"github.com/belljar/belljar/policy"
)

// Explain says whether a guest could Read or Write an absolute guest path as the host's files are now,
// and returns the path after links. It asks the resolver that guests use, and changes nothing. The path
// need not exist. Limits and the scratch folders are no part of the answer.
func (e *Engine) Explain(pol *policy.Policy, want policy.Access, path string) (d policy.Decision, resolved string, err error) {
	if !strings.HasPrefix(path, "/") {
		return d, "", errors.New("give an absolute path, as the guest would see it")
	}
	var refusal vfs.LastDenial
	files, err := vfs.New(vfs.Config{Policy: pol, Guard: *e.guarded.Load(), Observer: &refusal, Alive: func() bool { return true }})
	if err != nil {
		return d, "", err
	}
	defer files.Close()
	resolved, errno := files.Try(want, path)
	if errno != store.OK {
		return policy.Decision{Rule: refusal.Rule, Reason: cmp.Or(refusal.Reason, errno.String())}, cmp.Or(refusal.Path, path), nil
	}
	return pol.Decide(want, resolved), resolved, nil
}
