package config

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"time"

	"go.uber.org/zap"

	"github.com/belljar/belljar/internal/yamlfile"
	"github.com/belljar/belljar/toolkit"
	"github.com/belljar/belljar/toolkit/audit"
	"github.com/belljar/belljar/toolkit/internal/cluster"
	"github.com/belljar/belljar/toolkit/internal/natsstore"
	"github.com/belljar/belljar/toolkit/internal/secret"
)

// clusterSettings are as they were written, with their variables. Without a cluster they are zero.
type clusterSettings struct {
	cluster.Settings
	copies int
}

var clusterName = regexp.MustCompile(`^[a-z][a-z0-9-]{0,39}$`)

func (c *Config) readCluster(r *reader, n *yamlfile.Node) {
	if n == nil {
		return
	}
	f := r.fields(n, "nats", "name", "copies", "credentials", "tls")
	tls := r.fields(f["tls"], "ca", "cert", "key")
	c.cluster = clusterSettings{cluster.Settings{
		URLs: r.word(f["nats"]), Name: cmp.Or(r.word(f["name"]), "belljar"),
		Credentials: r.word(f["credentials"]), CA: r.word(tls["ca"]), Certificate: r.word(tls["cert"]), Key: r.word(tls["key"]),
	}, r.count(f["copies"], 1, 5)}
	switch s := c.cluster; {
	case s.URLs == "":
		r.fail(n.Position, "write `nats: nats://127.0.0.1:4222`", "the cluster has no address")
	case !clusterName.MatchString(s.Name):
		r.fail(f["name"].Position, "use a small letter, and up to 39 more, digits or -", "%.80q cannot be a cluster's name", s.Name)
	case (s.Certificate == "") != (s.Key == ""):
		r.fail(f["tls"].Position, "give both cert and key", "a certificate goes with its key")
	case f["tls"] != nil && s.CA+s.Certificate == "":
		r.fail(f["tls"].Position, "name a ca, or for the system's own, start the address with tls://", "this would not turn TLS on")
	}
}

func (c *Config) clustered() bool { return c.cluster.URLs != "" }

// natsSettings has the variables filled in, and whole paths.
func (c *Config) natsSettings() (cluster.Settings, error) {
	var keeper secret.Keeper
	s := c.cluster.Settings
	s.URLs = keeper.Expand(s.URLs, nil)
	for _, path := range []*string{&s.Credentials, &s.CA, &s.Certificate, &s.Key} {
		if *path = keeper.Expand(*path, nil); *path != "" {
			*path = c.resolve(*path)
		}
	}
	return s, keeper.Err()
}

// connect gives a link half a lease, so that a call whose worker is lost ends before its claim could.
func (c *Config) connect(wait bool, logger *zap.Logger) (*cluster.Conn, natsstore.Options, error) {
	s, err := c.natsSettings()
	if err != nil {
		return nil, natsstore.Options{}, fmt.Errorf("cluster: %w", err)
	}
	conn, err := cluster.Connect(s, max(cmp.Or(time.Duration(c.gate.lease), 10*time.Second)/2, time.Second), wait, logger)
	if err != nil {
		return nil, natsstore.Options{}, err
	}
	return conn, natsstore.Options{Conn: conn.Conn, Name: s.Name, Copies: c.cluster.copies}, nil
}

// WithAuditLog calls use with a folder that has the audit log, for package audit to read. For a cluster
// that is a copy of its stream, which lasts as long as the call.
func (c *Config) WithAuditLog(use func(dir string) error) error {
	if !c.clustered() {
		dir, err := c.StateDir()
		if err != nil {
			return err
		}
		return use(dir)
	}
	conn, streams, err := c.connect(false, zap.NewNop())
	if err != nil {
		return err
	}
	defer conn.Close()
	dir, err := os.MkdirTemp("", "belljar-audit")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	chain := audit.Open(dir, audit.Options{})
	err = natsstore.NewLog(streams).Read(func(e toolkit.Event) error { return chain.Append(context.Background(), e, false) })
	if errors.Is(err, natsstore.ErrGap) {
		err = fmt.Errorf("%w: %w", audit.ErrBroken, err)
	}
	if err = errors.Join(err, chain.Close()); err != nil {
		return err
	}
	return use(dir)
}
