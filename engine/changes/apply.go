package changes

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/belljar/belljar/engine/internal/guard"
	"github.com/belljar/belljar/engine/internal/staged"
	"github.com/belljar/belljar/engine/internal/store"
	"github.com/belljar/belljar/engine/internal/vfs"
	"github.com/belljar/belljar/policy"
)

// Apply makes a set's changes on the host, through the same resolver and rules as bound the guest.
//
// It first checks every path, and changes nothing if one is not as it was when the guest ran. Each
// file is then replaced whole. If that is interrupted, even by a crash, Apply can be called again to
// finish; the set holds all the new contents until then.
func (s *Store) Apply(ctx context.Context, id string) error {
	unlock, err := s.sets.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	archive, err := s.sets.Open(id)
	if err != nil {
		return err
	}
	defer archive.Close()
	state := s.sets.State(id)
	if state == staged.Applied {
		return fmt.Errorf("%w: the set has already been applied", ErrRefused)
	}
	a := &applier{Archive: archive, temp: ".belljar-" + id, resumed: state == staged.Applying, entries: map[string]*staged.Entry{}}
	if err := a.mount(ctx, s.sets.StateDir()); err != nil {
		return fmt.Errorf("%w: %w", ErrRefused, err)
	}
	defer a.files.Close()
	if err := a.check(); err != nil {
		return err
	}
	if err := s.sets.Mark(id, staged.Applying); err != nil {
		return err
	}
	if err := a.change(ctx); err != nil {
		return fmt.Errorf("the set is partly applied: %w; apply it again to finish", err)
	}
	return s.sets.Mark(id, staged.Applied)
}

type applier struct {
	*staged.Archive
	entries  map[string]*staged.Entry
	reviewed map[string]string
	files    *vfs.FS
	refusal  vfs.LastDenial
	temp     string
	resumed  bool
}

func reviewed(m *staged.Manifest) map[string]string {
	hosts := map[string]string{}
	for _, mount := range m.Mounts {
		if mount.Access == policy.Review {
			hosts[mount.Guest] = mount.Host
		}
	}
	return hosts
}

// mount rebuilds the guest's view, in which only what was under review can now be written.
func (a *applier) mount(ctx context.Context, stateDir string) error {
	a.reviewed = reviewed(&a.Manifest)
	spec := policy.Spec{Deny: a.Deny}
	for _, m := range a.Mounts {
		if _, err := os.Lstat(m.Host); err != nil && m.Access != policy.Review {
			continue
		}
		if m.Access == policy.Review {
			m.Access = policy.Write
		}
		spec.Mounts = append(spec.Mounts, m)
	}
	pol, err := policy.New(spec)
	if err != nil {
		return err
	}
	for _, m := range pol.Mounts() {
		if _, resolved := m.HostPaths(); resolved != m.Host {
			return fmt.Errorf("%s now leads to %s", m.Host, resolved)
		}
	}
	protected := guard.Standard().With(a.Protected).With(guard.Paths{Hidden: []string{stateDir}})
	a.files, err = vfs.New(vfs.Config{Policy: pol, Guard: protected, Observer: &a.refusal, Alive: func() bool { return ctx.Err() == nil }})
	return err
}

func is(v *staged.Version, kind string) bool { return v != nil && v.Kind == kind }

// changesOwner is true of a file that brings other permissions than those of the one it replaces.
func changesOwner(before, after *staged.Version) bool {
	return before != nil && before.Owner != nil && after.Owner != nil && *before.Owner != *after.Owner
}

