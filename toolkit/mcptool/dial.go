package mcptool

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/belljar/belljar/internal/version"
	"github.com/belljar/belljar/internal/visible"
	"github.com/belljar/belljar/toolkit/internal/secret"
)

const maxMessage = 8 << 20

func (s *Source) dial(ctx context.Context) (*mcp.ClientSession, *secret.Keeper, error) {
	secrets, complaints := new(secret.Keeper), new(firstWords)
	var transport mcp.Transport
	switch server := s.server; {
	case (len(server.Command) == 0) == (server.URL == ""):
		return nil, nil, errors.New("give either a command or a URL")
	case server.URL == "":
		cmd := exec.Command(server.Command[0], server.Command[1:]...)
		cmd.Dir, cmd.Env, cmd.Stderr, cmd.WaitDelay = server.Dir, []string{}, complaints, time.Second
		for _, name := range server.Env {
			value, set := os.LookupEnv(name)
			if !set {
				return nil, nil, fmt.Errorf("the variable %s is not set", name)
			}
			if cmd.Env = append(cmd.Env, name+"="+value); !ordinary[name] {
				secrets.Add(value)
			}
		}
		transport = &mcp.CommandTransport{Command: cmd, TerminateDuration: time.Second, MaxLineLength: maxMessage}
	default:
		headers := withHeaders{}
		for name, value := range server.Headers {
			headers[name] = secrets.Expand(value, nil)
		}
		client := &http.Client{Transport: headers, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
		transport = &mcp.StreamableClientTransport{Endpoint: secrets.Expand(server.URL, nil), HTTPClient: client, MaxRetries: -1, MaxEventSize: maxMessage}
	}
	if err := secrets.Err(); err != nil {
		return nil, nil, err
	}
	client := mcp.NewClient(&mcp.Implementation{Name: "belljar", Version: version.String()}, &mcp.ClientOptions{
		Capabilities:           &mcp.ClientCapabilities{},
		MultiRoundTrip:         &mcp.MultiRoundTripOptions{Disabled: true}, // which would send a call again
		ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { s.stale.Store(true) },
	})
	session, err := client.Connect(ctx, transport, nil)
	if err != nil {
		return nil, nil, errors.New(visible.Text(visible.Clip(secrets.Text(fmt.Sprintf("connecting: %v%s", err, complaints)), 2000)))
	}
	return session, secrets, nil
}

// ordinary are variables that a command may need, and that are no secret.
var ordinary = map[string]bool{"PATH": true, "HOME": true, "USER": true, "LANG": true, "LC_ALL": true, "TZ": true, "TMPDIR": true}

// firstWords keeps the start of what a command complains of.
type firstWords struct {
	mu   sync.Mutex
	text []byte
}

func (w *firstWords) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.text = append(w.text, p[:min(len(p), 64<<10-len(w.text))]...)
	return len(p), nil
}

func (w *firstWords) String() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return strings.TrimRight("\n"+string(w.text), "\n")
}

// withHeaders also bounds each reply that is not a stream.
type withHeaders map[string]string

func (h withHeaders) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	for name, value := range h {
		request.Header.Set(name, value)
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	if err == nil && (response.StatusCode != http.StatusOK || !strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream")) {
		response.Body = struct {
			io.Reader
			io.Closer
		}{io.LimitReader(response.Body, maxMessage), response.Body}
	}
	return response, err
}
