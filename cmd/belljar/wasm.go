package main

import (
	"math"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/belljar/belljar/engine"
)

func wasmCommand() *cobra.Command {
	var flags guestFlags
	cmd := &cobra.Command{
		Use:   "wasm MODULE.wasm [flags] [-- ARGS]",
		Short: "Run a WASI preview-1 command",
		Long: `Run a WASI preview-1 command. It gets only the mounts and variables that it is granted, and with
--out, /work and /tmp in memory. Exit codes are as for run.`,
		Example: "  belljar wasm grep.wasm --mount ./logs:/logs -- -c error /logs/today",
		Args:    takes(1, math.MaxInt),
	}
	flags.register(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		sandbox, pol, err := flags.prepare()
		if err != nil {
			return err
		}
		module, err := sandbox.CompileFile(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		args[0] = filepath.Base(args[0])
		call := engine.Call{Policy: pol, Args: args, Stdin: os.Stdin, Scratch: flags.out != ""}
		call.Stdout, call.Stderr = flags.streams()
		result, err := module.Run(cmd.Context(), call)
		if err != nil {
			return err
		}
		return flags.finish(result)
	}
	return cmd
}
