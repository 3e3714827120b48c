package main

import (
	"fmt"
	"runtime"
	"time"

	"github.com/spf13/cobra"
)

func workerCommand() *cobra.Command {
	f, drain := &serviceFlags{discovers: true}, time.Duration(0)
	cmd := &cobra.Command{
		Use: "worker", Short: "Run sandboxed calls for the replicas of a cluster", Args: takes(0, 0),
		Long: "Run sandboxed calls for the replicas of a cluster. It reads ./belljar.yaml, which needs `cluster`.\nSIGHUP reloads, and SIGTERM lets the running calls end.",
		RunE: func(cmd *cobra.Command, _ []string) error {
			c, err := f.load()
			if err != nil {
				return err
			}
			service, err := f.open(cmd.Context(), c, nil)
			if err != nil {
				return err
			}
			fmt.Printf("belljar worker is ready, for %d calls at once\n", *f.calls)
			<-cmd.Context().Done()
			f.logger.Warn("shutting down, once the running calls have ended")
			closeWithin(service, drain)
			return nil
		},
	}
	f.register(cmd, "info")
	for _, name := range []string{"policy", "mount", "env", "image"} { // a replica has to know of them, so they are in the configuration
		cmd.Flag(name).Hidden = true
	}
	f.calls = cmd.Flags().Int("concurrency", 4*runtime.GOMAXPROCS(0), "run up to this `number` of calls at once")
	cmd.Flags().DurationVar(&drain, "drain", 30*time.Second, "how `long` running calls have to end at shutdown")
	return cmd
}
