package sandboxed

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/belljar/belljar/engine"
	"github.com/belljar/belljar/policy"
	"github.com/belljar/belljar/runtimes/python"
	"github.com/belljar/belljar/toolkit"
)

const (
	maxSourceFiles = 2000
	maxSourceBytes = 8 << 20
	maxEntries     = 100_000
)

// Functions makes a tool of each @tool function in a Python file, or in the .py files of a folder. They
// are found and run inside the sandbox, under pol. The files are read once, now.
func Functions(ctx context.Context, py *python.Interpreter, path string, pol *policy.Policy) (tools []*toolkit.Tool, err error) {
	pkg, err := readPackage(path)
	if err != nil {
		return nil, err
	}
	library, err := py.Load(ctx, pkg, pol)
	if err == nil && len(library.Functions) == 0 {
		err = errors.New("it has no function marked with @tool")
	}
	checking, err2 := harmless(pol)
	if err = cmp.Or(err, err2); err != nil {
		if len(pkg.Files) == 1 && strings.Contains(err.Error(), "No module named") {
			err = fmt.Errorf("%w\nif it imports the files beside it, name their folder instead", err)
		}
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	version := hashPackage(pkg)
	for i, f := range library.Functions {
		tool := &toolkit.Tool{Sandbox: describe(pol), Run: function{library, i, pol, false}.run, Spec: toolkit.Spec{
			Name: f.Name, Description: f.Description, Parameters: f.Parameters, Version: version, Secret: f.Secret,
			Risk: toolkit.Risk(f.Risk), ApprovalRequired: f.ApprovalRequired, Idempotent: f.Idempotent, MaxRetries: f.MaxRetries,
			Timeout: cmp.Or(time.Duration(min(f.TimeoutSeconds, 1e6)*float64(time.Second)), pol.Limits().Timeout),
		}}
		if f.Checks {
			tool.Check = func(ctx context.Context, in *toolkit.Invocation) error {
				_, err := function{library, i, checking, true}.run(ctx, in)
				return err
			}
		}
		tools = append(tools, tool)
	}
	return tools, nil
}

// harmless returns a policy that can only read, for what runs before approval.
func harmless(pol *policy.Policy) (*policy.Policy, error) {
	spec := pol.Spec()
	for i := range spec.Mounts {
		m := &spec.Mounts[i]
		_, m.Host = m.HostPaths()
		m.Access, m.Links = policy.Read, false
	}
	spec.Tools, spec.Tests = nil, nil
	return policy.New(spec)
}

type function struct {
	library *python.Library
	index   int
	policy  *policy.Policy
	check   bool
}

func (f function) run(ctx context.Context, in *toolkit.Invocation) (any, error) {
	pol, err := within(f.policy, in.Timeout)
	if err != nil {
		return nil, hostFailure(in, err)
	}
	b := newBridge(ctx, in, pol)
	answer, result, err := f.library.Call(ctx, python.FunctionCall{Function: f.index, Arguments: in.Arguments, Check: f.check, Policy: pol, Tools: b})
	if err != nil {
		return nil, hostFailure(in, err)
	}
	b.finish(result)
	switch {
	case result.Status != engine.OK:
		return nil, withCalls(failure(result), b.calls)
	case answer.Invalid != "":
		return nil, &toolkit.Error{Status: toolkit.InvalidArguments, Message: "invalid arguments: " + answer.Invalid}
	case answer.Refused != "":
		return nil, withCalls(&toolkit.Error{Message: answer.Refused}, b.calls)
	}
	return answer.Value, nil
}

// withCalls tells the model what a tool did before it failed.
func withCalls(err *toolkit.Error, calls []InnerCall) error {
	if len(calls) > 0 {
		err.Value = map[string]any{"calls": calls}
	}
	return err
}

var notInNames = regexp.MustCompile(`[^\pL\pN_]`)

// readPackage follows a link only at path itself: what another led to would not be protected.
func readPackage(path string) (python.Package, error) {
	pkg := python.Package{Name: "tools", Files: map[string][]byte{}}
	root, err := filepath.EvalSymlinks(path)
	if err != nil {
		return pkg, err
	}
	entries, size := 0, int64(0)
	err = filepath.WalkDir(root, func(at string, entry fs.DirEntry, err error) error {
		if entries++; err != nil {
			return err
		}
		name, isSource := entry.Name(), strings.HasSuffix(at, ".py")
		switch hidden := name[0] == '.' || name == "__pycache__" || name == "venv" || name == "node_modules"; {
		case at == root && entry.IsDir():
			pkg.Name = notInNames.ReplaceAllString(name, "_")
			return nil
		case at == root:
			name, isSource = strings.TrimSuffix(filepath.Base(path), ".py")+".py", true
		case hidden && entry.IsDir():
			return fs.SkipDir
		case hidden || entry.IsDir():
			return nil
		default:
			name = filepath.ToSlash(strings.TrimPrefix(at, root+string(filepath.Separator)))
		}
		info, err := entry.Info()
		if err != nil || !isSource && entries <= maxEntries {
			return err
		} else if size += info.Size(); entries > maxEntries || len(pkg.Files) == maxSourceFiles || size > maxSourceBytes {
			return fmt.Errorf("%s is too large for a folder of tools: at most %d files and %d MiB of Python", path, maxSourceFiles, maxSourceBytes>>20)
		} else if !info.Mode().IsRegular() {
			return fmt.Errorf("%s is a link or a special file; put the code itself there", at)
		}
		pkg.Files[name], err = os.ReadFile(at)
		return err
	})
	return pkg, err
}

// hashPackage is the same for a checkout with Windows' line ends, as the code's meaning is.
func hashPackage(pkg python.Package) string {
	sum := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(pkg.Files)) {
		source := pkg.Files[name]
		if !bytes.Contains(source, []byte{0}) { // not UTF-16
			source = bytes.ReplaceAll(source, []byte("\r\n"), []byte("\n"))
		}
		fmt.Fprintf(sum, "%x  %q\n", sha256.Sum256(source), name)
	}
	return fmt.Sprintf("python sha256:%x", sum.Sum(nil))
}
