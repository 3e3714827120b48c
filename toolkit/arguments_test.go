package toolkit_test

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/belljar/belljar/toolkit"
	. "github.com/belljar/belljar/toolkit/internal/kittest"
)

type order struct {
	ID    int64    `json:"id" description:"The order." minimum:"1"`
	Zip   string   `json:"zip,omitempty" pattern:"^[0-9]{5}$"`
	Speed string   `json:"speed" enum:"slow, fast" default:"slow"`
	Gift  *bool    `json:"gift"`
	Price float64  `json:"price,omitempty"`
	Tags  []string `json:"tags,omitempty" enum:"a,b" maxItems:"2"`
	Lines []struct {
		Count uint8 `json:"count" default:"1"`
	} `json:"lines,omitempty"`
	Due   time.Time `json:"due,omitzero"`
	Extra any       `json:"extra,omitempty"`
}

func orderKit(t testing.TB) *Kit {
	return New(t, toolkit.Options{}, Must(toolkit.Func(toolkit.Spec{Name: "order", Description: "Order.", Risk: toolkit.Low},
		func(ctx context.Context, _ order) (json.RawMessage, error) {
			return toolkit.InvocationOf(ctx).Arguments, nil
		}))(t))
}

func TestWhatIsUnambiguousIsForgiven(t *testing.T) {
	k := orderKit(t)
	for given, want := range map[string]string{
		`{"id": "25"}`:                               `{"id":25,"speed":"slow"}`,
		`{"id": 25.0, "price": " 1.50"}`:             `{"id":25,"price":1.50,"speed":"slow"}`,
		`{"id": "2.5e1", "gift": "True"}`:            `{"id":25,"gift":true,"speed":"slow"}`,
		`{"id": 1234567890123456789}`:                `{"id":1234567890123456789,"speed":"slow"}`,
		`{"id": "1234567890123456789.0"}`:            `{"id":1234567890123456789,"speed":"slow"}`,
		`{"id": 1, "zip": "00420"}`:                  `{"id":1,"zip":"00420","speed":"slow"}`,
		`{"id": 1, "speed": null, "tags": null}`:     `{"id":1,"speed":"slow"}`,
		`{"id": 1, "tags": "[\"a\"]"}`:               `{"id":1,"tags":["a"],"speed":"slow"}`,
		`{"id": 1, "lines": ["{}", {"count": "2"}]}`: `{"id":1,"lines":[{"count":1},{"count":2}],"speed":"slow"}`,
		`{"id": 1, "extra": "[1]"}`:                  `{"id":1,"extra":"[1]","speed":"slow"}`,
		`"{\"id\": 1}"`:                              `{"id":1,"speed":"slow"}`,
		"\ufeff{\"id\": 1}\r\n":                      `{"id":1,"speed":"slow"}`,
	} {
		if o := k.Do("order", given); string(o.Value) != want {
			t.Errorf("%s gives %s %s", given, o.Value, o.Error)
		}
	}
	k = New(t, toolkit.Options{}, Tool(toolkit.Spec{Name: "none", Parameters: []byte("{}")}, Echo))
	for _, given := range []string{"", "null", " ", `""`, "{}"} {
		Want(t, k.Do("none", given), toolkit.OK, "{}")
	}
	Want(t, k.Do("none", `{"a": 1}`), toolkit.InvalidArguments, "a: unknown field")
}

func TestEveryFaultIsNamed(t *testing.T) {
	k := orderKit(t)
	for given, want := range map[string]string{
		`{"zip": 420, "sped": "x", "tags": ["c"], "lines": [{"count": 256, "x": 1}]}`: `id: is required; lines.0.count: must be at most 255; lines.0.x: unknown field (what belongs here: count); ` +
			`sped: unknown field (did you mean "speed"?); tags.0: must be one of ["a","b"]; zip: must be string, not number (put it in quotes)`,
		`{"id": 2.5}`:                  "id: must be integer, not number",
		`{"id": "007"}`:                "id: must be integer, not string",
		`{"id": null}`:                 "id: is required",
		`{"id": true, "gift": 1}`:      "gift: must be boolean, not number; id: must be integer, not boolean",
		`{"ID": 1}`:                    "ID: unknown field",
		`{"id": 99999999999999999999}`: "id: does not fit",
		`{"id": 1, "due": "soon"}`:     "soon",
		`{"id": 1, "id": 2}`:           `duplicate key "id"`,
		`{"id": 1, "\u0069d": 2}`:      `duplicate key "id"`,
		`{"id": 1, "lines": ["{\"count\": 1, \"count\": 2}"]}`: "lines.0: must be object",
		`{"id": 1e999999999}`: "more than 400 digits",
		`{"id": 1} {}`:        "more follows",
		`{"id": 1`:            "ends early",
		`{"id": 1,}`:          "not valid JSON",
		`[1]`:                 "must be a JSON object",
		"{\"zip\": \"\xff\"}": "not UTF-8",
		`{"id": 1, "extra": ` + strings.Repeat("[", 32) + strings.Repeat("]", 32) + "}": "more than 32 deep",
		`{"id": 1, "extra": "` + strings.Repeat("x", toolkit.MaxArguments) + `"}`:       "larger than 4 MiB",
		`{"id": 1, "tags": [` + strings.Repeat("1,", 5000) + "1]}":                      "more",
	} {
		o := k.Do("order", given)
		if Want(t, o, toolkit.InvalidArguments, want); len(o.Error) > 4000 || o.Attempts != 0 {
			t.Errorf("%.40s: %d attempts, and an error of %d bytes", given, o.Attempts, len(o.Error))
		}
	}
	for _, e := range k.Log() {
		if e.Type != toolkit.ToolFinished || len(e.Arguments) > 4000 || !json.Valid(e.Arguments) {
			t.Errorf("the log has %s with %.100s", e.Type, e.Arguments)
		}
	}
}

