package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/belljar/belljar/internal/visible"
	"github.com/belljar/belljar/toolkit"
	"github.com/belljar/belljar/toolkit/config"
)

// pending is the exit code of a call that has not ended.
const pending = 3

func toolsCommand() *cobra.Command {
	p := new(project)
	return p.register(group("tools", "List, call, pin and compare tools",
		listToolsCommand(p), callCommand(p), resumeCommand(p), lockCommand(p), diffToolsCommand()))
}

func listToolsCommand(p *project) *cobra.Command {
	var caller callerFlags
	var format string
	var asJSON bool
	cmd := &cobra.Command{Use: "list", Short: "List an agent's tools", Args: takes(0, 0), RunE: func(cmd *cobra.Command, _ []string) error {
		return p.use(cmd.Context(), true, func(s *config.Service) error {
			caller.warn(s.Config())
			infos, err := s.Kit.Tools(cmd.Context(), caller.agent, caller.subject)
			switch {
			case err != nil:
				return err
			case format != "":
				exported, err := toolkit.Export(infos, format)
				if err != nil {
					return err
				}
				return printJSON(exported)
			case asJSON:
				return printJSON(infos)
			}
			table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
			fmt.Fprintln(table, "NAME\tRISK\tAPPROVAL\tIDEMPOTENT\tDESCRIPTION")
			for _, i := range infos {
				first, _, _ := strings.Cut(i.Description, "\n")
				fmt.Fprintf(table, "%s\t%s\t%t\t%t\t%.100s\n", i.Name, i.Risk, i.ApprovalRequired, i.Idempotent, visible.Line(first))
			}
			return table.Flush()
		})
	}}
	caller.register(cmd)
	cmd.Flags().StringVar(&format, "format", "", "print a JSON array for `mcp|openai|anthropic|gemini`")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print a JSON array, with governance")
	return cmd
}

func (f *callerFlags) warn(c *config.Config) {
	if !c.HasAgent(f.agent) {
		note("warning: the configuration has no agent called %q, so it has no tools", f.agent)
	}
}

// following is what `call` and `resume` share.
type following struct{ wait time.Duration }

func (f *following) register(cmd *cobra.Command) {
	cmd.Flags().DurationVar(&f.wait, "wait", 0, "wait this `long` for a person to decide")
	cmd.Flags().Bool("json", true, "the outcome is always JSON")
	_ = cmd.Flags().MarkHidden("json")
}

// finish prints an outcome. If this process may be running its script, it first waits for that to end.
func (f *following) finish(ctx context.Context, p *project, kit *toolkit.Kit, o toolkit.Outcome, ours bool) (err error) {
	flag := ""
	if p.file != "" {
		flag = " --config " + shellQuote(p.file)
	}
	deadline, told := time.Now().Add(f.wait), ""
	for err == nil && ctx.Err() == nil && !o.Status.Final() {
		paused := o.Approval != o.ID
		if o.Approval != "" && o.Approval != told {
			note("a person has to decide: belljar approvals approve %s%s", o.Approval, flag)
			told = o.Approval
		}
		if (!paused || !ours) && time.Now().After(deadline) {
			break
		}
		brief, cancel := context.WithTimeout(ctx, 250*time.Millisecond)
		ours = ours || !paused
		o, err = kit.Wait(brief, o.ID)
		cancel()
	}
	if ctx.Err() != nil && o.Approval != o.ID && ours && !o.Status.Final() { // interrupted: say how it ended
		kit.Close(ctx)
		_, o, err = kit.Lookup(context.WithoutCancel(ctx), o.ID)
	}
	if err = cmp.Or(err, printJSON(o)); err != nil || o.Success {
		return err
	} else if o.Status.Final() {
		return exitCode(1)
	}
	note("then: belljar tools resume %s%s", o.ID, flag)
	return exitCode(pending)
}

