package main

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/belljar/belljar/engine"
	_ "github.com/belljar/belljar/engine/wasmtime" // empty without its build tag
	"github.com/belljar/belljar/policy"
	"github.com/belljar/belljar/toolkit/config"
)

// guestFlags are what `run` and `wasm` share.
type guestFlags struct {
	policyFlags
	json         bool
	out, backend string
	outFolder    *engine.OutFolder
}

func (f *guestFlags) register(cmd *cobra.Command) {
	f.policyFlags.register(cmd)
	cmd.Flags().BoolVar(&f.json, "json", false, "print the result as one JSON object")
	cmd.Flags().StringVar(&f.out, "out", "", "copy what the guest left in /work to this `folder`")
	cmd.Flags().StringVar(&f.backend, "backend", "wazero", backendUsage)
}

const backendUsage = "the WebAssembly runtime's `name`: wazero, or wasmtime in a build that has it"

// newEngine returns one that also guards the projects in a policy's reach.
func newEngine(backend string, pol *policy.Policy, folders ...string) (*engine.Engine, error) {
	sandbox, err := engine.New(engine.Options{Backend: backend})
	if err != nil {
		return nil, err
	}
	return sandbox, config.ProtectNearby(sandbox, pol, folders...)
}

func (f *guestFlags) prepare() (*engine.Engine, *policy.Policy, error) {
	pol, err := f.load()
	if err != nil {
		return nil, nil, err
	}
	sandbox, err := newEngine(f.backend, pol, f.out)
	if err == nil && f.out != "" {
		if f.outFolder, err = sandbox.OutFolder(f.out, pol); err != nil {
			err = fmt.Errorf("--out: %w", err)
		}
	}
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
func (f *guestFlags) finish(result *engine.Result) error {
	var saving error
	if f.outFolder != nil { // even after an interrupt; a second one ends the process
		saving = f.outFolder.Save(context.WithoutCancel(f.cmd.Context()), result)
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

// explain says on stderr what the guest itself could not: why it failed, and what it left for review.
func explain(result *engine.Result) {
	if c := result.Changes; c != nil {
		defer note("changes are staged for review; see them with: belljar changes show %s", c.ID)
	}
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
