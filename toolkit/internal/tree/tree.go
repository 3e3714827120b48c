// Package tree holds JSON exactly: numbers keep their digits, and objects their order.
//
// A value is nil, a bool, a string, a json.Number, an []any or an Object.
package tree

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
)

// Object is the members of an object, in order.
type Object []Member

// Member is one key and its value.
type Member struct {
	Key   string
	Value any
}

func (o Object) index(key string) int {
	return slices.IndexFunc(o, func(m Member) bool { return m.Key == key })
}

// Has reports whether there is such a key.
func (o Object) Has(key string) bool { return o.index(key) >= 0 }

// Get returns a key's value, or nil.
func (o Object) Get(key string) any {
	if i := o.index(key); i >= 0 {
		return o[i].Value
	}
	return nil
}

// At returns a key's value if it is a T, and otherwise the zero T.
func At[T any](o Object, key string) T {
	value, _ := o.Get(key).(T)
	return value
}

// With returns a copy in which a key has a value.
func (o Object) With(key string, value any) Object {
	i := o.index(key)
	if i < 0 {
		return append(slices.Clip(o), Member{key, value})
	}
	o = slices.Clone(o)
	o[i].Value = value
	return o
}

// Without returns a copy that lacks some keys.
func (o Object) Without(keys ...string) Object {
	return slices.DeleteFunc(append(Object{}, o...), func(m Member) bool { return slices.Contains(keys, m.Key) })
}

// MarshalJSON keeps the order.
func (o Object) MarshalJSON() ([]byte, error) { return Encode(o), nil }

// Plain returns a value with maps in place of Objects.
func Plain(value any) any {
	switch value := value.(type) {
	case Object:
		plain := make(map[string]any, len(value))
		for _, m := range value {
			plain[m.Key] = Plain(m.Value)
		}
		return plain
	case []any:
		plain := make([]any, len(value))
		for i, item := range value {
			plain[i] = Plain(item)
		}
		return plain
	}
	return value
}

// Encode writes a value compactly.
func Encode(value any) json.RawMessage {
	e := encoder{}
	e.write(value)
	return e.Bytes()
}

// Canonical writes a value so that the order of keys makes no difference.
func Canonical(value any) json.RawMessage {
	text, _ := Marshal(Plain(value)) // a tree holds nothing that can fail
	return text
}

// Marshal is json.Marshal without the escapes for HTML.
func Marshal(value any) (json.RawMessage, error) {
	var b bytes.Buffer
	e := json.NewEncoder(&b)
	e.SetEscapeHTML(false)
	err := e.Encode(value)
	return bytes.TrimSuffix(b.Bytes(), []byte("\n")), err
}

type encoder struct{ bytes.Buffer }

func (e *encoder) write(value any) {
	switch value := value.(type) {
	case Object:
		e.list('{', '}', len(value), func(i int) {
			e.text(value[i].Key)
			e.WriteByte(':')
			e.write(value[i].Value)
		})
	case []any:
		e.list('[', ']', len(value), func(i int) { e.write(value[i]) })
	case json.Number:
		e.WriteString(string(value))
	case string:
		e.text(value)
	default:
		e.scalar(value)
	}
}

func (e *encoder) text(s string) {
	if strings.ContainsFunc(s, func(r rune) bool { return r < ' ' || r > '~' || r == '"' || r == '\\' }) {
		e.scalar(s)
		return
	}
	e.WriteByte('"')
	e.WriteString(s)
	e.WriteByte('"')
}

func (e *encoder) scalar(value any) {
	if text, err := Marshal(value); err == nil {
		e.Write(text)
	}
}

func (e *encoder) list(open, end byte, n int, item func(int)) {
	e.WriteByte(open)
	for i := range n {
		if i > 0 {
			e.WriteByte(',')
		}
		item(i)
	}
	e.WriteByte(end)
}
