package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/cobra"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/belljar/belljar/runtimes/python/image"
	"github.com/belljar/belljar/toolkit/config"
)

// serviceFlags are what `mcp`, `serve` and `worker` share: a configuration, or else the flags of `run`.
type serviceFlags struct {
	project
	policyFlags
	// discovers is false if ./belljar.yaml is not used unasked.
	discovers bool
	// calls is how many a worker runs at once. It is nil for a server.
	calls                  *int
	image, out, backend    string
	watch, locked, logJSON bool
	logLevel               string
	logger                 *zap.Logger
}

func (f *serviceFlags) register(cmd *cobra.Command, logLevel string) {
	f.policyFlags.register(cmd)
	flags := cmd.Flags()
	flags.Var(once{&f.project.file}, "config", "read the tools, policies and agents from this `file`")
	flags.StringVar(&f.image, "image", "", "the image's `name` (default science if it is installed, or else base)")
	flags.StringVar(&f.out, "out", "", "copy what each call leaves in /work to this `folder`")
	flags.StringVar(&f.backend, "backend", "wazero", backendUsage)
	flags.BoolVar(&f.watch, "watch", false, "reload whenever the configuration, a policy or a tool is saved, as SIGHUP does")
	flags.BoolVar(&f.locked, "locked", false, "refuse to run without a lock")
	flags.StringVar(&f.logLevel, "log-level", logLevel, "log to stderr from this `level`: info, warn or error")
	flags.BoolVar(&f.logJSON, "log-json", false, "log JSON lines")
}

func (f *serviceFlags) load() (*config.Config, error) {
	grants := slices.ContainsFunc([]string{"policy", "mount", "env", "image"}, f.cmd.Flags().Changed)
	if f.project.file == "" && (grants || !f.discovers || f.path() == "") {
		pol, err := f.policyFlags.load()
		return config.ForPolicy(pol, f.image), err
	} else if grants {
		return nil, errors.New("beside --config, flags can only tighten limits; put the policy and the image in the configuration")
	}
	limits, err := f.limits()
	if err != nil {
		return nil, err
	}
	c, err := config.Load(f.path())
	if err != nil {
		return nil, err
	}
	return c.Tighten(limits)
}

// open starts a service. Until ctx ends it runs approved calls, and reloads when told to. adopt, if not
// nil, checks each new configuration, and returns what to do once that is in force.
func (f *serviceFlags) open(ctx context.Context, c *config.Config, adopt func(*config.Config) (func(), error)) (*config.Service, error) {
	level, err := zapcore.ParseLevel(f.logLevel)
	if err != nil {
		return nil, usageError(f.cmd, err)
	}
	f.logger = newLogger(level, f.logJSON)
	hangup := make(chan os.Signal, 1)
	signal.Notify(hangup, syscall.SIGHUP)
	var saved <-chan struct{}
	if f.watch {
		saved = c.Watch(ctx)
	}
	if len(embeddedImage) > 0 { // which takes a moment, so no call need be told to come back
		if _, err := buildImage(ctx, image.Base); err != nil {
			return nil, err
		}
	}
	open := config.Open
	if f.calls != nil {
		open = func(ctx context.Context, c *config.Config, options config.Options) (*config.Service, error) {
			return config.OpenWorker(ctx, c, *f.calls, options)
		}
	}
	service, err := open(ctx, c, config.Options{
		Logger: f.logger, Warn: func(warning string) { f.logger.Warn(warning) }, Background: true, RequireLock: f.locked, Out: f.out, Backend: f.backend,
		Build: func(ctx context.Context, name string, progress func(string, float64)) error {
			f.logger.Warn("building the Python image, once; this takes a few minutes")
			_, err := image.Build(ctx, name, image.Options{Progress: progress})
			return err
		},
	})
	if err != nil {
		return nil, err
	}
	if service.Kit != nil {
		go service.Kit.Serve(ctx)
	}
	go func() {
		for {
			select {
			case <-hangup:
			case <-saved:
			case <-ctx.Done():
				return
			}
			if err := f.reload(ctx, service, adopt); err != nil {
				f.logger.Error("the reload failed, and the last good configuration stays: " + err.Error())
			} else {
				f.logger.Warn("reloaded")
			}
		}
	}()
	return service, nil
}

func (f *serviceFlags) reload(ctx context.Context, service *config.Service, adopt func(*config.Config) (func(), error)) error {
	c, err := f.load()
	adopted := func() {}
	if err == nil && adopt != nil {
		adopted, err = adopt(c)
	}
	if err == nil {
		err = service.Reload(ctx, c)
	}
	if err == nil {
		adopted()
	}
	return err
}
