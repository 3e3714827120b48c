package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/belljar/belljar/engine"
	"github.com/belljar/belljar/internal/visible"
	"github.com/belljar/belljar/policy"
	"github.com/belljar/belljar/runtimes/python"
)

func policyCommand() *cobra.Command {
	asJSON := new(bool)
	cmd := group("policy", "Write, test, explain and compare policies",
		checkCommand(asJSON), explainCommand(asJSON), diffCommand(asJSON), learnCommand(asJSON), initCommand(asJSON),
		&cobra.Command{Use: "schema", Short: "Print the policy file's JSON Schema, for editors", Args: takes(0, 0),
			RunE: func(*cobra.Command, []string) error { return printBytes(policy.Schema()) }},
	)
	cmd.PersistentFlags().BoolVar(asJSON, "json", false, "print JSON")
	return cmd
}

func printBytes(text []byte) error {
	_, err := os.Stdout.Write(text)
	return err
}

// verdict prints a report if JSON is wanted, and exits with 0 for yes and 1 for no.
func verdict(yes, asJSON bool, report any) error {
	if asJSON {
		if err := printJSON(report); err != nil {
			return err
		}
	}
	if !yes {
		return exitCode(1)
	}
	return nil
}

func explainCommand(asJSON *bool) *cobra.Command {
	return &cobra.Command{
		Use: "explain FILE read|write PATH", Short: "Say whether a guest path is allowed (exit 0) or denied (1), and by which line", Args: takes(3, 3),
		RunE: func(cmd *cobra.Command, args []string) error {
			var want policy.Access
			if want.UnmarshalText([]byte(args[1])) != nil || want == policy.Review {
				return usageError(cmd, fmt.Errorf("ask about read or write, not %q", args[1]))
			}
			pol, err := policy.Load(args[0])
			if err != nil {
				return err
			}
			sandbox, err := newEngine("", pol)
			if err != nil {
				return err
			}
			d, resolved, err := sandbox.Explain(pol, want, args[2])
			if err != nil {
				return err
			}
			if !*asJSON {
				fmt.Printf("%s: %s %s\n", map[bool]string{true: "allowed", false: "denied"}[d.Allowed], want, args[2])
				if resolved != args[2] && resolved != args[2]+"/" {
					fmt.Printf("  which leads to %q\n", resolved)
				}
				fmt.Printf("  %s: %s\n", cmp.Or(d.Rule, "no rule"), d.Reason)
			}
			return verdict(d.Allowed, *asJSON, struct {
				Op       policy.Access `json:"op"`
				Path     string        `json:"path"`
				Resolved string        `json:"resolved"`
				policy.Decision
			}{want, args[2], resolved, d})
		},
	}
}

func diffCommand(asJSON *bool) *cobra.Command {
	var sameFolder bool
	cmd := &cobra.Command{
		Use: "diff OLD NEW", Short: "List what NEW grants that OLD does not; exit 1 if there is anything", Args: takes(2, 2),
		RunE: func(_ *cobra.Command, args []string) error {
			widenings, err := policy.DiffFiles(args[0], args[1], sameFolder)
			if err != nil {
				return err
			}
			var lines []string
			for _, w := range widenings {
				lines = append(lines, cmp.Or(w.Rule, w.Kind)+": "+w.Message)
			}
			return reportWidenings(args, lines, widenings, *asJSON)
		},
	}
	cmd.Flags().BoolVar(&sameFolder, "same-folder", false, "take OLD's host paths as relative to NEW, as for an earlier version of it")
	return cmd
}

// reportWidenings ends a comparison of files, with a line for each widening.
func reportWidenings(files, lines []string, widenings any, asJSON bool) error {
	if !asJSON {
		fmt.Println(files[1], map[bool]string{true: "grants nothing more than", false: "grants more than"}[len(lines) == 0], files[0])
		for _, line := range lines {
			fmt.Println(" ", visible.Line(line))
		}
	}
	return verdict(len(lines) == 0, asJSON, map[string]any{"grants_more": len(lines) > 0, "widenings": widenings})
}

func initCommand(asJSON *bool) *cobra.Command {
	return &cobra.Command{
		Use: "init [compute|read-data|review-project]", Short: "Print a commented policy to start from", Args: takes(0, 1),
		Example: "  belljar policy init read-data > policy.yaml",
		RunE: func(_ *cobra.Command, args []string) error {
			text, spec, err := policy.Preset(append(args, "compute")[0])
			if err != nil {
				return err
			} else if *asJSON {
				text = spec.JSON()
			}
			return printBytes(text)
		},
	}
}

func learnCommand(asJSON *bool) *cobra.Command {
	var file string
	cmd := &cobra.Command{
		Use:   "learn SCRIPT --policy WIDE [-- ARGS]",
		Short: "Run a script under WIDE, and print the smallest policy within it that the run needed",
		Long:  "Run a script under WIDE, and print the smallest policy within it that the run needed.\nThe run is real: what WIDE lets it write is written. Its output goes to stderr.",
	}
	cmd.Flags().Var(once{&file}, "policy", "run under the policy in this `file`")
	cmd.Flags().StringP("code", "c", "", "run this `code`")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if file == "" {
			return usageError(cmd, errors.New("give the policy to learn within, with --policy"))
		}
		request, script, err := readScript(cmd, args)
		if err != nil {
			return err
		}
		if request.Policy, err = policy.Load(file); err != nil {
			return err
		}
		learner := policy.NewLearner(request.Policy)
		if guest, mounted := request.Policy.GuestPath(script); mounted {
			request.Filename = guest
			learner.Add(policy.Use{Op: "read", Path: guest})
		}
		sandbox, err := newEngine("", request.Policy)
		if err != nil {
			return err
		}
		py, err := startPython(cmd, python.Options{Engine: sandbox})
		if err != nil {
			return err
		}
		request.Stdout, request.Stderr, request.Observe = os.Stderr, os.Stderr, learner.Add
		result, err := py.Run(cmd.Context(), request)
		if err != nil {
			return err
		}
		if explain(result); result.Status != engine.OK {
			note("the run did not succeed, so it does not show what is needed")
			return exitCode(1)
		}
		spec := learner.Spec(result.Usage.Wall, result.Usage.Memory)
		if *asJSON {
			return printBytes(spec.JSON())
		}
		return printBytes(append([]byte("# What one run needed. Other inputs may need more.\n"), spec.YAML()...))
	}
	return cmd
}
