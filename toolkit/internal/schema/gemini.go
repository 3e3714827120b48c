package schema

import (
	"fmt"
	"slices"
	"strings"

	"github.com/belljar/belljar/toolkit/internal/tree"
)

// Gemini refuses any keyword that it does not know. Those that still mean something to a model move
// into the description.
var (
	geminiKeywords = []string{
		"type", "title", "description", "default", "required", "pattern",
		"minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties",
	}
	geminiNotes = []string{"enum", "format", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "uniqueItems"}
)

// Gemini narrows a portable schema to the part of OpenAPI that Gemini's function declarations take.
func Gemini(schema tree.Object) tree.Object {
	out, notes := tree.Object{}, []string{tree.At[string](schema, "description")}
	isString := tree.At[string](schema, "type") == "string"
	for _, m := range schema {
		switch object, _ := m.Value.(tree.Object); {
		case m.Key == "properties":
			properties := make(tree.Object, len(object))
			for i, p := range object {
				properties[i] = tree.Member{Key: p.Key, Value: inner(p.Value.(tree.Object))}
			}
			out = out.With(m.Key, properties)
		case m.Key == "items":
			out = out.With(m.Key, inner(object))
		case m.Key == "anyOf":
			var choices []any
			for _, choice := range m.Value.([]any) {
				choices = append(choices, inner(choice.(tree.Object)))
			}
			out = out.With(m.Key, choices)
		case slices.Contains(geminiKeywords, m.Key), isString && (m.Key == "enum" || m.Key == "format" && m.Value == "date-time"):
			out = out.With(m.Key, m.Value)
		case slices.Contains(geminiNotes, m.Key):
			notes = append(notes, fmt.Sprintf("(%s: %s)", m.Key, tree.Encode(m.Value)))
		}
	}
	if len(notes) > 1 {
		out = out.With("description", strings.TrimSpace(strings.Join(notes, " ")))
	}
	if !out.Has("type") && !out.Has("anyOf") { // every schema needs one of them
		var choices []any
		for _, name := range []string{"string", "number", "boolean"} {
			choices = append(choices, tree.Object{{Key: "type", Value: name}})
		}
		out = out.With("anyOf", choices)
	}
	return out
}

// inner asks for an object of any shape as text, which the gate reads: Gemini has refused one without properties.
func inner(schema tree.Object) tree.Object {
	if tree.At[string](schema, "type") != "object" || len(tree.At[tree.Object](schema, "properties")) > 0 {
		return Gemini(schema)
	}
	description := strings.TrimSpace(tree.At[string](schema, "description") + " (a JSON object, written as a string)")
	return tree.Object{{Key: "type", Value: "string"}, {Key: "description", Value: description}}
}
