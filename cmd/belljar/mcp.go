package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/belljar/belljar/toolkit/config"
	"github.com/belljar/belljar/toolkit/mcpserver"
)

// mcpFlags never use ./belljar.yaml unasked: a client starts its servers in whatever folder is open, and a
// configuration can run commands on the host.
type mcpFlags struct {
	serviceFlags
	caller callerFlags
	elicit bool
}

func (f *mcpFlags) register(cmd *cobra.Command) *cobra.Command {
	f.serviceFlags.register(cmd, "warn")
	f.caller.register(cmd)
	cmd.Flags().BoolVar(&f.elicit, "elicit", true, "have the client ask its user to approve calls, if it can")
	return cmd
}

func (f *mcpFlags) load() (*config.Config, error) {
	c, err := f.serviceFlags.load()
	if err == nil && !c.HasAgent(f.caller.agent) {
		err = fmt.Errorf("the configuration has no agent called %q", f.caller.agent)
	}
	return c, err
}

func mcpCommand() *cobra.Command {
	var serving, printing mcpFlags
	cmd := serving.register(&cobra.Command{
		Use: "mcp", Short: "Serve execute_python, and a configuration's tools, over MCP on stdio", Args: takes(0, 0),
		Example: "  belljar mcp config --mount ./data:/data    prints the settings for a client",
		RunE:    func(cmd *cobra.Command, _ []string) error { return serving.serve(cmd.Context()) },
	})
	cmd.AddCommand(printing.register(&cobra.Command{
		Use: "config", Short: "Print a client's settings for these flags, with absolute paths", Args: takes(0, 0),
		RunE: func(*cobra.Command, []string) error { return printing.printSettings() },
	}))
	return cmd
}

func (f *mcpFlags) serve(ctx context.Context) error {
	protocol := os.Stdout
	os.Stdout = os.Stderr // so that nothing else can reach the client
	c, err := f.load()
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	service, err := f.open(ctx, c, nil)
	if err != nil {
		return err
	}
	const patience = 2 * time.Second // clients wait little longer before they kill a server
	context.AfterFunc(ctx, func() { closeWithin(service, patience) })
	defer closeWithin(service, patience)
	server := mcpserver.New(ctx, service.Kit, mcpserver.Options{Elicit: f.elicit, Logger: f.logger})
	return server.ServeStreams(ctx, mcpserver.Caller{Agent: f.caller.agent, Subject: f.caller.subject}, os.Stdin, protocol)
}

func (f *mcpFlags) printSettings() error {
	if _, err := f.load(); err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	} else if strings.Contains(self, "go-build") {
		note("warning: `go run` made this program, and it will not last; use `go install` first")
	}
	absolute := func(path string) string {
		if home, err := os.UserHomeDir(); err == nil && (path == "~" || strings.HasPrefix(path, "~/")) {
			return home + path[1:]
		}
		path, _ = filepath.Abs(path) // loading has just needed the working folder
		return path
	}
	args := []string{"mcp"}
	f.cmd.Flags().Visit(func(flag *pflag.Flag) {
		values := []string{flag.Value.String()}
		if list, ok := flag.Value.(pflag.SliceValue); ok {
			values = list.GetSlice()
		}
		for _, value := range values {
			switch flag.Name {
			case "config", "policy", "out":
				value = absolute(value)
			case "mount":
				split := strings.LastIndex(value, ":/")
				value = absolute(value[:split]) + value[split:]
			}
			if flag.Value.Type() == "bool" {
				args = append(args, "--"+flag.Name+"="+value)
			} else {
				args = append(args, "--"+flag.Name, value)
			}
		}
	})
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	type server struct {
		Command string   `json:"command"`
		Args    []string `json:"args"`
	}
	return encoder.Encode(map[string]any{"mcpServers": map[string]server{"belljar": {self, args}}})
}
