// Package schema checks a tool's arguments against its JSON Schema, and exports that schema in the
// forms that model providers accept.
package schema

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/belljar/belljar/toolkit/internal/tree"
)

const (
	maxSchema = 256 << 10
	location  = "belljar:///parameters"
)

// Schema is the compiled parameters of a tool. It is safe for concurrent use.
type Schema struct {
	compiled *jsonschema.Schema
	root     *shape
	flat     *flat
	hidden   []string
	// Portable is what a model is shown: no references, type arrays or combinators at the root, and
	// no hidden argument. It may allow more than Check does.
	Portable tree.Object
	secrets
}

type noLoader struct{}

func (noLoader) Load(string) (any, error) {
	return nil, errors.New("a reference must stay within the schema")
}

// Compile takes the schema of an object, or nothing for a tool without arguments. The host fills in
// the hidden arguments, and the secret ones are kept out of logs.
func Compile(text json.RawMessage, hidden, secret []string) (*Schema, error) {
	if len(text) == 0 {
		text = []byte("{}")
	} else if len(text) > maxSchema {
		return nil, fmt.Errorf("the schema is larger than %d KiB", maxSchema>>10)
	}
	parsed, err := tree.Parse(text)
	if err != nil {
		return nil, err
	}
	document, ok := parsed.(tree.Object)
	if !ok || document.Has("type") && tree.At[string](document, "type") != "object" {
		return nil, errors.New(`the schema must have "type": "object"`)
	}
	document = document.With("type", "object")

	c := jsonschema.NewCompiler()
	c.UseLoader(noLoader{})
	c.AssertFormat()
	s := &Schema{hidden: hidden, flat: flatten(document)}
	if err = c.AddResource(location, tree.Plain(document)); err == nil {
		s.compiled, err = c.Compile(location)
	}
	if err != nil {
		return nil, errors.New(strings.Join(strings.Fields(strings.ReplaceAll(err.Error(), location, "parameters")), " "))
	}
	if s.Portable, err = portable(document); err != nil {
		return nil, err
	}
	shapes := shaper{known: map[string]*shape{}}
	if s.root = shapes.of([]*jsonschema.Schema{s.compiled}); shapes.err != nil {
		return nil, shapes.err
	}
	s.root.closed = s.root.closed || !s.root.open
	return s, s.finish(secret)
}

func (s *Schema) finish(secret []string) error {
	properties, required := tree.At[tree.Object](s.Portable, "properties"), tree.At[[]any](s.Portable, "required")
	for _, name := range slices.Concat(s.hidden, secret) {
		if !properties.Has(name) {
			return fmt.Errorf("there is no parameter called %.60q", name)
		}
	}
	for _, name := range required {
		if name, _ := name.(string); s.root.closed && !properties.Has(name) {
			return fmt.Errorf("%.60q is required, and is not among the properties", name)
		}
	}
	s.findSecrets(properties, secret)
	s.Portable = s.Portable.With("properties", properties.Without(s.hidden...))
	required = slices.DeleteFunc(slices.Clone(required), func(name any) bool { return slices.Contains(s.hidden, name.(string)) })
	if s.Portable = s.Portable.Without("required"); len(required) > 0 {
		s.Portable = s.Portable.With("required", required)
	}
	return nil
}

// Check forgives what is unambiguous, fills in defaults, adds the hidden arguments, and validates. The
// error names every fault by its field.
func (s *Schema) Check(text json.RawMessage, hidden tree.Object) (tree.Object, error) {
	c := coercer{hidden: s.hidden}
	arguments, err := c.parse(text)
	if err != nil {
		return nil, err
	}
	for _, name := range s.hidden {
		if arguments.Has(name) {
			arguments = arguments.Without(name)
			c.fault([]string{name}, "unknown field")
		}
	}
	arguments = c.object(append(arguments, hidden...), s.root, nil)
	if !s.flat.accepts(arguments) {
		if invalid, ok := errors.AsType[*jsonschema.ValidationError](s.compiled.Validate(tree.Plain(arguments))); ok {
			c.explain(invalid)
		}
	}
	if len(c.faults) > 0 {
		return nil, c.err()
	}
	return arguments, nil
}

// CheckHidden validates the values of hidden arguments.
func (s *Schema) CheckHidden(hidden tree.Object) error {
	for _, m := range hidden {
		if property := s.compiled.Properties[m.Key]; property != nil && property.Validate(tree.Plain(new(coercer).value(m.Value, s.root.properties[m.Key], nil))) != nil {
			return fmt.Errorf("the preset value of %q does not fit its schema", m.Key)
		}
	}
	return nil
}

func (c *coercer) parse(text []byte) (tree.Object, error) {
	if len(bytes.TrimSpace(text)) == 0 {
		return tree.Object{}, nil
	}
	value, err := c.budget.Parse(text, tree.MaxDepth)
	if inner, quoted := value.(string); quoted && err == nil {
		if strings.TrimSpace(inner) == "" {
			return tree.Object{}, nil
		}
		value, err = c.budget.Parse([]byte(inner), tree.MaxDepth)
	}
	if object, ok := value.(tree.Object); ok || value == nil || err != nil {
		return object, err
	}
	return nil, errors.New("the arguments must be a JSON object")
}
