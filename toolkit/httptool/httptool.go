// Package httptool makes a tool of an HTTP endpoint, which the host calls with secrets that neither a
// model nor a guest ever sees.
package httptool

import (
	"bytes"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync/atomic"
	"time"

	"github.com/belljar/belljar/internal/visible"
	"github.com/belljar/belljar/toolkit"
	"github.com/belljar/belljar/toolkit/internal/secret"
	"github.com/belljar/belljar/toolkit/internal/tree"
)

// Endpoint says what to call. In the URL and the headers' values, ${NAME} is a variable of the host's,
// and is treated as a secret.
type Endpoint struct {
	Method string `json:"method"` // default GET
	// URL may have {name} in its path and query, for an argument. The other arguments go in a JSON body,
	// or in the query of a GET, HEAD or DELETE.
	URL     string            `json:"url"`
	Headers map[string]string `json:"headers,omitempty"`
	// MaxReply is the most bytes of a reply, once decompressed; default 1 MiB.
	MaxReply int64 `json:"max_reply,omitempty"`
}

// New returns the tool. It is bound to the endpoint as written, so a secret can change under a lock.
// The variables are read for each call.
func New(spec toolkit.Spec, endpoint Endpoint) (*toolkit.Tool, error) {
	t, err := parse(endpoint, spec.Parameters)
	if err != nil {
		return nil, fmt.Errorf("tool %q: %w", spec.Name, err)
	}
	written, _ := json.Marshal(t.Endpoint)
	spec.Version = strings.TrimSpace(fmt.Sprintf("%s http sha256:%x", spec.Version, sha256.Sum256(written)))
	return &toolkit.Tool{Spec: spec, Run: t.run, Check: func(ctx context.Context, in *toolkit.Invocation) error {
		_, err := t.request(ctx, in, new(secret.Keeper))
		return err
	}}, nil
}

func newClient(reuse bool) *http.Client {
	transport := &http.Transport{
		Proxy: http.ProxyFromEnvironment, DialContext: (&net.Dialer{Timeout: 30 * time.Second}).DialContext,
		MaxResponseHeaderBytes: 64 << 10, IdleConnTimeout: time.Minute, DisableKeepAlives: !reuse,
		TLSNextProto: map[string]func(string, *tls.Conn) http.RoundTripper{}, // HTTP/2 has resends of its own
	}
	return &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
}

// Go resends a request only over a connection that was used before, so a tool that is not idempotent
// gets a new one each time.
var clients = map[bool]*http.Client{true: newClient(true), false: newClient(false)}

func (t *target) run(ctx context.Context, in *toolkit.Invocation) (any, error) {
	var secrets secret.Keeper
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	request, err := t.request(ctx, in, &secrets)
	if err != nil {
		return nil, err
	}
	response, err := clients[in.Idempotent].Do(request)
	var body []byte
	if err == nil {
		defer response.Body.Close()
		body, err = io.ReadAll(io.LimitReader(response.Body, t.MaxReply+1))
	}
	switch {
	case err == nil:
		return t.reply(in, response.StatusCode, body, &secrets)
	case !connected.Load() && !in.Idempotent:
		return nil, toolkit.Refuse("the service cannot be reached (%s); nothing was sent", cause(err))
	case !connected.Load():
		return nil, fmt.Errorf("the service cannot be reached (%s)", cause(err))
	case !in.Idempotent:
		return nil, unknown("the request was sent and no whole reply came")
	}
	return nil, errors.New("the request was sent and no whole reply came")
}

func unknown(what string) error {
	return &toolkit.Error{Status: toolkit.UnknownOutcome, Message: what + ", so it may have taken effect; find out whether it did before you try again"}
}

// cause leaves out the error's own text, which holds the URL.
func cause(err error) string {
	switch {
	case errors.As(err, new(*net.DNSError)):
		return "its name does not resolve"
	case errors.As(err, new(*tls.CertificateVerificationError)):
		return "its certificate is not trusted"
	case errors.Is(err, context.DeadlineExceeded):
		return "connecting took too long"
	}
	return "no connection"
}

func (t *target) reply(in *toolkit.Invocation, code int, body []byte, secrets *secret.Keeper) (any, error) {
	status := fmt.Sprintf("the service answered %d %s", code, http.StatusText(code))
	succeeded := code >= 200 && code < 300
	switch {
	case code >= 300 && code < 400:
		return nil, toolkit.Refuse("%s, and redirects are not followed; the request itself was made and may have taken effect, so tell the operator and do not repeat it", status)
	case int64(len(body)) > t.MaxReply:
		return nil, toolkit.Refuse("%s, with more than the %d bytes that may be returned; the request itself was made, so ask for less only if it is safe to repeat", status, t.MaxReply)
	case succeeded && len(bytes.TrimSpace(body)) == 0:
		return nil, nil
	}
	value := secrets.Scrub(body)
	if succeeded {
		return value, nil
	}
	message := strings.TrimSuffix(status+": "+visible.Clip(tree.Text(value), 2000), ": ")
	switch {
	case !in.Idempotent && (code == http.StatusBadGateway || code == http.StatusGatewayTimeout): // a proxy lost the reply
		return nil, unknown(status)
	case code >= 500 || code == http.StatusTooManyRequests || code == http.StatusRequestTimeout:
		return nil, errors.New(message)
	}
	return nil, &toolkit.Error{Message: message}
}
