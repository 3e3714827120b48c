package schema

import (
	"encoding/json"
	"slices"

	"github.com/belljar/belljar/toolkit/internal/tree"
)

// Redacted stands for a secret.
const Redacted = "[redacted]"

// secrets says, of each argument, whether it is or holds something secret. It is nil if none does.
type secrets struct{ byArgument map[string]*secret }

// secret is where in a value the secrets are. A nil one has none.
type secret struct {
	whole   bool
	members map[string]*secret
	items   *secret
}

func (s *secrets) findSecrets(properties tree.Object, named []string) {
	found, some := map[string]*secret{}, false
	for _, m := range properties {
		if found[m.Key] = secretsOf(m.Value); slices.Contains(named, m.Key) {
			found[m.Key] = &secret{whole: true}
		}
		some = some || found[m.Key] != nil
	}
	if some {
		s.byArgument = found
	}
}

func secretsOf(schema any) *secret {
	o, _ := schema.(tree.Object)
	if o == nil {
		return nil
	}
	// Where it is unclear which part is secret, all of it is.
	if tree.At[bool](o, "writeOnly") || tree.At[bool](o, "secret") || tree.At[bool](o, "x-secret") || tree.At[string](o, "format") == "password" ||
		slices.ContainsFunc(slices.Concat(tree.At[[]any](o, "anyOf"), []any{o.Get("additionalProperties")}), func(s any) bool { return secretsOf(s) != nil }) {
		return &secret{whole: true}
	}
	s := &secret{members: map[string]*secret{}, items: secretsOf(o.Get("items"))}
	for _, m := range tree.At[tree.Object](o, "properties") {
		if inner := secretsOf(m.Value); inner != nil {
			s.members[m.Key] = inner
		}
	}
	if s.items == nil && len(s.members) == 0 {
		return nil
	}
	return s
}

// Redact returns arguments that are fit for a log, and the texts that it took out. Of arguments that
// were not valid it keeps only those that cannot hold a secret, even a misspelt or misplaced one.
func (s *secrets) Redact(arguments json.RawMessage, valid bool) (_ json.RawMessage, removed []string) {
	if s.byArgument == nil {
		return arguments, nil
	}
	parsed, _ := tree.Parse(arguments)
	object, ok := parsed.(tree.Object)
	if !ok {
		return tree.Encode(Redacted), nil
	}
	for i, m := range object {
		where, known := s.byArgument[m.Key]
		if !valid && (where != nil || !known) {
			where = &secret{whole: true}
		}
		object[i].Value = where.remove(m.Value, &removed)
	}
	return tree.Encode(object), removed
}

// RedactForAny takes out the arguments that are secret in any of some schemas.
func RedactForAny(schemas []*Schema, arguments json.RawMessage) json.RawMessage {
	var all secrets
	for _, s := range schemas {
		for name, where := range s.byArgument {
			if all.byArgument == nil {
				all.byArgument = map[string]*secret{}
			}
			if where != nil {
				all.byArgument[name] = &secret{whole: true}
			}
		}
	}
	redacted, _ := all.Redact(arguments, true)
	return redacted
}

func (s *secret) remove(value any, removed *[]string) any {
	if s == nil {
		return value
	}
	within := func(part *secret) *secret {
		if s.whole {
			return s
		}
		return part
	}
	switch value := value.(type) {
	case tree.Object:
		for i, m := range value {
			value[i].Value = within(s.members[m.Key]).remove(m.Value, removed)
		}
	case []any:
		for i, item := range value {
			value[i] = within(s.items).remove(item, removed)
		}
	case string:
		*removed = append(*removed, value)
	case json.Number:
		*removed = append(*removed, string(value))
	}
	if s.whole {
		return Redacted
	}
	return value
}
