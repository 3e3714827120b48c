package cluster

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"go.uber.org/zap"
)

// Settings say how to reach NATS.
type Settings struct {
	URLs string // separated by commas; each may have a user and password, or a token
	Name string // the first word of every subject

	// Files, each of which may be "".
	Credentials, CA, Certificate, Key string
}

// Conn is one process's connection.
type Conn struct {
	*nats.Conn
	name   string
	logger *zap.Logger
	// patience is how long one end of a link waits for a silent other.
	patience time.Duration
}

// Connect makes a connection that is restored whenever it breaks. With wait, NATS need not be there yet.
func Connect(s Settings, patience time.Duration, wait bool, logger *zap.Logger) (*Conn, error) {
	options := []nats.Option{
		nats.Name("belljar"), nats.MaxReconnects(-1), nats.ReconnectWait(100 * time.Millisecond), nats.ReconnectJitter(100*time.Millisecond, 200*time.Millisecond),
		nats.IgnoreAuthErrorAbort(), nats.PingInterval(2 * time.Second), nats.NoCallbacksAfterClientClose(),
		nats.ReconnectBufSize(-1), // or a request that has failed would be sent later
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) { logger.Error("NATS cannot be reached", zap.Error(err)) }),
		nats.ReconnectHandler(func(*nats.Conn) { logger.Warn("connected to NATS") }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			logger.Error("NATS reports a fault", zap.Error(err))
		}),
	}
	if s.Credentials != "" {
		options = append(options, nats.UserCredentials(s.Credentials))
	}
	if s.CA != "" {
		options = append(options, nats.RootCAs(s.CA))
	}
	if s.Certificate != "" {
		options = append(options, nats.ClientCert(s.Certificate, s.Key))
	}
	var conn *nats.Conn
	err := checkURLs(s.URLs)
	if err == nil {
		conn, err = nats.Connect(s.URLs, options...)
	}
	if failed, isNetwork := errors.AsType[*net.OpError](err); wait && (errors.Is(err, nats.ErrNoServers) || isNetwork && failed.Op == "dial") {
		logger.Error("NATS cannot be reached; calls will fail until it can")
		conn, err = nats.Connect(s.URLs, append(options, nats.RetryOnFailedConnect(true))...)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot connect to NATS: %w; check `cluster` in the configuration", err)
	}
	return &Conn{conn, s.Name, logger, patience}, nil
}

// checkURLs keeps the library from quoting a password, or from taking part of one for a host.
func checkURLs(list string) error {
	for address := range strings.SplitSeq(list, ",") {
		if address = strings.TrimSpace(address); !strings.Contains(address, "://") {
			address = "nats://" + address
		}
		if u, err := url.Parse(address); err != nil || strings.Contains(address, "@") && u.User == nil || strings.Contains(u.Path+u.RawQuery+u.Fragment, "@") {
			return errors.New("its address is not a URL; a password's special characters have to be percent-encoded")
		}
	}
	return nil
}

// The queue groups, and the subject of one worker.
const (
	idleQueue     = "idle"  // workers with a core to spare
	roomQueue     = "room"  // workers that can take another call
	describeQueue = "tools" // all workers
	oneWorker     = "at."
)

func (c *Conn) subject(of string) string { return c.name + ".work." + of }

// settle waits until the server, if it is there, has seen what was sent.
func (c *Conn) settle() {
	if c.IsConnected() {
		_ = c.FlushTimeout(answerTime)
	}
}

// pieceSize is how much of a link's bytes go in one message, where they take a third more.
func (c *Conn) pieceSize() int { return int(max(min(c.MaxPayload(), 1<<20)/2, 1024)) }
