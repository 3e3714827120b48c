package main

import (
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/belljar/belljar/engine"
	"github.com/belljar/belljar/policy"
)

// guestFlags are what `run` and `wasm` share.
type guestFlags struct {
	policyFlags
	json         bool
	out, backend string
}

func (f *guestFlags) register(cmd *cobra.Command) {
	f.policyFlags.register(cmd)
	cmd.Flags().BoolVar(&f.json, "json", false, "print the result as one JSON object")
	cmd.Flags().StringVar(&f.out, "out", "", "copy what the guest left in /work to this `folder`")
	cmd.Flags().StringVar(&f.backend, "backend", "wazero", "the WebAssembly runtime's `name`")
}

func (f *guestFlags) prepare() (*engine.Engine, *policy.Policy, error) {
	if f.backend != "wazero" {
		return nil, nil, fmt.Errorf("this build has no back end called %q; use --backend wazero", f.backend)
	}
	pol, err := f.load()
	if err != nil {
		return nil, nil, err
	}
	// Found now, and not when the guest's work would be lost.
	if f.out != "" {
		if err := os.MkdirAll(f.out, 0o777); err != nil {
			return nil, nil, fmt.Errorf("--out: %w", err)
		}
	}
	sandbox, err := engine.New(engine.Options{})
	return sandbox, pol, err
}

// streams returns where a guest's output goes as it is written.
func (f *guestFlags) streams() (stdout, stderr io.Writer) {
	if f.json {
		return nil, nil
	}
	return os.Stdout, os.Stderr
}

// finish shows a result, and returns the exit code that it stands for.
func (f *guestFlags) finish(sandbox *engine.Engine, pol *policy.Policy, result *engine.Result) error {
	var saving error
	if f.out != "" {
		saving = sandbox.SaveFiles(result, f.out, pol)
	}
	if !f.json {
		explain(result)
	} else if err := printJSON(result); err != nil {
		return err
	}
	switch {
	case saving != nil:
		return fmt.Errorf("--out: %w", saving)
	case result.ExitCode&0xFF != result.ExitCode: // the system would cut 256 down to success
		return exitCode(0xFF)
	}
	return exitCode(result.ExitCode)
}

// explain says on stderr why a run failed, where the guest itself could not.
func explain(result *engine.Result) {
	if result.Status == engine.OK {
		return
	}
	const most = 5
	denials := result.Denials[max(0, len(result.Denials)-most):]
	if n := len(result.Stderr); n > 0 && result.Stderr[n-1] != '\n' && (result.Status != engine.Error || len(denials) > 0) {
		fmt.Fprintln(os.Stderr)
	}
	for _, d := range denials {
		rule := ""
		if d.Rule != "" {
			rule = " (" + d.Rule + ")"
		}
		note("denied %s %q%s: %s", d.Op, d.Path, rule, d.Reason)
	}
	if result.Status != engine.Error {
		note("%s: %s", result.Status, result.Error.Message)
	}
}
