package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/belljar/belljar/internal/userdir"
	"github.com/belljar/belljar/internal/version"
	"github.com/belljar/belljar/internal/visible"
	"github.com/belljar/belljar/runtimes/python"
	"github.com/belljar/belljar/runtimes/python/image"
	"github.com/belljar/belljar/toolkit/config"
)

// finding is one line of a report. A Problem keeps something that is set up from working.
type finding struct {
	Name    string `json:"name"`
	Text    string `json:"text"`
	Problem bool   `json:"problem,omitempty"`
}

type checkup []finding

func (c *checkup) add(name, text string, err error) {
	if err != nil {
		text = err.Error()
	}
	*c = append(*c, finding{name, text, err != nil})
}

func (c checkup) print(asJSON bool) error {
	if asJSON {
		return printJSON(c)
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, f := range c {
		fmt.Fprintf(table, "%s\t%s%s\n", f.Name, map[bool]string{true: "PROBLEM: "}[f.Problem], visible.Line(f.Text))
	}
	return table.Flush()
}

func versionCommand() *cobra.Command {
	asJSON := false
	cmd := &cobra.Command{Use: "version", Short: "Print the version, the back end, the snapshot method and the images", Args: takes(0, 0), RunE: func(*cobra.Command, []string) error {
		return describeBuild().print(asJSON)
	}}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func describeBuild() (c checkup) {
	c.add("belljar", fmt.Sprintf("%s, %s, %s/%s", version.String(), runtime.Version(), runtime.GOOS, runtime.GOARCH), nil)
	backends, snapshots := version.Engine()
	c.add("back end", backends, nil)
	c.add("snapshots", snapshots, nil)
	for _, name := range []string{image.Base, image.Science} {
		info, err := image.Describe(name, image.Options{})
		text := fmt.Sprintf("%s, CPython %s", info.Recipe, info.Versions["cpython"])
		if name == image.Base && len(embeddedImage) > 0 && errors.Is(err, image.ErrNotBuilt) {
			text, err = "in this binary, and unpacked on first use", nil
		} else if errors.Is(err, image.ErrNotBuilt) {
			text, err = fmt.Sprintf("missing; run `belljar image build %s`, or import it", name), nil
		}
		c.add(name+" image", text, err)
	}
	return c
}

func doctorCommand() *cobra.Command {
	p, asJSON := new(project), false
	cmd := &cobra.Command{Use: "doctor", Short: "Check that belljar can run here, and say what is missing; exit 1 if it cannot", Args: takes(0, 0), RunE: func(cmd *cobra.Command, _ []string) error {
		ran := tryPython(cmd.Context())
		c := describeBuild()
		c.add("python", "runs", ran)
		cache, err := userdir.Cache("")
		c.add("cache", cache, cmp.Or(err, tryFolder(cache)))
		state, err := p.stateDir()
		c.add("state", state, cmp.Or(err, tryFolder(state)))
		if p.path() != "" {
			c.add("configuration", p.path(), p.use(cmd.Context(), false, func(s *config.Service) error {
				_, err := config.Load(p.path())
				_, unreachable := s.Kit.Backlog(cmd.Context())
				return cmp.Or(err, unreachable)
			}))
		}
		if runtime.GOOS != "linux" && runtime.GOOS != "darwin" {
			c.add("mounts", "refused on this system, where they cannot be confined", nil)
		}
		if _, err := exec.LookPath("pip3"); err != nil {
			c.add("pip", "missing; only building the science image, or adding a package by name, needs it", nil)
		}
		if err := c.print(asJSON); err != nil || !slices.ContainsFunc(c, func(f finding) bool { return f.Problem }) {
			return err
		}
		return exitCode(1)
	}}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return p.register(cmd)
}

func tryFolder(dir string) error {
	if dir == "" {
		return nil // it could not be found, which has its own error
	}
	return userdir.Ensure(dir)
}

// tryPython unpacks an image that is in the binary, but builds none.
func tryPython(ctx context.Context) error {
	if len(embeddedImage) > 0 {
		if _, err := buildImage(ctx, image.Base); err != nil {
			return err
		}
	}
	py, err := python.New(ctx, python.Options{})
	if errors.Is(err, image.ErrNotBuilt) {
		return errors.New("there is no image; run `belljar image build`, or import one")
	} else if err != nil {
		return err
	}
	defer py.Close()
	result, err := py.Run(ctx, python.Request{Code: "print(6*7)"})
	if err == nil && string(result.Stdout) != "42\n" {
		err = fmt.Errorf("a trial ended with %s: %.300s", result.Status, result.Stderr)
	}
	return err
}
