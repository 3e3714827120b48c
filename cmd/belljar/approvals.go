package main

import (
	"cmp"
	"fmt"
	"os"
	"os/user"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/belljar/belljar/internal/visible"
	"github.com/belljar/belljar/toolkit"
	"github.com/belljar/belljar/toolkit/config"
)

func approvalsCommand() *cobra.Command {
	p, asJSON := new(project), false
	decide := func(word, short string) *cobra.Command {
		decision := toolkit.Decision{Approve: word == "approve", Approver: localApprover()}
		cmd := &cobra.Command{Use: word + " ID", Short: short, Args: takes(1, 1), RunE: func(cmd *cobra.Command, args []string) error {
			return p.use(cmd.Context(), false, func(s *config.Service) error {
				if err := s.Kit.Decide(cmd.Context(), args[0], decision); err != nil {
					return err
				} else if asJSON {
					return printJSON(map[string]string{"id": args[0], "decision": word})
				}
				fmt.Println(strings.TrimSuffix(word, "e")+"ed", args[0])
				return nil
			})
		}}
		cmd.Flags().StringVar(&decision.Reason, "reason", "", "this `text` goes in the log, and with a rejection to the model")
		return cmd
	}
	list := &cobra.Command{Use: "list", Short: "List the calls that await a decision, with their exact arguments", Args: takes(0, 0), RunE: func(cmd *cobra.Command, _ []string) error {
		return p.use(cmd.Context(), false, func(s *config.Service) error {
			approvals, err := s.Kit.Approvals(cmd.Context())
			if err != nil {
				return err
			} else if asJSON {
				return printJSON(approvals)
			}
			printApprovals(approvals)
			return nil
		})
	}}
	cmd := group("approvals", "Decide on calls that await a person", list,
		decide("approve", "Let a call run, once; exit 1 if it awaits no decision"), decide("reject", "Refuse a call"))
	cmd.PersistentFlags().BoolVar(&asJSON, "json", false, "print JSON")
	return p.register(cmd)
}

func localApprover() string {
	name := os.Getenv("USER")
	if account, err := user.Current(); err == nil {
		name = account.Username
	}
	return "cli:" + cmp.Or(name, fmt.Sprint(os.Getuid()))
}

func printApprovals(approvals []toolkit.Approval) {
	if len(approvals) == 0 {
		note("no call awaits a decision")
	}
	for _, a := range approvals {
		about := fmt.Sprintf("%s  %s (%s risk), by %s", a.ID, a.Tool, a.Risk, a.Agent)
		if a.Subject != "" {
			about += fmt.Sprintf(" for %q", a.Subject)
		}
		if a.Parent != "" {
			about += ", from a paused script"
		}
		fmt.Printf("%s; expires in %v\n    %s\n", visible.Line(about), time.Until(a.Expires).Round(time.Second), strings.ReplaceAll(a.Text(), "\n", "\n    "))
	}
}
