package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/belljar/belljar/runtimes/python/image"
)

func imageCommand() *cobra.Command {
	var additions image.Additions
	build := &cobra.Command{
		Use: "build [NAME]", Short: "Build an image from its pinned sources, or one of your own with more packages", Args: takes(0, 1),
		Example: "  belljar image build reports --add tabulate==0.9.0 --add ./dist/ours-1.0-py3-none-any.whl --preload tabulate",
		RunE: func(cmd *cobra.Command, args []string) error {
			name, own := append(args, image.Base)[0], slices.ContainsFunc([]string{"from", "add", "preload"}, cmd.Flags().Changed)
			first := name
			if own {
				first = additions.From
			}
			info, err := buildImage(cmd.Context(), first)
			had := info.Packages
			if own && err == nil {
				info, err = image.Derive(cmd.Context(), name, additions, image.Options{Progress: func(doing string, _ float64) { note("%s", doing) }})
			}
			if err != nil {
				return err
			}
			for _, p := range info.Packages {
				if !slices.Contains(had, p) {
					fmt.Printf("%s==%s#sha256=%s\n", p.Name, p.Version, p.SHA256)
				}
			}
			fmt.Printf("%s %s is ready\n", info.Name, info.Recipe)
			return nil
		},
	}
	build.Flags().StringVar(&additions.From, "from", image.Base, "start from the image of this `name`")
	build.Flags().StringArrayVar(&additions.Add, "add", nil, "add a pure-Python `package` or .whl file, which may end in #sha256=HASH")
	build.Flags().StringArrayVar(&additions.Preload, "preload", nil, "import this `module` once, and not in every call")
	var asJSON bool
	list := &cobra.Command{
		Use: "list", Short: "List the images in the cache", Args: takes(0, 0),
		RunE: func(*cobra.Command, []string) error { return listImages(asJSON) },
	}
	list.Flags().BoolVar(&asJSON, "json", false, "print a JSON array")
	export := &cobra.Command{
		Use: "export NAME FILE", Short: "Write an image to one file, and print its SHA-256", Args: takes(2, 2),
		RunE: func(_ *cobra.Command, args []string) error {
			sum, err := image.Export(args[0], args[1], image.Options{})
			if err == nil {
				fmt.Printf("%s  %s\n", sum, args[1])
			}
			return err
		},
	}
	var sum string
	load := &cobra.Command{
		Use: "import FILE", Short: "Verify an exported image and put it in the cache", Args: takes(1, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			info, err := image.Import(args[0], sum, image.Options{})
			if err == nil {
				fmt.Printf("%s %s is imported\n", info.Name, info.Recipe)
			}
			return err
		},
	}
	load.Flags().StringVar(&sum, "sha256", "", "refuse the file unless it has this `hash`")
	return group("image", "Build, list and move Python images", build, list, export, load)
}

func listImages(asJSON bool) error {
	infos, err := image.List(image.Options{})
	switch {
	case err != nil:
		return err
	case asJSON:
		return printJSON(infos)
	case len(infos) == 0:
		note("no image yet; the first `belljar run` builds one, and so does `belljar image build`")
		return nil
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "NAME\tRECIPE\tPYTHON\tSIZE\tIN USE\tPATH")
	for _, info := range infos {
		fmt.Fprintf(table, "%s\t%.16s\t%.16s\t%d MB\t%t\t%s\n", info.Name, info.Recipe, info.Versions["cpython"], info.Size/1e6, info.Current, info.Path)
	}
	return table.Flush()
}

// buildImage shows a bar on a terminal, and otherwise a line now and then.
func buildImage(ctx context.Context, name string) (image.Info, error) {
	var bar *progressbar.ProgressBar
	var lastLine time.Time
	info, err := image.Build(ctx, name, image.Options{Embedded: embeddedImage, Progress: func(doing string, fraction float64) {
		if lastLine.IsZero() {
			if name == image.Science {
				note("building the %s image, once; this takes some 13 minutes on two cores, and resumes if it is stopped", name)
			} else {
				note("building the %s image, once; this takes a few minutes", name)
			}
			if lastLine = time.Now().Add(-time.Hour); term.IsTerminal(int(os.Stderr.Fd())) {
				bar = progressbar.NewOptions(1000, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionClearOnFinish(),
					progressbar.OptionSetWidth(20), progressbar.OptionSetPredictTime(false), progressbar.OptionUseANSICodes(true))
			}
		}
		if bar != nil {
			bar.Describe(fmt.Sprintf("%-44.44s", doing))
			_ = bar.Set(int(fraction * 999))
		} else if time.Since(lastLine) > 15*time.Second {
			note("%3.0f%% %s", 100*fraction, doing)
			lastLine = time.Now()
		}
	}})
	if bar != nil {
		_ = bar.Finish()
	}
	return info, err
}
