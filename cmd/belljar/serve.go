package main

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"go.uber.org/zap"

	"github.com/belljar/belljar/engine/changes"
	"github.com/belljar/belljar/toolkit"
	"github.com/belljar/belljar/toolkit/config"
	"github.com/belljar/belljar/toolkit/httpserver"
	"github.com/belljar/belljar/toolkit/sandboxed"
)

type serveFlags struct {
	serviceFlags
	listen, certificate, key string
	hosts                    []string
	elicit                   bool
	drain                    time.Duration
	// made are the tokens that the configuration lacked.
	made []httpserver.Principal
}

func serveCommand() *cobra.Command {
	f := &serveFlags{serviceFlags: serviceFlags{discovers: true}}
	cmd := &cobra.Command{
		Use: "serve", Short: "Serve tools over HTTP and MCP, with a console for approvals", Args: takes(0, 0),
		Long: "Serve tools over HTTP and MCP, with a console for approvals. It reads ./belljar.yaml if there is one.\nSIGHUP reloads, and SIGTERM lets the running calls end.",
		RunE: func(cmd *cobra.Command, _ []string) error { return f.serve(cmd.Context()) },
	}
	f.register(cmd, "info")
	flags := cmd.Flags()
	flags.StringVar(&f.listen, "listen", "127.0.0.1:8484", "listen at this `address`")
	flags.StringArrayVar(&f.hosts, "allow-host", nil, "a `name` by which clients address the server, besides localhost and IP addresses")
	flags.StringVar(&f.certificate, "tls-cert", "", "serve HTTPS with the certificate in this `file`")
	flags.StringVar(&f.key, "tls-key", "", "and the key in this `file`")
	flags.BoolVar(&f.elicit, "elicit", false, "let MCP clients approve their own calls, by asking their users")
	flags.DurationVar(&f.drain, "drain", 30*time.Second, "how `long` running calls have to end at shutdown")
	return cmd
}

// principals adds tokens for the agents, or the approvers, if none of them has one. Those are made only at the start.
func (f *serveFlags) principals(c *config.Config, makeMissing bool) (all []httpserver.Principal, _ error) {
	configured, err := c.Principals()
	for _, p := range configured {
		if !slices.ContainsFunc(configured, func(other httpserver.Principal) bool { return other.Approver == p.Approver && other.Token != "" }) {
			if makeMissing {
				f.made = append(f.made, httpserver.Principal{Name: p.Name, Approver: p.Approver, Token: rand.Text()})
			}
			if i := slices.IndexFunc(f.made, func(m httpserver.Principal) bool { return m.Name == p.Name && m.Approver == p.Approver }); i >= 0 {
				p.Token = f.made[i].Token
			}
		}
		all = append(all, p)
	}
	return all, err
}

func (f *serveFlags) listener() (_ net.Listener, scheme string, _ error) {
	if (f.certificate == "") != (f.key == "") {
		return nil, "", usageError(f.cmd, errors.New("give both --tls-cert and --tls-key"))
	}
	if host, _, err := net.SplitHostPort(f.listen); err == nil {
		f.hosts = append(f.hosts, host)
	}
	if f.key == "" {
		listener, err := net.Listen("tcp", f.listen)
		return listener, "http", err
	}
	pair, err := tls.LoadX509KeyPair(f.certificate, f.key)
	if err != nil {
		return nil, "", err
	}
	listener, err := tls.Listen("tcp", f.listen, &tls.Config{Certificates: []tls.Certificate{pair}})
	return listener, "https", err
}

func (f *serveFlags) serve(ctx context.Context) error {
	c, err := f.load()
	if err != nil {
		return err
	}
	principals, err := f.principals(c, true)
	if err != nil {
		return err
	}
	listener, scheme, err := f.listener()
	if err != nil {
		return err
	}
	defer listener.Close()
	var handler *httpserver.Server
	made := make(chan struct{})
	service, err := f.open(ctx, c, func(c *config.Config) (func(), error) {
		principals, err := f.principals(c, false)
		return func() { <-made; handler.SetPrincipals(principals) }, err
	})
	if err != nil {
		return err
	}
	defer closeWithin(service, 0)
	state, _ := c.StateDir() // the service is using it
	sets, err := changes.Open(state)
	if err != nil {
		return err
	}
	handler = httpserver.New(ctx, service.Kit, httpserver.Options{Hosts: f.hosts, Elicit: f.elicit, Changes: sets, Sessions: service.Sessions(), Logger: f.logger})
	handler.SetPrincipals(principals)
	close(made)

	server := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10, ErrorLog: zap.NewStdLog(f.logger)}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	f.greet(ctx, service, scheme, listener.Addr().(*net.TCPAddr))
	select {
	case err = <-failed:
		return err
	case <-ctx.Done():
	}
	f.logger.Warn("shutting down, once the running calls have ended")
	f.shutDown(server, service)
	return nil
}

// shutDown gives replies a moment longer than their calls, so that a canceled call is still answered.
func (f *serveFlags) shutDown(server *http.Server, service *config.Service) {
	calls, cancel := context.WithTimeout(context.Background(), f.drain)
	defer cancel()
	replies, stop := context.WithCancel(context.Background())
	go func() {
		service.Kit.Close(calls)
		time.AfterFunc(2*time.Second, stop)
	}()
	_ = server.Shutdown(replies)
	service.Kit.Close(calls)
}

func (f *serveFlags) greet(ctx context.Context, service *config.Service, scheme string, at *net.TCPAddr) {
	if !at.IP.IsLoopback() && scheme == "http" {
		f.logger.Warn("tokens will cross the network in the clear; use --tls-cert, or a proxy that has TLS")
	}
	if at.IP.IsUnspecified() {
		at = &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: at.Port}
	}
	base := fmt.Sprintf("%s://%s", scheme, at)
	text := "belljar is listening on " + base + "\n"
	for _, p := range f.made {
		if p.Approver {
			text += fmt.Sprintf("approver token (%s): %s\n  the console: %s/#token=%[2]s\n", p.Name, p.Token, base)
			continue
		}
		request := base + "/v1/tools"
		if tools, _ := service.Kit.Tools(ctx, p.Name, ""); slices.ContainsFunc(tools, func(t toolkit.Info) bool { return t.Name == sandboxed.ExecuteName }) {
			request += `/execute_python/call -d '{"code": "print(6*7)"}'`
		}
		text += fmt.Sprintf("agent token (%s): %s\n  curl -H 'Authorization: Bearer %[2]s' %s\n", p.Name, p.Token, request)
	}
	fmt.Print(text)
}
