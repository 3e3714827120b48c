package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/belljar/belljar/internal/visible"
	"github.com/belljar/belljar/toolkit/audit"
	"github.com/belljar/belljar/toolkit/config"
)

func auditCommand() *cobra.Command {
	p, asJSON, id := new(project), false, ""
	show := &cobra.Command{Use: "show", Short: "Print the audit log", Args: takes(0, 0), RunE: func(*cobra.Command, []string) error {
		out := bufio.NewWriter(os.Stdout)
		each := func(line []byte, e audit.Entry, intact bool) {
			switch {
			case id != "" && e.ID != id && e.Parent != id:
			case asJSON:
				fmt.Fprintln(out, visible.Line(string(line)))
			case !intact:
				fmt.Fprintln(out, "DAMAGED:", visible.Line(visible.Clip(string(line), 200)))
			default:
				fmt.Fprintln(out, summarize(e))
			}
		}
		return cmp.Or(p.withAuditLog(func(dir string) error { return audit.Read(dir, each) }), out.Flush())
	}}
	show.Flags().StringVar(&id, "id", "", "only the call with this `ID`, and those that it made")

	var anchors audit.Anchors
	verify := &cobra.Command{Use: "verify", Short: "Check the log's hash chain; exit 1 if it is broken", Args: takes(0, 0), RunE: func(*cobra.Command, []string) error {
		var summary audit.Summary
		err := p.withAuditLog(func(dir string) (err error) {
			summary, err = audit.Verify(dir, anchors)
			return err
		})
		report := map[string]any{"intact": err == nil, "entries": summary.Entries, "hash": summary.Hash, "torn": summary.Torn}
		switch {
		case errors.Is(err, audit.ErrBroken):
			note("%v", err)
			report["error"] = err.Error()
		case err != nil:
			return err
		case !asJSON:
			fmt.Printf("the log is intact: %d entries, last hash %s\n", summary.Entries, cmp.Or(summary.Hash, "none"))
		}
		if summary.Torn {
			note("a crash left part of a line at the end; the next call records and removes it")
		}
		return verdict(err == nil, asJSON, report)
	}}
	verify.Flags().StringVar(&anchors.Last, "last", "", "the last known `hash`, kept elsewhere: without it, a cut tail cannot be seen")
	verify.Flags().StringVar(&anchors.After, "after", "", "the `hash` of the last line that was archived away")

	cmd := group("audit", "Read and verify the audit log", show, verify)
	cmd.PersistentFlags().BoolVar(&asJSON, "json", false, "print JSON")
	return p.register(cmd)
}

func (p *project) withAuditLog(use func(dir string) error) error {
	c, err := p.load(config.LoadState)
	if err != nil {
		return err
	}
	return c.WithAuditLog(use)
}

func summarize(e audit.Entry) string {
	words := []string{fmt.Sprint(e.Seq), e.Time.Local().Format(time.DateTime), e.Type}
	add := func(label, value string) {
		if value != "" {
			words = append(words, label+value)
		}
	}
	quoted := func(label string, values ...string) {
		if len(values) > 0 && values[0] != "" {
			add(label, visible.Clip(strings.Trim(fmt.Sprintf("%q", values), "[]"), 300))
		}
	}
	add("", e.ID)
	quoted("agent=", e.Agent)
	quoted("subject=", e.Subject)
	quoted("tool=", e.Tool)
	add("parent=", e.Parent)
	add("decision=", e.Decision)
	quoted("approver=", e.Approver)
	quoted("reason=", e.Reason)
	add("status=", string(e.Status))
	if e.Trial {
		add("", "trial")
	}
	quoted("read=", e.Read...)
	quoted("written=", e.Written...)
	for _, d := range e.Denials[:min(len(e.Denials), 5)] {
		quoted("denied=", d.Op+" "+d.Path)
	}
	add("arguments=", visible.Clip(string(e.Arguments), 300))
	return visible.Line(strings.Join(words, " "))
}
