package schema

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/belljar/belljar/toolkit/internal/tree"
)

// maxParts bounds a schema once its references are written out.
const maxParts = 5000

// dropped are the keywords that providers refuse or ignore. Validation still has them.
var dropped = []string{
	"$schema", "$id", "$ref", "$defs", "$anchor", "$comment", "$dynamicRef", "$dynamicAnchor", "definitions", "allOf", "anyOf", "oneOf",
	"not", "if", "then", "else", "dependentSchemas", "dependencies", "patternProperties", "propertyNames", "contains",
	"prefixItems", "additionalItems", "unevaluatedProperties", "unevaluatedItems", "contentSchema",
}

type flattener struct {
	document tree.Object
	open     []string // the references being written out
	parts    int
	err      error
}

func portable(document tree.Object) (tree.Object, error) {
	f := flattener{document: document, open: []string{"#"}}
	root := f.flatten(document)
	for _, choice := range tree.At[[]any](root, "anyOf") {
		root = merge(root, tree.Object{{Key: "properties", Value: tree.At[tree.Object](choice.(tree.Object), "properties")}})
	}
	return root.Without("anyOf", "enum", "const"), f.err
}

func (f *flattener) flatten(schema any) tree.Object {
	in, _ := schema.(tree.Object)
	if f.parts++; f.parts > maxParts {
		f.err = errors.New("the schema is too large once its references are written out")
	}
	if f.err != nil {
		return tree.Object{}
	}
	out := f.children(in, in.Without(dropped...))
	if reference := tree.At[string](in, "$ref"); reference != "" {
		out = merge(out, f.follow(reference))
	}
	for _, part := range tree.At[[]any](in, "allOf") {
		out = merge(out, f.flatten(part))
	}
	choices := slices.Concat(tree.At[[]any](in, "anyOf"), tree.At[[]any](in, "oneOf"))
	if types, several := out.Get("type").([]any); several {
		if out = out.Without("type"); len(choices) == 0 {
			for _, name := range types {
				choices = append(choices, out.Without("description", "default", "title").With("type", name))
			}
			out = slices.DeleteFunc(out, func(m tree.Member) bool { return m.Key != "description" && m.Key != "default" && m.Key != "title" })
		}
	}
	return complete(f.choose(out, choices))
}

func (f *flattener) children(in, out tree.Object) tree.Object {
	if properties, ok := in.Get("properties").(tree.Object); ok {
		flat := make(tree.Object, len(properties))
		for i, m := range properties {
			flat[i] = tree.Member{Key: m.Key, Value: f.flatten(m.Value)}
		}
		out = out.With("properties", flat)
	}
	if others, ok := in.Get("additionalProperties").(tree.Object); ok {
		out = out.With("additionalProperties", f.flatten(others))
	}
	if in.Has("patternProperties") {
		out = out.With("additionalProperties", true)
	}
	if tuple := slices.Concat(tree.At[[]any](in, "prefixItems"), tree.At[[]any](in, "items")); len(tuple) > 0 {
		out = out.With("items", f.choose(tree.Object{}, tuple))
	} else if in.Has("items") {
		out = out.With("items", f.flatten(in.Get("items")))
	}
	return out
}

// choose adds alternatives. Null is left out: a model can omit the argument.
func (f *flattener) choose(out tree.Object, choices []any) tree.Object {
	var kept []any
	seen := map[string]bool{}
	for _, choice := range choices {
		flat := f.flatten(choice)
		if key := string(tree.Canonical(flat)); tree.At[string](flat, "type") != "null" && !seen[key] {
			seen[key], kept = true, append(kept, flat)
		}
	}
	switch len(kept) {
	case 0:
		return out
	case 1:
		return merge(out, kept[0].(tree.Object))
	}
	return out.With("anyOf", kept)
}

// follow writes a reference out. One that leads back into itself becomes its bare type.
func (f *flattener) follow(reference string) tree.Object {
	pointer, err := url.PathUnescape(reference)
	if err != nil || pointer != "#" && !strings.HasPrefix(pointer, "#/") {
		f.err = fmt.Errorf("write the reference %.100q as a path within the schema, as in #/$defs/Name", reference)
		return nil
	}
	var at any = f.document
	for _, step := range strings.Split(pointer, "/")[1:] {
		object, _ := at.(tree.Object)
		list, _ := at.([]any)
		at = object.Get(strings.NewReplacer("~1", "/", "~0", "~").Replace(step))
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(list) {
			at = list[i]
		}
	}
	if slices.Contains(f.open, pointer) {
		target, _ := at.(tree.Object)
		if name := tree.At[string](target, "type"); name != "" {
			return tree.Object{{Key: "type", Value: name}}
		}
		return nil
	}
	f.open = append(f.open, pointer)
	defer func() { f.open = f.open[:len(f.open)-1] }()
	return f.flatten(at)
}

// merge adds to a what it does not say itself.
func merge(a, b tree.Object) tree.Object {
	for _, m := range b {
		switch more, _ := m.Value.(tree.Object); {
		case !a.Has(m.Key):
			a = a.With(m.Key, m.Value)
		case m.Key == "properties":
			all := tree.At[tree.Object](a, m.Key)
			for _, property := range more {
				if old, twice := all.Get(property.Key).(tree.Object); twice && string(tree.Canonical(old)) != string(tree.Canonical(property.Value)) {
					property.Value = tree.Object{{Key: "anyOf", Value: []any{old, property.Value}}}
				}
				all = all.With(property.Key, property.Value)
			}
			a = a.With(m.Key, all)
		case m.Key == "required":
			all := slices.Clone(tree.At[[]any](a, m.Key))
			for _, name := range tree.At[[]any](b, m.Key) {
				if !slices.Contains(all, name) {
					all = append(all, name)
				}
			}
			a = a.With(m.Key, all)
		}
	}
	return a
}

var typeNames = map[kinds]string{boolean: "boolean", integer: "integer", fraction: "number", integer | fraction: "number", text: "string"}

// complete states what providers want stated.
func complete(s tree.Object) tree.Object {
	if s.Has("const") {
		s = s.With("enum", []any{s.Get("const")}).Without("const")
	}
	if values, listed := s.Get("enum").([]any); listed {
		values = slices.DeleteFunc(slices.Clone(values), func(value any) bool { return value == nil })
		var all kinds
		for _, value := range values {
			all |= kindOf(value)
		}
		if s = s.With("enum", values); !s.Has("type") && typeNames[all] != "" {
			s = s.With("type", typeNames[all])
		}
	}
	if s.Get("default") == nil {
		s = s.Without("default")
	}
	if s.Has("properties") && !s.Has("type") {
		s = s.With("type", "object")
	}
	switch name := tree.At[string](s, "type"); {
	case name == "object" && !s.Has("properties"):
		return s.With("properties", tree.Object{})
	case name == "array" && !s.Has("items"):
		return s.With("items", tree.Object{})
	}
	return s
}
