package toolkit

import (
	"bytes"
	"context"
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"sync/atomic"

	"github.com/belljar/belljar/toolkit/internal/schema"
)

// Func makes a tool of a Go function. Unless spec has Parameters, they come from the struct In:
//
//	type Transfer struct {
//		From   string  `json:"from" description:"The account to debit." pattern:"^[0-9]{8}$"`
//		Amount float64 `json:"amount" exclusiveMinimum:"0" maximum:"50000"`
//		Speed  string  `json:"speed" enum:"normal,fast" default:"normal"`
//		PIN    string  `json:"pin" secret:"true"`
//	}
//
// A field is required unless it is a pointer, or has a default, omitempty or omitzero. The other tags are
// minimum, exclusiveMaximum, multipleOf, minLength, maxLength, minItems, maxItems and format.
//
// If In has a method Validate() error, that checks rules across fields, before approval is asked.
func Func[In, Out any](spec Spec, run func(context.Context, In) (Out, error)) (_ *Tool, err error) {
	if spec.Parameters == nil {
		if spec.Parameters, err = schema.For(reflect.TypeFor[In]()); err != nil {
			return nil, fmt.Errorf("tool %q: %w", spec.Name, err)
		}
	}
	tool, decode := &Tool{Spec: spec}, decoderFor[In]()
	if validator(new(In)) != nil || !isFlat(reflect.TypeFor[In]()) {
		tool.Check = func(_ context.Context, in *Invocation) error {
			arguments, err := decode(in.Arguments)
			if v := validator(&arguments); v != nil && err == nil {
				return v.Validate()
			}
			return err
		}
	} else {
		tool.decode = func(text json.RawMessage) (any, error) { return decode(text) }
	}
	if run != nil {
		tool.Run = func(ctx context.Context, in *Invocation) (any, error) {
			if arguments, ok := in.decoded.take(in.Arguments).(In); ok {
				return run(ctx, arguments)
			}
			arguments, err := decode(in.Arguments)
			if err != nil {
				return nil, &Error{Status: InvalidArguments, Message: err.Error()}
			}
			return run(ctx, arguments)
		}
	}
	if _, err := newEntry(tool); err != nil {
		return nil, err
	}
	return tool, nil
}

func validator[In any](arguments *In) interface{ Validate() error } {
	for _, receiver := range []any{arguments, *arguments} {
		if v, ok := receiver.(interface{ Validate() error }); ok {
			return v
		}
	}
	return nil
}

// decoded is arguments that the gate found to fit a function's type, kept to spare a second decoding.
type decoded struct {
	from  string
	value any
	taken atomic.Bool
}

// take gives the value once, since a function may change it, and only if no middleware has changed the text.
func (d *decoded) take(text json.RawMessage) any {
	if d == nil || d.from != string(text) || d.taken.Swap(true) {
		return nil
	}
	return d.value
}

// isFlat is true of a struct of plain scalars. It has no place for an untyped number, and decoding it runs nobody's code.
func isFlat(t reflect.Type) bool {
	if t.Kind() != reflect.Struct || decodesItself(t) {
		return false
	}
	for i := range t.NumField() {
		if field := t.Field(i).Type; field.Kind() > reflect.Float64 && field.Kind() != reflect.String || decodesItself(field) {
			return false
		}
	}
	return true
}

func decodesItself(t reflect.Type) bool {
	p := reflect.PointerTo(t)
	return p.Implements(reflect.TypeFor[json.Unmarshaler]()) || p.Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
}

func decoderFor[In any]() func(json.RawMessage) (In, error) {
	flat := isFlat(reflect.TypeFor[In]())
	return func(text json.RawMessage) (arguments In, err error) {
		if flat {
			err = json.Unmarshal(text, &arguments)
		} else {
			decoder := json.NewDecoder(bytes.NewReader(text))
			decoder.UseNumber()
			err = decoder.Decode(&arguments)
		}
		if misfit, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			err = fmt.Errorf("%s: does not fit in a %s", misfit.Field, misfit.Type.Kind())
		}
		return arguments, err
	}
}
