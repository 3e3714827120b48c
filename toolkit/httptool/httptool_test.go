package httptool_test

import (
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/belljar/belljar/toolkit"
	"github.com/belljar/belljar/toolkit/httptool"
	. "github.com/belljar/belljar/toolkit/internal/kittest"
)

const token = `s3cr3t/t"ken+Z`

var spec = toolkit.Spec{
	Name: "t", Description: "T.", Risk: toolkit.Low, MaxRetries: 2,
	Parameters: []byte(`{"properties": {"id": {}, "q": {}}, "additionalProperties": true}`),
}

// serve returns a kit with one tool, and the number of requests that its server has had.
func serve(t *testing.T, spec toolkit.Spec, method, path string, handle http.HandlerFunc) (*Kit, *atomic.Int32) {
	t.Setenv("TOKEN", token+"\n")
	requests := new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { requests.Add(1); handle(w, r) }))
	t.Cleanup(server.Close)
	endpoint := httptool.Endpoint{Method: method, URL: server.URL + path, Headers: map[string]string{"Authorization": "Bearer ${TOKEN}", "Idempotency-Key": "1"}}
	return New(t, toolkit.Options{}, Must(httptool.New(spec, endpoint))(t)), requests
}

func describe(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	fmt.Fprint(w, r.RequestURI, " ", strings.ReplaceAll(string(body), `"`, "'"), " ", r.Header.Get("Authorization") == "Bearer "+token)
}

func TestArgumentsStayInTheirPlace(t *testing.T) {
	k, _ := serve(t, spec, "post", "/orders/{id}/refund?fixed=1&q={q}", describe)
	Want(t, k.Do("t", `{"id": 1234567890123456789, "why": "a\r\nX: y"}`), toolkit.OK, `/orders/1234567890123456789/refund?fixed=1 {'why':'a\\r\\nX: y'} true`)
	Want(t, k.Do("t", `{"id": "a?b#c@d ${TOKEN}", "q": "&fixed=2 ${TOKEN}"}`), toolkit.OK, "/orders/a%3Fb%23c@d%20$%7BTOKEN%7D/refund?fixed=1&q=%26fixed%3D2+%24%7BTOKEN%7D {}")

	k, requests := serve(t, spec, "", "/orders/{id}?fixed=1", describe)
	for _, id := range []any{"..", ".", "", "../admin", "a/b", `a\b`, "%2e%2e", "%252e%252e", "..;x", "a%2Fb", "a\r\nX: y", nil} {
		Want(t, k.Do("t", map[string]any{"id": id}), toolkit.InvalidArguments, "id: ")
	}
	if Want(t, k.Do("t", `{"id": 1, "Fixed": 2}`), toolkit.InvalidArguments); requests.Load() > 0 {
		t.Error("a refused call was sent")
	}
	Want(t, k.Do("t", `{"id": "v1.2", "tag": ["a b", true], "no": null}`), toolkit.OK, "/orders/v1.2?fixed=1&tag=a+b&tag=true  true")

	for _, bad := range []httptool.Endpoint{
		{URL: "http://{id}/"}, {URL: "http://a.{id}/"}, {URL: "http://a:{id}/"}, {URL: "${BASE}{id}"}, {URL: "{id}"}, {URL: "file:///a"}, {URL: "http://a/{typo}"},
		{URL: "http://a/", Method: "CONNECT"}, {URL: "http://a/", Headers: map[string]string{"X": "{id}"}},
	} {
		if _, err := httptool.New(spec, bad); err == nil {
			t.Errorf("%+v was taken", bad)
		}
	}
}

func TestASecretNeverReachesAResultOrTheLog(t *testing.T) {
	k, _ := serve(t, spec, "GET", "/{id}?key=${TOKEN}", func(w http.ResponseWriter, r *http.Request) {
		header := r.Header.Get("Authorization")
		switch r.URL.Path {
		case "/error":
			w.WriteHeader(http.StatusForbidden)
			fmt.Fprint(w, strings.Repeat(".", 1985), header)
		case "/json":
			_ = json.NewEncoder(w).Encode(map[string]any{header: []string{r.RequestURI, base64.StdEncoding.EncodeToString([]byte(header))}})
		case "/escaped":
			fmt.Fprint(w, `"\u0073`+strings.ReplaceAll(token[1:], `"`, `\"`)+`"`)
		default:
			panic(http.ErrAbortHandler)
		}
	})
	var shown []any
	for _, id := range []string{"error", "json", "escaped", "abort"} {
		shown = append(shown, k.Do("t", map[string]string{"id": id}))
	}
	text := string(Must(json.Marshal([]any{shown, k.Log()}))(t))
	if strings.Contains(text, token[:6]) || strings.Contains(text, url.QueryEscape(token)) || strings.Contains(text, "czNjcjN0") || strings.Count(text, "[redacte") < 5 {
		t.Errorf("got %s", text)
	}
	echo := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.Host, r.URL.Path) }))
	defer echo.Close()
	t.Setenv("HOOK", echo.URL+"/hooks/0123456789abcdef")
	Want(t, New(t, toolkit.Options{}, Must(httptool.New(spec, httptool.Endpoint{URL: "${HOOK}"}))(t)).Do("t", ""), toolkit.OK, echo.URL[len("http://"):]+"/hooks/[redacted]")
	t.Setenv("TOKEN", "")
	Want(t, k.Do("t", `{"id": 1}`), toolkit.Failed, "TOKEN is not set")
}

func TestHowRequestsEnd(t *testing.T) {
	handle := func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/redirect":
			http.Redirect(w, r, "/ok", http.StatusTemporaryRedirect)
		case "/drop":
			panic(http.ErrAbortHandler)
		case "/hang":
			<-r.Context().Done()
		case "/huge":
			w.Header().Set("Content-Encoding", "gzip")
			packed := gzip.NewWriter(w)
			_, _ = packed.Write(make([]byte, 2<<20))
			_ = packed.Close()
		case "/500", "/404", "/504":
			w.WriteHeader(map[string]int{"/500": 500, "/404": 404, "/504": 504}[r.URL.Path])
		}
	}
	for _, c := range []struct {
		id         string
		idempotent bool
		status     toolkit.Status
		attempts   int
	}{
		{"redirect", true, toolkit.Failed, 1}, {"huge", true, toolkit.Failed, 1}, {"404", true, toolkit.Failed, 1}, {"500", true, toolkit.Failed, 3},
		{"500", false, toolkit.Failed, 1}, {"504", false, toolkit.UnknownOutcome, 1}, {"drop", false, toolkit.UnknownOutcome, 1}, {"hang", false, toolkit.UnknownOutcome, 1},
	} {
		spec := spec
		if spec.Idempotent = c.idempotent; c.id == "hang" {
			spec.Timeout = time.Second
		}
		k, requests := serve(t, spec, "GET", "/{id}", handle)
		Want(t, k.Do("t", `{"id": "ok"}`), toolkit.OK, "null") // which would leave a connection to reuse, and resend over
		if o := k.Do("t", map[string]string{"id": c.id}); o.Status != c.status || o.Attempts != c.attempts || int(requests.Load()) != 1+c.attempts {
			t.Errorf("%+v: %+v, after %d requests", c, o, requests.Load())
		}
	}
	gone := httptest.NewServer(nil)
	gone.Close()
	Want(t, New(t, toolkit.Options{}, Must(httptool.New(spec, httptool.Endpoint{URL: gone.URL}))(t)).Do("t", ""), toolkit.Failed, "nothing was sent")
}
