package schema

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	derive "github.com/google/jsonschema-go/jsonschema"

	"github.com/belljar/belljar/toolkit/internal/tree"
)

// The tags that become keywords of the same name: those that hold JSON, and those that hold text.
var (
	valueTags = []string{"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minLength", "maxLength", "minItems", "maxItems"}
	textTags  = []string{"description", "pattern", "format"}
)

// For derives the schema of a struct.
func For(t reflect.Type) (json.RawMessage, error) {
	derived, err := derive.ForType(t, &derive.ForOptions{TypeSchemas: map[reflect.Type]*derive.Schema{
		reflect.TypeFor[json.RawMessage](): {}, reflect.TypeFor[json.Number](): {Type: "number"},
	}})
	if err != nil {
		return nil, err
	}
	text, err := json.Marshal(derived)
	if err != nil {
		return nil, err
	}
	plain, err := tree.Parse(text)
	if err != nil {
		return nil, err
	}
	decorated, err := decorate(plain, t)
	return tree.Encode(decorated), err
}

// decorate adds what the tags say. Null stops being a value, and so comes to mean "left out".
func decorate(schema any, t reflect.Type) (_ tree.Object, err error) {
	s, ok := schema.(tree.Object)
	if !ok {
		return tree.Object{}, nil
	}
	if types := tree.At[[]any](s, "type"); len(types) == 2 && types[0] == "null" {
		s = s.With("type", types[1])
	}
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	inner := map[reflect.Kind]string{reflect.Slice: "items", reflect.Array: "items", reflect.Map: "additionalProperties"}[t.Kind()]
	switch {
	case s.Has(inner):
		element, err := decorate(s.Get(inner), t.Elem())
		return s.With(inner, element), err
	case t.Kind() != reflect.Struct || !s.Has("properties"):
		return s, nil
	}
	properties, required := tree.At[tree.Object](s, "properties"), tree.At[[]any](s, "required")
	for _, field := range reflect.VisibleFields(t) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name = cmp.Or(name, field.Name); field.Anonymous || !field.IsExported() || !properties.Has(name) {
			continue
		}
		property, err := decorate(properties.Get(name), field.Type)
		if err == nil {
			property, err = applyTags(property, field.Tag)
		}
		if err != nil {
			return nil, fmt.Errorf("field %s: %w", field.Name, err)
		}
		if properties = properties.With(name, property); property.Has("default") || field.Type.Kind() == reflect.Pointer {
			required = slices.DeleteFunc(required, func(other any) bool { return other == name })
		}
	}
	if s = s.With("properties", properties).Without("required"); len(required) > 0 {
		s = s.With("required", required)
	}
	return s, nil
}

func applyTags(s tree.Object, tags reflect.StructTag) (_ tree.Object, err error) {
	parse := func(tag, text string, isText bool) any {
		if isText {
			return text
		}
		value, bad := tree.Parse([]byte(text))
		if bad != nil {
			err = fmt.Errorf("cannot read the tag %s:%q", tag, text)
		}
		return value
	}
	isString := func(s tree.Object) bool { return tree.At[string](s, "type") == "string" }
	for _, tag := range slices.Concat(textTags, valueTags, []string{"default"}) {
		if text, ok := tags.Lookup(tag); ok {
			s = s.With(tag, parse(tag, text, slices.Contains(textTags, tag) || tag == "default" && isString(s)))
		}
	}
	if text, ok := tags.Lookup("enum"); ok {
		enumerate := func(of tree.Object) tree.Object {
			var values []any
			for choice := range strings.SplitSeq(text, ",") {
				values = append(values, parse("enum", strings.TrimSpace(choice), isString(of)))
			}
			return of.With("enum", values)
		}
		if items, isList := s.Get("items").(tree.Object); isList {
			s = s.With("items", enumerate(items))
		} else {
			s = enumerate(s)
		}
	}
	if text, ok := tags.Lookup("secret"); ok && text != "false" {
		s = s.With("writeOnly", true)
	}
	return s, err
}
