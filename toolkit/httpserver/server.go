// Package httpserver offers a toolkit over HTTP, to agents and approvers who hold bearer tokens, with a
// console for the approvers. openapi.json describes the routes.
package httpserver

import (
	"bytes"
	"cmp"
	"context"
	"embed"
	"errors"
	"io/fs"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/belljar/belljar/engine/changes"
	"github.com/belljar/belljar/toolkit"
	"github.com/belljar/belljar/toolkit/internal/tree"
	"github.com/belljar/belljar/toolkit/mcpserver"
	"github.com/belljar/belljar/toolkit/sandboxed"
)

// Options configure a Server. Nobody can use one until it has been given principals.
type Options struct {
	// Hosts are the names by which clients may address the server, besides localhost and IP addresses.
	Hosts []string
	// Elicit lets MCP clients approve their own calls, as in mcpserver.Options.
	Elicit bool
	// Changes, if set, are shown to approvers. Sessions, if set, are counted in the metrics.
	Changes  *changes.Store
	Sessions *sandboxed.Sessions
	Logger   *zap.Logger
}

// Server is an http.Handler.
type Server struct {
	kit     *toolkit.Kit
	options Options
	ctx     context.Context
	mux     *http.ServeMux
	mcp     *mcpserver.Server
	metrics *metrics

	principals atomic.Pointer[map[tokenHash]identity]
	mu         sync.Mutex
	inFlight   map[identity]int
}

//go:embed openapi.json console
var files embed.FS

// audience is who may use a route.
type audience uint8

const (
	agents audience = 1 << iota
	approvers
	anyone audience = 0
)

type route struct {
	pattern string
	audience
	serve func(*Server, *request) error
}

var routes = []route{
	{"GET /v1/tools", agents | approvers, (*Server).listTools},
	{"POST /v1/tools/{name}/call", agents, func(s *Server, r *request) error { return s.callTool(r, false) }},
	{"POST /v1/tools/{name}/test", agents | approvers, func(s *Server, r *request) error { return s.callTool(r, true) }},
	{"GET /v1/calls", approvers, (*Server).listCalls},
	{"GET /v1/calls/{id}", agents | approvers, (*Server).getCall},
	{"DELETE /v1/calls/{id}", agents | approvers, (*Server).cancelCall},
	{"GET /v1/approvals", approvers, (*Server).listApprovals},
	{"POST /v1/approvals/{id}", approvers, (*Server).decide},
	{"PUT /v1/grants/{agent}/{subject}/{tool}", approvers, (*Server).grant},
	{"DELETE /v1/grants/{agent}/{subject}/{tool}", approvers, (*Server).grant},
	{"GET /v1/changes", approvers, (*Server).listChanges},
	{"GET /v1/changes/{id}", approvers, (*Server).getChanges},
	{"POST /v1/changes/{id}", approvers, (*Server).decideChanges},
	{"GET /v1/events", agents | approvers, (*Server).streamEvents},
	{"POST /mcp", agents, (*Server).serveMCP},
	{"GET /mcp", agents, (*Server).serveMCP},
	{"DELETE /mcp", agents, (*Server).serveMCP},
	{"GET /metrics", anyone, (*Server).serveMetrics},
	{"GET /healthz", anyone, (*Server).health},
	{"GET /openapi.json", anyone, file("openapi.json")},
	{"GET /{$}", anyone, file("console/index.html")},
	{"GET /console.js", anyone, file("console/console.js")},
	{"GET /console.css", anyone, file("console/console.css")},
}

// New returns a server. When ctx ends, so do its event streams and its waits for a person, which lets an
// http.Server shut down. Calls go on: they are the kit's, whose Serve should be running.
func New(ctx context.Context, kit *toolkit.Kit, options Options) *Server {
	if options.Logger == nil {
		options.Logger = zap.NewNop()
	}
	s := &Server{kit: kit, options: options, ctx: ctx, mux: http.NewServeMux(), inFlight: map[identity]int{}}
	s.mcp = mcpserver.New(ctx, kit, mcpserver.Options{Elicit: options.Elicit, Logger: options.Logger})
	s.metrics = newMetrics(ctx, kit, options.Sessions)
	s.SetPrincipals(nil)
	for _, route := range routes {
		s.mux.HandleFunc(route.pattern, func(w http.ResponseWriter, r *http.Request) {
			q := &request{Request: r, w: w}
			if err := s.admit(q, route); err != nil {
				s.fail(q, err)
			}
		})
	}
	return s
}

