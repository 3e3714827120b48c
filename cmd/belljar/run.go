package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/belljar/belljar/runtimes/python"
	"github.com/belljar/belljar/runtimes/python/image"
)

func runCommand() *cobra.Command {
	var flags guestFlags
	var options python.Options
	cmd := &cobra.Command{
		Use:   "run [FILE | -c CODE | -] [flags] [-- ARGS]",
		Short: "Run Python",
		Long: `Run Python in a pristine sandbox. The script starts in /work, a private folder in memory, and
reaches nothing of the host's but what is mounted. The first run builds the image, which takes a few minutes.

The exit code is the script's, or 124 for a timeout, 137 for memory, 134 for a crash, and 125 if
belljar itself fails.`,
		Example: `  belljar run -c 'print(6*7)'
  belljar run report.py --mount ./data:/data --out ./results -- 2026`,
	}
	flags.register(cmd)
	cmd.Flags().StringP("code", "c", "", "run this `code`")
	cmd.Flags().StringVar(&options.Image, "image", image.Base, "the image's `name`")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		request, file, err := readScript(cmd, args)
		if err != nil {
			return err
		}
		if options.Engine, request.Policy, err = flags.prepare(); err != nil {
			return err
		}
		if guest, mounted := request.Policy.GuestPath(file); mounted {
			request.Filename = guest
		}
		py, err := startPython(cmd, options)
		if err != nil {
			return err
		}
		request.Stdout, request.Stderr = flags.streams()
		result, err := py.Run(cmd.Context(), request) // not closed: the process is about to end
		if err != nil {
			return err
		}
		return flags.finish(result)
	}
	return cmd
}

// startPython builds the image if there is none.
func startPython(cmd *cobra.Command, options python.Options) (*python.Interpreter, error) {
	py, err := python.New(cmd.Context(), options)
	if !errors.Is(err, image.ErrNotBuilt) {
		return py, err
	}
	if _, err := buildImage(cmd.Context(), cmp.Or(options.Image, image.Base)); err != nil {
		return nil, err
	}
	return python.New(cmd.Context(), options)
}

// readScript returns the request, and the host path of the script if it came from a file.
func readScript(cmd *cobra.Command, args []string) (request python.Request, file string, err error) {
	request = python.Request{Args: args, Stdin: os.Stdin}
	named := len(args) > 0 && cmd.ArgsLenAtDash() != 0
	source := os.Stdin
	switch code := cmd.Flag("code"); {
	case code.Changed && named:
		return request, "", usageError(cmd, errors.New("give a file or -c, not both; the script's arguments go after --"))
	case code.Changed:
		request.Code = code.Value.String()
		return request, "", nil
	case !named && term.IsTerminal(int(os.Stdin.Fd())):
		return request, "", usageError(cmd, errors.New("give a file, -c CODE, or - for standard input"))
	case named && args[0] != "-":
		file, request.Filename = args[0], filepath.Base(args[0])
		if source, err = os.Open(file); err != nil {
			return request, "", fmt.Errorf("%w; to run code itself, use -c", err)
		}
		defer source.Close()
	}
	if named {
		request.Args = args[1:]
	}
	code, err := io.ReadAll(io.LimitReader(source, python.MaxCode+1))
	request.Code = string(code)
	if err == nil && !named && len(code) == 0 {
		err = usageError(cmd, errors.New("give a file, -c CODE, or - for standard input"))
	}
	return request, file, err
}
