package schema

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/belljar/belljar/toolkit/internal/tree"
)

// kinds is a set of JSON types. Whatever allows fractions allows integers.
type kinds uint8

const (
	null kinds = 1 << iota
	boolean
	integer
	fraction
	text
	array
	object

	anything = 1<<iota - 1
)

var kindsByName = map[string]kinds{
	"null": null, "boolean": boolean, "integer": integer, "number": integer | fraction, "string": text, "array": array, "object": object,
}

func kindOf(value any) kinds {
	switch value := value.(type) {
	case bool:
		return boolean
	case json.Number:
		if strings.ContainsAny(string(value), ".eE") {
			return fraction
		}
		return integer
	case string:
		return text
	case []any:
		return array
	case tree.Object, map[string]any:
		return object
	}
	return null
}

// shape is what coercion needs to know of one place in the arguments: all that any schema which may
// apply there allows. A nil shape allows anything.
type shape struct {
	kinds      kinds
	properties map[string]*shape
	names      []string
	defaults   tree.Object
	others     *shape // of the members that properties does not name
	// An object is closed if it declares properties and does not say that others are welcome.
	closed, open bool
	first        []*shape // of an array's first items
	items        *shape
}

const maxShapes = 10_000

type shaper struct {
	known map[string]*shape
	err   error
}

// of returns the shape of a value that any of the schemas may govern.
func (s *shaper) of(choices []*jsonschema.Schema) *shape {
	var key string
	for _, choice := range choices {
		key += choice.Location + " "
	}
	if len(s.known) > maxShapes {
		s.err = errors.New("the schema is too complex")
	}
	if known := s.known[key]; known != nil || len(choices) == 0 || s.err != nil {
		return known
	}
	out := &shape{properties: map[string]*shape{}}
	s.known[key] = out
	var all, certain []*jsonschema.Schema
	allowed := map[*jsonschema.Schema]kinds{}
	for _, choice := range choices {
		out.kinds |= allowedKinds(choice, allowed)
		all = gather(all, choice, true)
	}
	if len(choices) == 1 {
		certain = gather(nil, choices[0], false)
	}
	s.describeObject(out, all, certain)
	s.describeArray(out, all)
	return out
}

// gather adds the schemas that apply to the same value as s, or with maybe, that might.
func gather(to []*jsonschema.Schema, s *jsonschema.Schema, maybe bool) []*jsonschema.Schema {
	if s == nil || slices.Contains(to, s) {
		return to
	}
	to = append(to, s)
	next := append([]*jsonschema.Schema{s.Ref}, s.AllOf...)
	if maybe {
		next = slices.Concat(next, s.AnyOf, s.OneOf, []*jsonschema.Schema{s.Then, s.Else}, slices.Collect(maps.Values(s.DependentSchemas)))
	}
	for _, n := range next {
		to = gather(to, n, maybe)
	}
	return to
}

func allowedKinds(s *jsonschema.Schema, known map[*jsonschema.Schema]kinds) kinds {
	if k, ok := known[s]; ok {
		return k
	}
	known[s] = anything // for a cycle
	allowed := kinds(anything)
	narrow := func(n int, one func(int) kinds) {
		var union kinds
		for i := range n {
			union |= one(i)
		}
		if n > 0 {
			allowed &= union
		}
	}
	ofValue := func(value any) kinds { return kindOf(value) | kindOf(value)&fraction>>1 }
	if s.Types != nil {
		names := s.Types.ToStrings()
		narrow(len(names), func(i int) kinds { return kindsByName[names[i]] })
	}
	if s.Enum != nil {
		narrow(len(s.Enum.Values), func(i int) kinds { return ofValue(s.Enum.Values[i]) })
	}
	if s.Const != nil {
		allowed &= ofValue(*s.Const)
	}
	for _, part := range append([]*jsonschema.Schema{s.Ref}, s.AllOf...) {
		if part != nil {
			allowed &= allowedKinds(part, known)
		}
	}
	for _, choices := range [][]*jsonschema.Schema{s.AnyOf, s.OneOf} {
		narrow(len(choices), func(i int) kinds { return allowedKinds(choices[i], known) })
	}
	known[s] = allowed
	return allowed
}

func (s *shaper) describeObject(out *shape, all, certain []*jsonschema.Schema) {
	properties := map[string][]*jsonschema.Schema{}
	var others []*jsonschema.Schema
	for _, one := range all {
		for name, property := range one.Properties {
			properties[name] = append(properties[name], property)
		}
		more, described := one.AdditionalProperties.(*jsonschema.Schema)
		if described {
			others = append(others, more)
		}
		out.open = out.open || described || one.AdditionalProperties == true || len(one.PatternProperties) > 0
		out.closed = out.closed || len(one.Properties) > 0 || one.AdditionalProperties == false
	}
	out.closed, out.others, out.names = out.closed && !out.open, s.of(others), slices.Sorted(maps.Keys(properties))
	for _, name := range out.names {
		out.properties[name] = s.of(properties[name])
		for _, one := range certain {
			if p := one.Properties[name]; p != nil && p.Default != nil && *p.Default != nil && !out.defaults.Has(name) {
				if p.Validate(*p.Default) != nil {
					s.err = fmt.Errorf("the default of %.60q does not fit its schema", name)
				}
				value, _ := tree.Parse(tree.Canonical(*p.Default))
				out.defaults = out.defaults.With(name, value)
			}
		}
	}
}

func (s *shaper) describeArray(out *shape, all []*jsonschema.Schema) {
	var items []*jsonschema.Schema
	var first [][]*jsonschema.Schema
	for _, one := range all {
		each, _ := one.Items.(*jsonschema.Schema)
		tuple, _ := one.Items.([]*jsonschema.Schema)
		items = slices.DeleteFunc(append(items, each, one.Items2020), func(s *jsonschema.Schema) bool { return s == nil })
		for i, item := range slices.Concat(tuple, one.PrefixItems) {
			if i == len(first) {
				first = append(first, nil)
			}
			first[i] = append(first[i], item)
		}
	}
	out.items = s.of(items)
	for _, choices := range first {
		out.first = append(out.first, s.of(slices.Concat(choices, items)))
	}
}
