package toolkit

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/belljar/belljar/internal/yamlfile"
	"github.com/belljar/belljar/toolkit/internal/schema"
	"github.com/belljar/belljar/toolkit/internal/tree"
)

// Info describes a tool to an agent.
type Info struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	// Parameters is the schema without hidden arguments, in a form that model providers accept.
	Parameters       json.RawMessage `json:"parameters"`
	Risk             Risk            `json:"risk"`
	ApprovalRequired bool            `json:"approval_required"`
	Idempotent       bool            `json:"idempotent"`
	MaxRetries       int             `json:"max_retries"`
	TimeoutSeconds   float64         `json:"timeout_seconds"`
	Sandboxed        bool            `json:"sandboxed"`
	// ReadOnly is true of a tool that needs no approval, and that a sandbox keeps from changing anything.
	ReadOnly   bool `json:"read_only"`
	CallsTools bool `json:"calls_tools"`
	// Drift says why the lock keeps the tool from running. The description then says the same, and there
	// are no parameters, so that a model reads nothing that was not reviewed.
	Drift string `json:"drift,omitempty"`
}

// Tools lists what an agent and subject can see, by name.
func (k *Kit) Tools(ctx context.Context, agent, subject string) ([]Info, error) {
	v, err := k.view(ctx, agent, subject)
	if err != nil {
		return nil, err
	}
	infos := []Info{}
	for _, name := range v.names() {
		e := v.entries[name]
		info := Info{
			name, e.Description, tree.Encode(e.schema.Portable), e.Risk, e.ApprovalRequired, e.Idempotent, e.MaxRetries, e.Timeout.Seconds(),
			e.Sandbox != nil, e.harmless() && !e.ApprovalRequired, e.Sandbox != nil && e.Sandbox.CallsTools, v.drift[name],
		}
		if info.Drift != "" {
			info.Description, info.Parameters = "Unavailable: "+info.Drift, []byte(`{"type":"object","properties":{}}`)
		}
		infos = append(infos, info)
	}
	return infos, nil
}

var formats = []string{"mcp", "openai", "anthropic", "gemini"}

// Export returns tools' definitions as a JSON array, for one of "mcp", "openai", "anthropic" and "gemini".
func Export(tools []Info, format string) (json.RawMessage, error) {
	if !slices.Contains(formats, format) {
		return nil, fmt.Errorf("unknown format %.40q; %s", format, yamlfile.Suggest(format, formats))
	}
	definitions := []any{}
	for _, tool := range tools {
		definitions = append(definitions, tool.export(format))
	}
	return tree.Encode(definitions), nil
}

func (i Info) export(format string) tree.Object {
	named := tree.Object{{Key: "name", Value: i.Name}, {Key: "description", Value: i.Description}}
	switch format {
	case "mcp":
		return named.With("inputSchema", i.Parameters).With("annotations", map[string]bool{
			"readOnlyHint": i.ReadOnly, "destructiveHint": !i.ReadOnly && i.Risk != Low, "idempotentHint": i.Idempotent, "openWorldHint": !i.Sandboxed || i.CallsTools,
		})
	case "openai":
		return tree.Object{{Key: "type", Value: "function"}, {Key: "function", Value: named.With("parameters", i.Parameters)}}
	case "anthropic":
		return named.With("input_schema", i.Parameters)
	}
	parsed, _ := tree.Parse(i.Parameters)
	parameters, _ := parsed.(tree.Object)
	return named.With("parameters", schema.Gemini(parameters))
}
