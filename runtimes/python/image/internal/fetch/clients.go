package fetch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/belljar/belljar/runtimes/python/internal/driver"
)

const (
	maxDownload = 1 << 30
	stallTime   = 2 * time.Minute
)

// download puts an origin's archive in the empty folder dir, and returns its path.
func download(ctx context.Context, o Origin, dir string) (string, error) {
	path := filepath.Join(dir, o.fileName())
	switch {
	case o.Debian != "":
		return path, debian(ctx, o.Debian, path)
	case o.Pip != "":
		return pip(ctx, o.Pip, dir)
	case o.Index != "":
		return path, fromIndex(ctx, o.Index, path)
	}
	return path, get(ctx, o.URL, path)
}

// run returns a program's output, and on failure the end of what it complained of.
func run(ctx context.Context, program string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.WaitDelay = time.Second
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		said := strings.Join(strings.Fields(string(exit.Stderr)), " ")
		err = fmt.Errorf("%s failed: %s", filepath.Base(program), said[max(0, len(said)-300):])
	}
	return string(out), err
}

// firstProgram returns the first of names that is on PATH.
func firstProgram(names ...string) (string, error) {
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s is not on PATH", strings.Join(names, " or "))
}

var debianSuite = regexp.MustCompile(`^(buster|bullseye|bookworm|trixie|forky|duke|sid|(old)*stable|testing|unstable)$`)

// debian uses apt's own downloader, with its proxies and credentials, on the mirrors that apt has
// for Debian itself. The pool is shared by all suites, so the machine may run another release.
func debian(ctx context.Context, poolPath, to string) error {
	apt, err := firstProgram("apt-get")
	if err != nil {
		return err
	}
	helper, err := firstProgram("apt-helper", "/usr/lib/apt/apt-helper")
	if err != nil {
		return err
	}
	targets, err := run(ctx, apt, "indextargets", "--no-release-info", "--format", "$(RELEASE) $(REPO_URI)")
	if err != nil {
		return err
	}
	var tried []string
	err = errors.New("apt is not set up with a Debian mirror")
	for line := range strings.Lines(targets) {
		suite, mirror, _ := strings.Cut(strings.TrimSpace(line), " ")
		if !debianSuite.MatchString(suite) || slices.Contains(tried, mirror) || suite == "stable" && !strings.Contains(mirror, "debian") {
			continue
		}
		tried = append(tried, mirror)
		uri := strings.TrimSuffix(mirror, "/") + "/" + strings.ReplaceAll(poolPath, "+", "%2b")
		if _, err = run(ctx, helper, "download-file", uri, to); err == nil {
			break
		}
	}
	return err
}

func conda(ctx context.Context, spec, dir string) error {
	client, err := firstProgram("micromamba", "mamba", "conda")
	if err == nil {
		_, err = run(ctx, client, append([]string{"create", "--yes", "--quiet", "--prefix", dir, "--override-channels", "--channel", "conda-forge"}, strings.Fields(spec)...)...)
	}
	return err
}

func venv(ctx context.Context, requirement, dir string) error {
	python, err := firstProgram("python3")
	if err == nil {
		_, err = run(ctx, python, "-m", "venv", dir)
	}
	if err == nil {
		_, err = run(ctx, filepath.Join(dir, "bin", "python3"), "-m", "pip", "install", "--quiet", "--no-input", "--no-deps", "--only-binary", ":all:", requirement)
	}
	return err
}

// fromIndex asks pip only where a file is. pip itself would run a source release's code before anyone had checked its hash.
func fromIndex(ctx context.Context, file, to string) error {
	client, err := firstProgram("pip3", "pip")
	if err != nil {
		return err
	}
	project, _, _ := strings.Cut(file, "-")
	listing, err := run(ctx, client, "index", "versions", "-vv", "--no-input", "--ignore-requires-python", project)
	link := regexp.MustCompile(`https?://\S+/` + regexp.QuoteMeta(file) + `\b`).FindString(listing)
	if link == "" {
		return cmp.Or(err, errors.New("it is not listed"))
	}
	return get(ctx, link, to)
}

// pip takes wheels only, as downloading a source distribution would run its code.
func pip(ctx context.Context, requirement, dir string, flags ...string) (string, error) {
	client, err := firstProgram("pip3", "pip")
	if err != nil {
		return "", err
	}
	if _, err := run(ctx, client, slices.Concat([]string{"download", "--quiet", "--no-input", "--no-deps", "--only-binary", ":all:", "--dest", dir, requirement}, flags)...); err != nil {
		return "", err
	}
	entries, err := os.ReadDir(dir)
	if len(entries) != 1 {
		return "", errors.Join(errors.New("pip did not download one wheel"), err)
	}
	return filepath.Join(dir, entries[0].Name()), nil
}

// PureWheel downloads a wheel that suits the image's Python on any platform into the empty folder dir, and returns its path.
func PureWheel(ctx context.Context, requirement, dir string) (string, error) {
	return pip(ctx, requirement, dir, "--platform", "any", "--implementation", "py", "--abi", "none", "--python-version", driver.Version)
}

func get(ctx context.Context, url, to string) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stall := time.AfterFunc(stallTime, func() { cancel(errors.New("the download stalled")) })
	defer stall.Stop()

	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	request.Header.Set("Accept-Encoding", "identity") // or a .gz might arrive unpacked
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return errors.Unwrap(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return errors.New(response.Status)
	}
	f, err := os.Create(to)
	if err != nil {
		return err
	}
	for total := int64(0); err == nil; stall.Reset(stallTime) {
		var n int64
		n, err = io.CopyN(f, response.Body, 64<<10)
		if total += n; total > maxDownload {
			err = errors.New("the download is too large")
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return errors.Join(err, f.Close())
}