func callCommand(p *project) *cobra.Command {
	var caller callerFlags
	var follow following
	var key string
	cmd := &cobra.Command{
		Use: "call NAME [JSON | -]", Short: "Call a tool through the gate; exit 0 on success, 1 if not, 3 while it awaits approval", Args: takes(1, 2),
		Long:    "Call a tool through the gate, and print the outcome. Exit 0 on success, 1 if not, and 3 while it awaits approval.\nA script that is paused for an approval lives in this process, so that is waited for.",
		Example: `  belljar tools call execute_python '{"code": "6*7"}'`,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			arguments := []byte(append(args, "")[1])
			if string(arguments) == "-" {
				if arguments, err = io.ReadAll(io.LimitReader(os.Stdin, toolkit.MaxArguments+1)); err != nil {
					return err
				}
			}
			return p.use(cmd.Context(), true, func(s *config.Service) error {
				caller.warn(s.Config())
				outcome, err := s.Kit.Call(cmd.Context(), toolkit.Call{Agent: caller.agent, Subject: caller.subject, Tool: args[0], Arguments: arguments, Key: key})
				if err != nil {
					return err
				}
				return follow.finish(cmd.Context(), p, s.Kit, outcome, true)
			})
		},
	}
	caller.register(cmd)
	follow.register(cmd)
	cmd.Flags().StringVar(&key, "key", "", "an idempotency `key`: a repeat gets the first call's outcome")
	return cmd
}

func resumeCommand(p *project) *cobra.Command {
	var caller callerFlags
	var follow following
	cmd := &cobra.Command{
		Use: "resume ID", Short: "Run a call that has been approved, or print its outcome; exit codes are as for call", Args: takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return p.use(cmd.Context(), true, func(s *config.Service) error {
				record, _, err := s.Kit.Lookup(cmd.Context(), args[0])
				if err == nil && (cmd.Flag("agent").Changed && record.Agent != caller.agent || cmd.Flag("subject").Changed && record.Subject != caller.subject) {
					err = fmt.Errorf("the call is %w to this agent and subject", toolkit.ErrUnknown)
				}
				var outcome toolkit.Outcome
				if err == nil {
					outcome, err = s.Kit.Resume(cmd.Context(), args[0])
				}
				if err != nil {
					return err
				}
				return follow.finish(cmd.Context(), p, s.Kit, outcome, record.State != toolkit.Claimed)
			})
		},
	}
	caller.register(cmd)
	follow.register(cmd)
	return cmd
}

func lockCommand(p *project) *cobra.Command {
	return &cobra.Command{
		Use: "lock", Short: "Pin the tools as they are now, in belljar.lock", Args: takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			c, err := p.load(config.Load)
			if err != nil {
				return err
			}
			return writeLock(cmd.Context(), c)
		},
	}
}

func writeLock(ctx context.Context, c *config.Config) error {
	path, differences, err := config.WriteLock(ctx, c, foreground())
	if err != nil {
		return err
	}
	for _, d := range differences {
		fmt.Printf("%s: %s\n", visible.Line(d.Tool), d.Message)
	}
	fmt.Println("wrote", path)
	return nil
}

func diffToolsCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "diff OLD NEW", Short: "List what the configuration NEW allows that OLD does not; exit 1 if there is anything", Args: takes(2, 2),
		Example: "  git worktree add /tmp/base origin/main\n  belljar tools diff /tmp/base/belljar.yaml belljar.yaml",
		RunE: func(cmd *cobra.Command, args []string) error {
			widenings, err := config.Diff(cmd.Context(), args[0], args[1], foreground())
			if errors.Is(err, os.ErrNotExist) {
				return fmt.Errorf("%w; each configuration needs its own tools and policies beside it, as in a second checkout", err)
			} else if err != nil {
				return err
			}
			var lines []string
			for _, w := range widenings {
				lines = append(lines, fmt.Sprintf("%s: %s", strings.TrimSpace(w.Kind+" "+w.Name), w.Message))
			}
			return reportWidenings(args, lines, widenings, asJSON)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func initProjectCommand() *cobra.Command {
	return &cobra.Command{
		Use: "init [FOLDER]", Short: "Write a working configuration, policy, sample tool and lock", Args: takes(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			paths, err := writeStarter(append(args, ".")[0])
			if err != nil {
				return err
			}
			fmt.Println("wrote", strings.Join(paths, ", "))
			c, err := config.Load(paths[0])
			if err == nil {
				err = writeLock(cmd.Context(), c)
			}
			if err != nil {
				return fmt.Errorf("%w; finish with `belljar tools lock`", err)
			}
			fmt.Println(`in that folder, try: belljar tools call word_count '{"text": "one two"}'`)
			return nil
		},
	}
}
