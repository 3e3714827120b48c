package httpserver

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/belljar/belljar/toolkit"
	"github.com/belljar/belljar/toolkit/internal/kittest"
)

type document struct {
	Paths map[string]map[string]struct {
		Security  []map[string]any
		Responses map[string]struct {
			Ref string `json:"$ref"`
		}
	}
}

func TestTheDocumentHasEveryRouteAndItsAudience(t *testing.T) {
	var doc document
	kittest.Check(t, json.Unmarshal(kittest.Must(files.ReadFile("openapi.json"))(t), &doc))
	var described, served []string
	for path, operations := range doc.Paths {
		for method, operation := range operations {
			var who audience
			for _, scheme := range operation.Security {
				for name := range scheme {
					who |= map[string]audience{"agent": agents, "approver": approvers}[name]
				}
			}
			described = append(described, fmt.Sprint(strings.ToUpper(method), " ", path, " ", who))
		}
	}
	for _, route := range routes {
		served = append(served, fmt.Sprint(strings.TrimSuffix(route.pattern, "{$}"), " ", route.audience))
	}
	slices.Sort(described)
	if slices.Sort(served); !slices.Equal(described, served) {
		t.Errorf("described:\n%q\nserved:\n%q", described, served)
	}
}

func TestRepliesAreAsTheDocumentSays(t *testing.T) {
	text := kittest.Must(files.ReadFile("openapi.json"))(t)
	var doc document
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	kittest.Check(t, json.Unmarshal(text, &doc))
	kittest.Check(t, compiler.AddResource("doc:///api", kittest.Must(jsonschema.UnmarshalJSON(bytes.NewReader(text)))(t)))

	k := kittest.New(t, toolkit.Options{PerAgent: toolkit.Limits{Pending: 2}}, kittest.Tool(toolkit.Spec{Name: "pay", Risk: toolkit.High}, kittest.Echo),
		kittest.Tool(toolkit.Spec{Name: "read"}, func(_ context.Context, in *toolkit.Invocation) (any, error) {
			in.Report(toolkit.Report{Denials: []toolkit.Denial{{Op: "read"}}})
			return 1, nil
		}))
	s := New(t.Context(), k.Kit, Options{})
	s.SetPrincipals([]Principal{{"a", false, "agent"}, {"d", true, "approver"}, {"nobody", true, ""}})
	id := k.Do("pay", "").ID
	for _, c := range []struct {
		token, request, body string
		status               int
	}{
		{"agent", "GET /v1/tools", "", 200}, {"agent", "GET /v1/tools?format=gemini", "", 200}, {"agent", "GET /v1/tools?format=x", "", 400}, {"", "GET /v1/approvals", "", 401},
		{"agent", "POST /v1/tools/read/call", "", 200}, {"agent", "POST /v1/tools/x/call", "[", 200}, {"agent", "POST /v1/tools/pay/test", "", 202}, {"agent", "POST /v1/tools/pay/call", "", 429},
		{"approver", "GET /v1/approvals", "", 200}, {"agent", "GET /v1/calls/" + id, "", 202}, {"approver", "POST /v1/approvals/" + id, `{"decision": "reject"}`, 200},
		{"agent", "DELETE /v1/calls/" + id, "", 200}, {"agent", "GET /v1/calls/x", "", 404}, {"approver", "GET /v1/calls", "", 200},
		{"approver", "PUT /v1/grants/a/-/pay", "", 200}, {"approver", "PUT /v1/grants/a/-/x", "", 404}, {"approver", "DELETE /v1/grants/a/s/pay", "", 200},
		{"approver", "GET /v1/changes", "", 200}, {"approver", "GET /v1/changes/x", "", 404}, {"", "GET /healthz", "", 200}, {"", "GET /openapi.json", "", 200},
	} {
		method, path, _ := strings.Cut(c.request, " ")
		r, w := httptest.NewRequest(method, "http://localhost"+path, strings.NewReader(c.body)), httptest.NewRecorder()
		r.Header.Set("Authorization", "Bearer "+c.token)
		s.ServeHTTP(w, r)
		method, path, _ = strings.Cut(r.Pattern, " ")
		responses, key := doc.Paths[path][strings.ToLower(method)].Responses, fmt.Sprint(w.Code)
		if _, listed := responses[key]; !listed {
			key = "default"
		}
		at := responses[key].Ref
		if at == "" {
			at = "#/paths/" + strings.NewReplacer("/", "~1", "{", "%7B", "}", "%7D").Replace(path) + "/" + strings.ToLower(method) + "/responses/" + key
		}
		schema := kittest.Must(compiler.Compile("doc:///api" + at + "/content/application~1json/schema"))(t)
		if err := schema.Validate(kittest.Must(jsonschema.UnmarshalJSON(w.Body))(t)); err != nil || w.Code != c.status {
			t.Errorf("%s: %d, %v", c.request, w.Code, err)
		}
	}
}
