package main

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/spf13/cobra"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/belljar/belljar/internal/visible"
	"github.com/belljar/belljar/toolkit"
	"github.com/belljar/belljar/toolkit/config"
)

// project is the --config flag, and the commands' way to what it names.
type project struct{ file string }

func (p *project) register(cmd *cobra.Command) *cobra.Command {
	cmd.PersistentFlags().Var(once{&p.file}, "config", "read the configuration from this `file` (default ./belljar.yaml, if there is one)")
	return cmd
}

// path is "" if there is no configuration.
func (p *project) path() string {
	if _, err := os.Lstat(config.FileName); p.file == "" && err == nil {
		return config.FileName
	}
	return p.file
}

func (p *project) load(read func(string) (*config.Config, error)) (*config.Config, error) {
	if p.path() == "" {
		return config.ForPolicy(nil, ""), nil
	}
	return read(p.path())
}

func (p *project) stateDir() (string, error) {
	c, err := p.load(config.LoadState)
	if err != nil {
		return "", err
	}
	return c.StateDir()
}

// foreground is how a command that ends loads tools.
func foreground() config.Options {
	return config.Options{
		Logger: newLogger(zap.WarnLevel, false),
		Warn:   func(warning string) { note("warning: %s", warning) },
		Build: func(ctx context.Context, name string, _ func(string, float64)) error {
			_, err := buildImage(ctx, name)
			return err
		},
	}
}

// use runs work with the project's toolkit. What is running when work returns is canceled.
func (p *project) use(ctx context.Context, withTools bool, work func(*config.Service) error) error {
	options, read := foreground(), config.Load
	if options.NoTools = !withTools; options.NoTools {
		read = config.LoadState
	}
	c, err := p.load(read)
	if err != nil {
		return err
	}
	service, err := config.Open(ctx, c, options)
	if err != nil {
		return err
	}
	defer closeWithin(service, 0)
	if err = work(service); errors.Is(err, toolkit.ErrUnknown) || errors.Is(err, toolkit.ErrDecided) || errors.Is(err, toolkit.ErrKeyReused) {
		note("%v", err)
		return exitCode(1)
	}
	return err
}

func closeWithin(service *config.Service, patience time.Duration) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	if err := service.Close(ctx); err != nil {
		note("%v", err)
	}
}

// safeErrors is standard error, for text that a model may have had a hand in.
type safeErrors struct{}

func (safeErrors) Write(p []byte) (int, error) {
	_, err := os.Stderr.WriteString(visible.Text(string(p)))
	return len(p), err
}

func newLogger(level zapcore.Level, asJSON bool) *zap.Logger {
	settings := zap.NewProductionEncoderConfig()
	settings.EncodeTime = zapcore.ISO8601TimeEncoder
	encoder := zapcore.NewConsoleEncoder(settings)
	if asJSON {
		encoder = zapcore.NewJSONEncoder(settings)
	}
	return zap.New(zapcore.NewCore(encoder, zapcore.AddSync(safeErrors{}), level))
}

// callerFlags say on whose behalf calls are made.
type callerFlags struct{ agent, subject string }

func (f *callerFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.agent, "agent", config.Local, "call as the agent of this `name`, which has only its own tools")
	cmd.Flags().StringVar(&f.subject, "subject", "", "the end user's `name`")
}
