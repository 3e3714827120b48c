package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/belljar/belljar/engine/internal/guard"
	"github.com/belljar/belljar/engine/internal/store"
	"github.com/belljar/belljar/engine/internal/vfs"
	"github.com/belljar/belljar/policy"
)

// OutFolder is a folder of the host's that receives the files of results.
type OutFolder struct {
	policy    *policy.Policy
	engine    *Engine
	protected guard.Paths
}

// OutFolder creates a folder if need be, and fixes where it is. Call it before the run, which could
// otherwise put a link in its place. pol is the run's policy.
//
// The guest chose the names of its files, so they pass the same resolver as its own writes did. No link
// leads out of the folder, and nothing in it is changed that is protected, that a deny rule matches, or
// that is another mount without write access. The limits apply again.
func (e *Engine) OutFolder(folder string, pol *policy.Policy) (*OutFolder, error) {
	folder, err := filepath.Abs(folder) // so that a leading ~ is a name like any other
	if err == nil {
		err = os.MkdirAll(folder, 0o777)
	}
	if err != nil {
		return nil, err
	}
	run := pol.Spec()
	spec := policy.Spec{Mounts: []policy.Mount{{Host: folder, Guest: workFolder, Access: policy.Write}}, Deny: run.Deny, Limits: run.Limits}
	spec.Limits.OpenFiles = 1
	for _, m := range slices.DeleteFunc(run.Mounts, func(m policy.Mount) bool { return m.Guest == workFolder }) {
		if _, m.Host = m.HostPaths(); m.Access == policy.Review {
			m.Access = policy.Read
		}
		spec.Mounts = append(spec.Mounts, m)
	}
	target, err := policy.New(spec)
	if err != nil {
		return nil, err
	}
	return &OutFolder{target, e, guard.Of(pol)}, nil
}

// Save copies a result's files into the folder, replacing files of the same names. One that is refused
// does not stop the others. It takes no longer than the policy's timeout, or a minute if that is more.
func (o *OutFolder) Save(ctx context.Context, result *Result) error {
	ctx, cancel := context.WithTimeout(ctx, max(o.policy.Limits().Timeout, time.Minute))
	defer cancel()
	var refusal vfs.LastDenial
	files, err := vfs.New(vfs.Config{Policy: o.policy, Guard: o.engine.guarded.Load().With(o.protected), Observer: &refusal, Alive: func() bool { return ctx.Err() == nil }})
	if err != nil {
		return err
	}
	defer files.Close()
	s := saver{files, files.Preopen("/")}
	var failures []error
	for _, file := range result.Files {
		if ctx.Err() != nil {
			return errors.Join(append(failures, fmt.Errorf("%.200q and later files were not saved: %w", file.Path, ctx.Err()))...)
		}
		if errno := s.save(file); errno != store.OK && len(failures) < maxDenials {
			failures = append(failures, fmt.Errorf("%.200q was not saved: %s", file.Path, refusal.Explain(errno)))
		}
	}
	return errors.Join(failures...)
}

type saver struct {
	*vfs.FS
	root *vfs.Handle
}

func (s saver) makeFolder(name string) store.Errno {
	errno := s.Mkdir(s.root, "."+name)
	if errno == store.ENOENT && name != workFolder {
		if errno = s.makeFolder(path.Dir(name)); errno == store.OK {
			errno = s.Mkdir(s.root, "."+name)
		}
	}
	return errno
}

func (s saver) save(file File) store.Errno {
	if file.contents == nil {
		return store.ENOENT
	}
	flags := vfs.Flags{Write: true, Create: true, Truncate: true, Follow: true}
	h, errno := s.Open(s.root, "."+file.Path, flags)
	if errno == store.ENOENT {
		if errno = s.makeFolder(path.Dir(file.Path)); errno == store.OK {
			h, errno = s.Open(s.root, "."+file.Path, flags)
		}
	}
	if errno != store.OK {
		return errno
	}
	defer h.Close()
	contents, buffer := file.Open(), make([]byte, min(file.Size, 1<<20))
	for offset := int64(0); offset < file.Size && errno == store.OK; {
		n, _ := io.ReadFull(contents, buffer)
		if n == 0 {
			break
		}
		_, offset, errno = h.WriteAt(buffer[:n], offset)
	}
	return errno
}
