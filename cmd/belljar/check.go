package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/belljar/belljar/policy"
)

type checkReport struct {
	Valid    bool                `json:"valid"`
	Digest   string              `json:"digest,omitempty"`
	Tests    int                 `json:"tests"`
	Errors   []*policy.FileError `json:"errors"`
	Warnings []policy.Warning    `json:"warnings"`
}

func checkCommand(asJSON *bool) *cobra.Command {
	var strict, noHost bool
	cmd := &cobra.Command{
		Use: "check FILE", Short: "Load a policy, run its tests and warn of risky grants; exit 1 if it is not valid", Args: takes(1, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			load := policy.Load
			if noHost {
				load = policy.LoadWithoutHost
			}
			pol, err := load(args[0])
			report := checkReport{Valid: err == nil, Errors: fileErrors(args[0], err), Warnings: pol.Warnings(!noHost)}
			if err == nil {
				report.Digest, report.Tests = pol.Digest(), len(pol.Spec().Tests)
			}
			if !*asJSON {
				report.print(args[0], err)
			}
			return verdict(report.Valid && (!strict || len(report.Warnings) == 0), *asJSON, report)
		},
	}
	cmd.Flags().BoolVar(&strict, "strict", false, "exit 1 on warnings too")
	cmd.Flags().BoolVar(&noHost, "no-host", false, "do not need the mounted folders, or look inside them")
	return cmd
}

func fileErrors(file string, err error) []*policy.FileError {
	list := []*policy.FileError{}
	if joined, several := err.(interface{ Unwrap() []error }); several {
		for _, err := range joined.Unwrap() {
			list = append(list, fileErrors(file, err)...)
		}
	} else if located, ok := errors.AsType[*policy.FileError](err); ok {
		list = append(list, located)
	} else if err != nil {
		list = append(list, &policy.FileError{Message: err.Error(), Hint: "check the path"})
		list[0].File = file
	}
	return list
}

func (r checkReport) print(file string, err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return
	}
	for _, w := range r.Warnings {
		fmt.Printf("%s:%d: warning: %s; %s\n", file, w.Line, w.Message, w.Hint)
	}
	fmt.Printf("%s is valid: tests passed %d, warnings %d, digest %s\n", file, r.Tests, len(r.Warnings), r.Digest)
}