const awkwardSchema = `{"$schema": "https://json-schema.org/draft/2020-12/schema", "type": "object",
	"$defs": {"node": {"type": "object", "properties": {"n": {"type": "integer"}, "next": {"$ref": "#/$defs/node"}}}},
	"properties": {
		"list": {"$ref": "#/$defs/node"}, "maybe": {"type": ["integer", "null"], "exclusiveMinimum": 0}, "either": {"type": ["string", "integer"]},
		"pick": {"anyOf": [{"const": 1}, {"type": "null"}]}, "pair": {"type": "array", "prefixItems": [{"type": "integer"}, {"type": "string"}]},
		"free": {"type": "object"}, "bare": {"type": "array"}, "anything": true, "type": {"type": "string", "format": "uuid"}},
	"allOf": [{"properties": {"more": {"type": "boolean"}}}],
	"oneOf": [{"properties": {"a": {"type": "integer"}}, "required": ["a"]}, {"properties": {"b": {"type": "integer"}}, "required": ["b"]}]}`

func TestHandWrittenSchemas(t *testing.T) {
	k := New(t, toolkit.Options{}, Tool(toolkit.Spec{Name: "t", Parameters: []byte(awkwardSchema)}, Echo))
	Want(t, k.Do("t", `{"a": "1", "more": "false", "list": {"next": {"n": "2"}}, "maybe": null, "either": "3", "pick": "1", "pair": ["4", "5"], "free": {"x": 1}}`),
		toolkit.OK, `{"a":1,"more":false,"list":{"next":{"n":2}},"maybe":null,"either":"3","pick":1,"pair":[4,"5"],"free":{"x":1}}`)
	Want(t, k.Do("t", `{"a": 1, "b": 2}`), toolkit.InvalidArguments, "more than one")
	Want(t, k.Do("t", `{"list": {"next": {"m": 1}}, "type": "x"}`), toolkit.InvalidArguments, "list.next.m: unknown", "(a: is required) or (b: is required)", "type: must be a valid uuid")
}

// portable walks a schema, and returns what a provider would refuse.
func portable(schema map[string]any, gemini bool, at string) (faults []string) {
	allowed := regexp.MustCompile(`^(type|title|description|default|required|pattern|(min|max)(imum|Length|Items)|enum|format|properties|items|anyOf)$`)
	for key := range schema {
		if key[0] == '$' || key == "oneOf" || key == "allOf" || gemini && !allowed.MatchString(key) || at == "" && key == "anyOf" {
			faults = append(faults, at+" has "+key)
		}
	}
	kind, isText := schema["type"].(string)
	if !isText && (schema["type"] != nil || gemini && schema["anyOf"] == nil) || kind == "null" || kind == "object" && schema["properties"] == nil ||
		kind == "array" && schema["items"] == nil || gemini && schema["enum"] != nil && kind != "string" {
		faults = append(faults, fmt.Sprint(at, " is ", schema))
	}
	children, _ := schema["anyOf"].([]any)
	properties, _ := schema["properties"].(map[string]any)
	for _, child := range properties {
		children = append(children, child)
	}
	for _, child := range append(children, schema["items"]) {
		if child != nil {
			faults = append(faults, portable(child.(map[string]any), gemini, at+"/")...)
		}
	}
	return faults
}

func TestExportsAreInFormsThatProvidersAccept(t *testing.T) {
	k := orderKit(t)
	Check(t, k.Register(Tool(toolkit.Spec{Name: "t", Parameters: []byte(awkwardSchema)}, Echo), Tool(toolkit.Spec{Name: "z", Parameters: []byte("{}")}, Echo)))
	infos := Must(k.Tools(t.Context(), "a", ""))(t)
	for format, key := range map[string]string{"mcp": "inputSchema", "openai": "parameters", "anthropic": "input_schema", "gemini": "parameters"} {
		var tools []map[string]any
		Check(t, json.Unmarshal(Must(toolkit.Export(infos, format))(t), &tools))
		for i, tool := range tools {
			if format == "openai" {
				tool = tool["function"].(map[string]any)
			}
			schema := tool[key].(map[string]any)
			if faults := portable(schema, format == "gemini", ""); faults != nil || tool["name"] != infos[i].Name || len(schema["properties"].(map[string]any)) != []int{9, 12, 0}[i] {
				t.Errorf("%s, %s: %q in %v", format, tool["name"], faults, schema)
			}
		}
	}
	if want := `{"type":"object","properties":{"id":{"type":"integer","description":"The order.","minimum":1},"zip":`; !strings.HasPrefix(string(infos[0].Parameters), want) {
		t.Errorf("got %s", infos[0].Parameters)
	}
}

