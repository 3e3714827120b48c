// Belljar runs Python and WASI programs in a WebAssembly sandbox, under a policy.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"strconv"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/belljar/belljar/internal/version"
	"github.com/belljar/belljar/internal/visible"
)

// ownFailure is the exit code when belljar itself fails, as opposed to a guest.
const ownFailure = 125

// exitCode is the error of a command that has said all it has to say.
type exitCode int

func (c exitCode) Error() string { return "exit code " + strconv.Itoa(int(c)) }

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once

	err := rootCommand().ExecuteContext(ctx)
	code, said := errors.AsType[exitCode](err)
	if err != nil && !said {
		note("%v", err)
		code = ownFailure
	}
	os.Exit(int(code))
}

func rootCommand() *cobra.Command {
	root := group("belljar", "Run Python and WASI programs in a WebAssembly sandbox",
		runCommand(), wasmCommand(), imageCommand(), policyCommand(), changesCommand(),
		initProjectCommand(), toolsCommand(), approvalsCommand(), auditCommand(), mcpCommand(), serveCommand(), workerCommand(), versionCommand(), doctorCommand())
	root.Version = version.String()
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetFlagErrorFunc(usageError)
	return root
}

// group makes a command that only holds others. Without a RunE, cobra would take a misspelt one for
// a request for help, and succeed.
func group(name, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: short, RunE: func(cmd *cobra.Command, args []string) error {
		if len(args) > 0 {
			return usageError(cmd, fmt.Errorf("unknown command %q", args[0]))
		}
		return cmd.Help()
	}}
	cmd.AddCommand(commands...)
	return cmd
}

func usageError(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
}

// takes checks the number of arguments, and shows the usage line if it is wrong.
func takes(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most {
			return fmt.Errorf("usage: %s", cmd.UseLine())
		}
		return nil
	}
}

// note prints a line of belljar's own, as opposed to a guest's.
func note(format string, args ...any) {
	fmt.Fprintf(safeErrors{}, "belljar: "+format+"\n", args...)
}

// printJSON escapes what a terminal would act on or hide.
func printJSON(value any) error {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	_, err := os.Stdout.WriteString(visible.Text(text.String()))
	return err
}

var needsNoQuotes = regexp.MustCompile(`^[\w./-]+$`)

func shellQuote(word string) string {
	if needsNoQuotes.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
