package schema

import (
	"encoding/json"
	"math"
	"strconv"

	"github.com/belljar/belljar/toolkit/internal/tree"
)

// flat is the commonest kind of schema: named strings, booleans and bounded integers. It spares such a
// call the validator, which takes a fifth of the gate's time. It can only accept: any doubt goes on to that.
type flat struct {
	fields   map[string]field
	required []any
}

type field struct {
	kinds       kinds
	least, most int64
}

// flatten returns nil if the document has a keyword that flat does not know.
func flatten(document tree.Object) *flat {
	if len(document.Without("type", "title", "description", "properties", "required", "additionalProperties")) > 0 {
		return nil
	}
	f := &flat{fields: map[string]field{}, required: tree.At[[]any](document, "required")}
	for _, m := range tree.At[tree.Object](document, "properties") {
		property, _ := m.Value.(tree.Object)
		least, ok1 := integerOr(property.Get("minimum"), math.MinInt64)
		most, ok2 := integerOr(property.Get("maximum"), math.MaxInt64)
		if ok1 && ok2 && len(property.Without("type", "title", "description", "default", "minimum", "maximum")) == 0 {
			f.fields[m.Key] = field{kindsByName[tree.At[string](property, "type")] & (text | boolean | integer), least, most}
		}
	}
	return f
}

func integerOr(value any, absent int64) (int64, bool) {
	number, _ := value.(json.Number)
	if value == nil {
		return absent, true
	}
	n, err := strconv.ParseInt(string(number), 10, 64)
	return n, err == nil
}

func (f *flat) accepts(arguments tree.Object) bool {
	if f == nil {
		return false
	}
	for _, m := range arguments {
		field, kind := f.fields[m.Key], kindOf(m.Value)
		if field.kinds&kind == 0 {
			return false
		} else if kind != integer {
			continue
		}
		if n, ok := integerOr(m.Value, 0); !ok || n < field.least || n > field.most {
			return false
		}
	}
	for _, name := range f.required {
		if name, _ := name.(string); !arguments.Has(name) {
			return false
		}
	}
	return true
}
