package schema

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/belljar/belljar/internal/visible"
	"github.com/belljar/belljar/toolkit/internal/tree"
)

const mostFaults = 30

var english = message.NewPrinter(language.English)

func (c *coercer) fault(path []string, problem string) {
	line := cmp.Or(visible.Clip(strings.Join(path, "."), 100), "the arguments") + ": " + visible.Clip(problem, 500)
	if len(c.faults) == mostFaults {
		c.more++
	} else if !slices.Contains(c.faults, line) {
		c.faults = append(c.faults, line)
	}
}

func (c *coercer) err() error {
	slices.Sort(c.faults)
	if c.more > 0 {
		c.faults = append(c.faults, fmt.Sprintf("and %d more", c.more))
	}
	return errors.New(strings.Join(c.faults, "; "))
}

// explain words a validation error. It never repeats a value, which might be secret.
func (c *coercer) explain(e *jsonschema.ValidationError) {
	path := e.InstanceLocation
	switch k := e.ErrorKind.(type) {
	case *kind.Required:
		for _, name := range k.Missing {
			c.fault(append(slices.Clip(path), name), "is required")
		}
	case *kind.AdditionalProperties:
		for _, name := range k.Properties {
			c.fault(append(slices.Clip(path), name), "unknown field")
		}
	case *kind.Schema, *kind.Group, *kind.Reference, *kind.AllOf:
		for _, cause := range e.Causes {
			c.explain(cause)
		}
	case *kind.AnyOf, *kind.OneOf:
		c.explainChoices(e)
	default:
		c.fault(path, describe(k))
	}
}

// explainChoices speaks only of the choices that have the value's type, if any has.
func (c *coercer) explainChoices(e *jsonschema.ValidationError) {
	wrongType := &kind.Type{}
	var near []*jsonschema.ValidationError
	for _, choice := range e.Causes {
		if k, ok := choice.ErrorKind.(*kind.Type); ok && len(choice.InstanceLocation) == len(e.InstanceLocation) {
			wrongType.Got, wrongType.Want = k.Got, append(wrongType.Want, k.Want...)
		} else {
			near = append(near, choice)
		}
	}
	switch {
	case len(e.Causes) == 0:
		c.fault(e.InstanceLocation, "fits more than one of its forms")
	case len(near) == 0:
		c.fault(e.InstanceLocation, describe(wrongType))
	case len(near) == 1:
		c.explain(near[0])
	default:
		var forms []string
		for _, choice := range near {
			var inner coercer
			inner.explain(choice)
			forms = append(forms, "("+inner.err().Error()+")")
		}
		c.fault(e.InstanceLocation, "fits none of its forms: "+strings.Join(forms, " or "))
	}
}

func describe(k jsonschema.ErrorKind) string {
	switch k := k.(type) {
	case *kind.Type:
		hint := ""
		if k.Got == "number" && slices.Contains(k.Want, "string") {
			hint = " (put it in quotes)"
		}
		return fmt.Sprintf("must be %s, not %s%s", strings.Join(k.Want, " or "), k.Got, hint)
	case *kind.Enum:
		return "must be one of " + string(tree.Canonical(k.Want))
	case *kind.Const:
		return "must be " + string(tree.Canonical(k.Want))
	case *kind.Minimum:
		return "must be at least " + decimal(k.Want)
	case *kind.Maximum:
		return "must be at most " + decimal(k.Want)
	case *kind.ExclusiveMinimum:
		return "must be more than " + decimal(k.Want)
	case *kind.ExclusiveMaximum:
		return "must be less than " + decimal(k.Want)
	case *kind.MultipleOf:
		return "must be a multiple of " + decimal(k.Want)
	case *kind.MinLength:
		return fmt.Sprintf("must have at least %d characters", k.Want)
	case *kind.MaxLength:
		return fmt.Sprintf("must have at most %d characters", k.Want)
	case *kind.MinItems:
		return fmt.Sprintf("must have at least %d items", k.Want)
	case *kind.MaxItems:
		return fmt.Sprintf("must have at most %d items", k.Want)
	case *kind.Pattern:
		return "must match " + k.Want
	case *kind.Format:
		if k.Want == "date-time" {
			return "must be a date and time with an offset, as in 2027-01-31T09:30:00Z"
		}
		return "must be a valid " + k.Want
	case *kind.FalseSchema, *kind.Not:
		return "is not allowed"
	}
	return k.LocalizedString(english)
}

func decimal(n *big.Rat) string {
	digits, _ := n.FloatPrec()
	return n.FloatString(digits)
}
