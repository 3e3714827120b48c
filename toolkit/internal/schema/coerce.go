package schema

import (
	"encoding/json"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/belljar/belljar/internal/yamlfile"
	"github.com/belljar/belljar/toolkit/internal/tree"
)

// coercer changes a value only if its type is not allowed, and it has one reading that is.
type coercer struct {
	budget tree.Budget
	hidden []string
	faults []string
	more   int // faults beyond those listed
}

func (c *coercer) value(value any, s *shape, path []string) any {
	if s == nil {
		return value
	}
	if quoted, ok := value.(string); ok && s.kinds&text == 0 {
		value = c.unquote(quoted, s.kinds, path)
	}
	switch value := value.(type) {
	case json.Number:
		if s.kinds&(integer|fraction) == integer && (kindOf(value) == fraction || value == "-0") {
			if exact, ok := new(big.Rat).SetString(string(value)); ok && exact.IsInt() {
				return json.Number(exact.Num().String())
			}
		}
	case tree.Object:
		if s.kinds&object != 0 {
			return c.object(value, s, path)
		}
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			of := s.items
			if i < len(s.first) {
				of = s.first[i]
			}
			items[i] = c.value(item, of, append(path, strconv.Itoa(i)))
		}
		return items
	}
	return value
}

func (c *coercer) unquote(quoted string, allowed kinds, path []string) any {
	if word := strings.TrimSpace(quoted); allowed&boolean != 0 && (strings.EqualFold(word, "true") || strings.EqualFold(word, "false")) {
		return strings.EqualFold(word, "true")
	}
	if allowed&integer != 0 {
		allowed |= fraction // 25.0 is dealt with next
	}
	if value, err := c.budget.Parse([]byte(quoted), tree.MaxDepth-len(path)); err == nil && kindOf(value)&allowed&^null != 0 {
		return value
	}
	return quoted
}

func (c *coercer) object(given tree.Object, s *shape, path []string) tree.Object {
	out := make(tree.Object, 0, len(given)+len(s.defaults))
	for _, m := range given {
		property, known := s.properties[m.Key]
		switch {
		case !known && s.closed:
			c.unknown(m.Key, s, path)
		case !known:
			out = append(out, tree.Member{Key: m.Key, Value: c.value(m.Value, s.others, append(path, m.Key))})
		case m.Value == nil && property != nil && property.kinds&null == 0: // as good as absent
		default:
			out = append(out, tree.Member{Key: m.Key, Value: c.value(m.Value, property, append(path, m.Key))})
		}
	}
	for _, m := range s.defaults {
		if !out.Has(m.Key) {
			out = append(out, m)
		}
	}
	return out
}

func (c *coercer) unknown(key string, s *shape, path []string) {
	if len(c.faults) == mostFaults {
		c.more++
		return
	}
	names := slices.DeleteFunc(slices.Clone(s.names), func(name string) bool { return len(path) == 0 && slices.Contains(c.hidden, name) })
	hint := "there are none"
	if len(names) > 0 {
		hint = yamlfile.Suggest(key, names[:min(len(names), 40)])
	}
	c.fault(append(path, key), "unknown field ("+hint+")")
}
