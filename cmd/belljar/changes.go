package main

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/belljar/belljar/engine/changes"
)

func changesCommand() *cobra.Command {
	p, asJSON := new(project), false
	command := func(use, short string, args int, run func(cmd *cobra.Command, store *changes.Store, id string) error) *cobra.Command {
		return &cobra.Command{Use: use, Short: short, Args: takes(args, args), RunE: func(cmd *cobra.Command, args []string) error {
			var store *changes.Store
			state, err := p.stateDir()
			if err == nil {
				store, err = changes.Open(state)
			}
			if id := append(args, "")[0]; err == nil && id != "" && p.file == "" {
				if _, absent := store.Describe(id); errors.Is(absent, changes.ErrUnknown) { // `run` stages in the user's own folder
					store, err = changes.Open("")
				}
			}
			if err == nil {
				err = run(cmd, store, append(args, "")[0])
			}
			if errors.Is(err, changes.ErrRefused) || errors.Is(err, changes.ErrUnknown) {
				note("%v", err)
				return exitCode(1)
			}
			return err
		}}
	}
	done := func(id, state string, err error) error {
		if err != nil {
			return err
		} else if asJSON {
			return printJSON(map[string]string{"id": id, "state": state})
		}
		fmt.Println(state, id)
		return nil
	}
	cmd := group("changes", "Review what guests wrote to mounts with access: review",
		command("list", "List the sets of changes", 0, func(_ *cobra.Command, store *changes.Store, _ string) error {
			return listChanges(store, asJSON)
		}),
		command("show ID", "Print a set as a unified diff", 1, func(_ *cobra.Command, store *changes.Store, id string) error {
			return showChanges(store, id, asJSON)
		}),
		command("apply ID", "Make a set's changes on the host; exit 1 if that is refused", 1, func(cmd *cobra.Command, store *changes.Store, id string) error {
			return done(id, "applied", store.Apply(cmd.Context(), id))
		}),
		command("discard ID", "Forget a set", 1, func(cmd *cobra.Command, store *changes.Store, id string) error {
			return done(id, "discarded", store.Discard(cmd.Context(), id))
		}),
	)
	cmd.PersistentFlags().BoolVar(&asJSON, "json", false, "print JSON")
	return p.register(cmd)
}

func listChanges(store *changes.Store, asJSON bool) error {
	sets, unreadable := store.List()
	if asJSON {
		return errors.Join(printJSON(sets), unreadable)
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tSTATE\tSTAGED\tRUN\tCHANGES")
	for _, set := range sets {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%d\n", set.ID, set.State, set.Created.Local().Format(time.DateTime), set.Status, len(set.Files))
	}
	return errors.Join(table.Flush(), unreadable)
}

func showChanges(store *changes.Store, id string, asJSON bool) error {
	set, err := store.Describe(id)
	if err != nil {
		return err
	}
	if asJSON {
		var diff strings.Builder
		if err := store.Diff(&diff, id); err != nil {
			return err
		}
		return printJSON(struct {
			changes.Set
			Diff string `json:"diff"`
		}{set, diff.String()})
	}
	// On stderr, so that stdout is the diff alone and never changes.
	note("this set is %s, and comes from a run that ended with status %s", set.State, set.Status)
	for _, guest := range slices.Sorted(maps.Keys(set.Mounts)) {
		note("%s stands for %q", guest, set.Mounts[guest])
	}
	return store.Diff(os.Stdout, id)
}