func TestBadDefinitionsAreRefused(t *testing.T) {
	k := New(t, toolkit.Options{}, Tool(toolkit.Spec{Name: "taken"}, Echo))
	schema := func(text string) toolkit.Spec { return toolkit.Spec{Name: "t", Parameters: []byte(text)} }
	const one = `{"properties": {"a": {"type": "integer"}}}`
	for want, spec := range map[string]toolkit.Spec{
		"1 to 64": {Name: "a.b"}, "a name is": {Name: strings.Repeat("a", 65)}, "two tools": {Name: "taken"}, "unknown risk": {Name: "t", Risk: "hgih"},
		"retries": {Name: "t", MaxRetries: -1}, "timeout": {Name: "t", Timeout: 15},
		`"type": "object"`: schema(`{"type": "array"}`), "metaschema": schema(`{"properties": {"a": {"type": "int"}}}`), "regex": schema(`{"properties": {"a": {"pattern": "("}}}`),
		"within the schema": schema(`{"$ref": "file:///etc/hostname"}`), "default of": schema(`{"properties": {"a": {"type": "integer", "default": "x"}}}`),
		"not among": schema(`{"properties": {"a": {}}, "required": ["b"]}`), "duplicate": schema(`{"properties": {"a": {}, "a": {}}}`),
		"no parameter called": {Name: "t", Parameters: []byte(one), Secret: []string{"b"}}, "preset value": {Name: "t", Parameters: []byte(one), Presets: map[string]any{"a": "x"}},
	} {
		if err := k.Register(Tool(toolkit.Spec{Name: "good"}, Echo), Tool(spec, Echo)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	Want(t, k.Do("good", ""), toolkit.NotFound)
	type tagged struct {
		N int `minimum:"one"`
	}
	if _, err := toolkit.Func(toolkit.Spec{Name: "t", Description: "T."}, func(context.Context, tagged) (int, error) { return 0, nil }); err == nil {
		t.Error("a bad tag was taken")
	}
}

// Whatever passes is valid JSON, and passes again unchanged: an approved call is validated a second time.
func FuzzArguments(f *testing.F) {
	f.Add(`{"a": "1", "list": "{\"next\": {\"n\": 2.0}}", "pair": [1e2, "x"], "maybe": null}`)
	f.Add(`"{\"b\": -0, \"anything\": [\"\\ud800\"]}"`)
	k := toolkit.New(toolkit.Options{})
	Check(f, k.Register(Tool(toolkit.Spec{Name: "t", Parameters: []byte(awkwardSchema), Secret: []string{"either"}}, Echo)))
	f.Fuzz(func(t *testing.T, arguments string) {
		first := Must(k.Call(t.Context(), toolkit.Call{Tool: "t", Arguments: []byte(arguments)}))(t)
		if first.Status != toolkit.InvalidArguments {
			Want(t, first, toolkit.OK)
			Want(t, Must(k.Call(t.Context(), toolkit.Call{Tool: "t", Arguments: first.Value}))(t), toolkit.OK, string(first.Value))
		}
	})
}

func FuzzSchema(f *testing.F) {
	f.Add(awkwardSchema, `{"a": 1}`)
	f.Add(`{"$ref": "#", "anyOf": [{"enum": [{}]}, true], "properties": {"a": {"items": [false], "default": []}}}`, `{"a": "[1]"}`)
	f.Fuzz(func(t *testing.T, schema, arguments string) {
		k := toolkit.New(toolkit.Options{})
		if k.Register(Tool(toolkit.Spec{Name: "t", Parameters: []byte(schema)}, Echo)) != nil {
			return
		}
		exported := Must(toolkit.Export(Must(k.Tools(t.Context(), "", ""))(t), "gemini"))(t)
		if o := Must(k.Call(t.Context(), toolkit.Call{Tool: "t", Arguments: []byte(arguments)}))(t); !json.Valid(exported) || !o.Success && o.Status != toolkit.InvalidArguments {
			t.Errorf("%s, %+v", exported, o)
		}
	})
}

type stuck string

var unstick = make(chan struct{})

func (*stuck) UnmarshalText([]byte) error { <-unstick; return nil }

func TestATypesOwnDecodingIsUnderTheTimeout(t *testing.T) {
	tool := Must(toolkit.Func(toolkit.Spec{Name: "t", Description: "T.", Risk: toolkit.Low, Timeout: time.Millisecond,
		Parameters: []byte(`{"properties": {"V": {"type": "string"}}}`)}, func(context.Context, struct{ V stuck }) (int, error) { return 1, nil }))(t)
	Want(t, New(t, toolkit.Options{}, tool).Do("t", `{"V": "x"}`), toolkit.Timeout)
	unstick <- struct{}{}
}