// bodyTime is how long a client has to send a body, and to take each part of a reply.
const bodyTime = time.Minute

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h := w.Header()
	h.Set("Cache-Control", "no-store")
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Referrer-Policy", "no-referrer")
	h.Set("Content-Security-Policy", "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'")
	if r.ContentLength != 0 {
		_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(bodyTime))
	}
	w = patientWriter{w}
	if err := s.checkAddress(r); err != nil {
		s.fail(&request{Request: r, w: w}, err)
		return
	}
	s.mux.ServeHTTP(w, r)
}

// patientWriter gives each write a deadline, since a whole reply, such as a stream, can have none.
type patientWriter struct{ http.ResponseWriter }

func (w patientWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w patientWriter) Write(p []byte) (int, error) {
	_ = http.NewResponseController(w.ResponseWriter).SetWriteDeadline(time.Now().Add(bodyTime))
	return w.ResponseWriter.Write(p)
}

// request is one that is being served, and who made it.
type request struct {
	*http.Request
	w http.ResponseWriter
	identity
}

func (r *request) reply(status int, value any) error {
	text, err := tree.Marshal(value)
	if err != nil {
		return err
	}
	if r.w.Header().Set("Content-Type", "application/json"); status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable {
		r.w.Header().Set("Retry-After", "1")
	}
	r.w.WriteHeader(status)
	_, _ = r.w.Write(append(text, '\n')) // the client has gone
	return nil
}

// problem is an error that the client is told.
type problem struct {
	status  int
	message string
}

func (p problem) Error() string { return p.message }

var statuses = map[error]int{
	toolkit.ErrUnknown: http.StatusNotFound, changes.ErrUnknown: http.StatusNotFound, toolkit.ErrInvalid: http.StatusBadRequest,
	toolkit.ErrKeyReused: http.StatusConflict, toolkit.ErrDecided: http.StatusConflict, changes.ErrRefused: http.StatusConflict,
	toolkit.ErrUnavailable: http.StatusServiceUnavailable,
}

func (s *Server) problemOf(r *request, err error) problem {
	p, told := errors.AsType[problem](err)
	for known, status := range statuses {
		if errors.Is(err, known) {
			p, told = problem{status, err.Error()}, true
		}
	}
	if !told {
		s.options.Logger.Error("a request failed", zap.String("route", r.Pattern), zap.Error(err))
		p = problem{http.StatusInternalServerError, "belljar cannot reach its state or its audit log; the operator's log has the details"}
	}
	return p
}

func (s *Server) fail(r *request, err error) {
	p := s.problemOf(r, err)
	if p.status == http.StatusUnauthorized {
		r.w.Header().Set("WWW-Authenticate", "Bearer")
	}
	_ = r.reply(p.status, map[string]string{"error": p.message})
}

func file(name string) func(*Server, *request) error {
	return func(_ *Server, r *request) error {
		data, err := fs.ReadFile(files, name)
		if err == nil {
			http.ServeContent(r.w, r.Request, name, time.Time{}, bytes.NewReader(data))
		}
		return err
	}
}

func (s *Server) health(r *request) error {
	if s.ctx.Err() != nil {
		return problem{http.StatusServiceUnavailable, "belljar is shutting down"}
	}
	if _, err := s.kit.Tools(r.Context(), toolkit.Operator, ""); err != nil {
		return err
	}
	return r.reply(http.StatusOK, map[string]string{"status": "ok"})
}

func (s *Server) serveMCP(r *request) error {
	subject, err := r.subject()
	body, err2 := r.body(mcpserver.MaxBody)
	if err = cmp.Or(err, err2); err == nil {
		s.mcp.ServeRequest(r.w, r.Request, body, mcpserver.Caller{Agent: r.name, Subject: subject})
	}
	return err
}