// at calls use with an entry's place and what is there, if that is what the entry expects.
func (a *applier) at(e *staged.Entry, use func(vfs.Target, *staged.Version) store.Errno) error {
	inPlace := is(e.Before, staged.File) && is(e.After, staged.File)
	target, errno := a.files.Reach(e.Path, is(e.After, staged.Folder) || e.After == nil && is(e.Before, staged.Folder), !inPlace && !is(e.After, staged.Folder))
	defer target.Close()
	var now *staged.Version
	if errno == store.OK {
		found, failed := target.Examine()
		now, errno = staged.VersionOf(found), failed
	}
	switch {
	case errno != store.OK:
	case a.reviewed[target.Mount()] == "":
		return fmt.Errorf("%q was not under review", e.Path)
	case e.Stale:
		return fmt.Errorf("%q changed on the host while the guest was working on it", e.Path)
	// After an interruption, a path may also be done, or half-way from one kind to another.
	case !now.Same(e.Before) && (!a.resumed || now != nil && !now.Same(e.After)):
		return fmt.Errorf("%q has changed on the host", e.Path)
	default:
		errno = use(target, now)
	}
	if errno != store.OK {
		return fmt.Errorf("%q: %s", e.Path, a.refusal.Explain(errno))
	}
	return nil
}

func (a *applier) check() error {
	for i, e := range a.Entries {
		a.entries[e.Path] = &a.Entries[i]
	}
	var problems []string
	var links []string // that are still there, and will give way to folders
	for i := range a.Entries {
		e := &a.Entries[i]
		if contents, err := a.Contents(e.After); contents == nil {
			return errors.Join(fmt.Errorf("%w: the contents of %q cannot be read from the set", ErrRefused, e.Path), err)
		}
		if slices.ContainsFunc(links, func(link string) bool { return strings.HasPrefix(e.Path, link+"/") }) {
			continue
		}
		var problem error
		err := a.at(e, func(target vfs.Target, now *staged.Version) store.Errno {
			if parent := a.entries[path.Dir(e.Path)]; e.After != nil && !target.HasParent() && (parent == nil || !is(parent.After, staged.Folder)) {
				problem = fmt.Errorf("the folder of %q is gone from the host", e.Path)
			}
			if is(now, staged.Link) && is(e.After, staged.Folder) {
				links = append(links, e.Path)
			}
			if errno := target.MayChange(); errno != store.OK && !now.Same(e.After) {
				return errno
			}
			if !is(now, staged.Folder) || is(e.After, staged.Folder) {
				return store.OK
			}
			return target.Names(func(name string) bool {
				if inner := a.entries[path.Join(e.Path, name)]; inner == nil || inner.After != nil {
					problem = fmt.Errorf("%q has gained %q on the host", e.Path, name)
				}
				return problem == nil
			})
		})
		if err = errors.Join(err, problem); err != nil {
			problems = append(problems, err.Error())
		}
	}
	if problems == nil {
		return nil
	}
	advice := "nothing was changed; put that right, or discard this set and run the code again"
	if a.resumed {
		advice = "the set is partly applied; move these out of the way, and apply it again"
	}
	return fmt.Errorf("%w:\n  %s\n%s", ErrRefused, strings.Join(problems[:min(len(problems), 20)], "\n  "), advice)
}

// change first clears the way, deepest first, and then builds. Each step looks again at what is there.
func (a *applier) change(ctx context.Context) error {
	for _, e := range slices.Backward(a.Entries) {
		if e.Before == nil || is(e.After, e.Before.Kind) {
			continue
		}
		if err := errors.Join(ctx.Err(), a.at(&e, func(target vfs.Target, now *staged.Version) store.Errno {
			if !now.Same(e.Before) {
				return store.OK
			}
			return target.Remove()
		})); err != nil {
			return err
		}
	}
	a.resumed = true
	for _, e := range a.Entries {
		if e.After == nil {
			continue
		}
		contents, err := a.Contents(e.After)
		if err = errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		if err := a.at(&e, func(target vfs.Target, now *staged.Version) store.Errno {
			switch {
			case now.Same(e.After):
				return store.OK
			case e.After.Kind == staged.Folder:
				return target.Mkdir(e.After.Owner)
			}
			owner := e.After.Owner
			if is(now, staged.File) && !changesOwner(e.Before, e.After) {
				owner = target.Owner() // as it is now, in case that alone has changed
			}
			return target.Replace(a.temp, bytes.NewReader(contents), owner)
		}); err != nil {
			return err
		}
	}
	return nil
}
