package toolkit

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"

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
	tool := &Tool{Spec: spec}
	tool.Check = func(_ context.Context, in *Invocation) error {
		arguments, err := decode[In](in.Arguments)
		for _, receiver := range []any{&arguments, arguments} {
			if v, ok := receiver.(interface{ Validate() error }); ok && err == nil {
				return v.Validate()
			}
		}
		return err
	}
	if run != nil {
		tool.Run = func(ctx context.Context, in *Invocation) (any, error) {
			arguments, err := decode[In](in.Arguments)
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

func decode[In any](text json.RawMessage) (arguments In, err error) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	err = decoder.Decode(&arguments)
	if misfit, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		err = fmt.Errorf("%s: does not fit in a %s", misfit.Field, misfit.Type.Kind())
	}
	return arguments, err
}
