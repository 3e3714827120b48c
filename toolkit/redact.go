package toolkit

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/belljar/belljar/toolkit/internal/schema"
	"github.com/belljar/belljar/toolkit/internal/secret"
	"github.com/belljar/belljar/toolkit/internal/tree"
)

// About how much of a call's arguments the log holds.
const (
	maxLogged        = 64 << 10
	maxLoggedRefused = 1 << 10
	// A value of up to shortValue bytes is kept whole, among up to manyValues.
	shortValue, manyValues = 256, 256
)

// redact returns arguments without their secrets, and those secrets. A call to a tool that does not exist
// may have been meant for any that does.
func (c *catalog) redact(tool string, arguments json.RawMessage, valid bool) (_ json.RawMessage, secrets []string) {
	if e := c.entries[tool]; e != nil {
		return e.schema.Redact(arguments, valid)
	}
	var all []*schema.Schema
	for _, e := range c.entries {
		all = append(all, e.schema)
	}
	return schema.RedactForAny(all, arguments), nil
}

func abridge(arguments json.RawMessage, valid bool) json.RawMessage {
	if valid && len(arguments) <= maxLogged || len(arguments) == 0 {
		return arguments
	} else if !valid && len(arguments) > maxLoggedRefused {
		return tree.Encode(summary(arguments, maxLoggedRefused))
	}
	parsed, err := tree.Parse(arguments)
	if err != nil {
		return tree.Encode(summary(arguments, maxLoggedRefused))
	}
	return tree.Encode(shorten(parsed, maxLogged))
}

func summary(text []byte, limit int) string {
	if len(text) <= limit {
		return string(text)
	}
	return fmt.Sprintf("%s... [truncated; %d bytes, %s]", text[:limit], len(text), digest(text))
}

// shorten shares room among the long parts of a value, so that padding one cannot push another out.
func shorten(value any, room int) any {
	text := tree.Encode(value)
	object, _ := value.(tree.Object)
	list, _ := value.([]any)
	var parts, long []*any
	for i := range min(len(object), manyValues+1) {
		parts = append(parts, &object[i].Value)
	}
	for i := range min(len(list), manyValues+1) {
		parts = append(parts, &list[i])
	}
	if len(text) <= room {
		return value
	} else if len(parts) == 0 || len(parts) > manyValues || room < shortValue {
		return summary(text, room)
	}
	for _, part := range parts {
		if len(tree.Encode(*part)) > shortValue {
			long = append(long, part)
		}
	}
	for _, part := range long {
		*part = shorten(*part, room/len(long))
	}
	return value
}

// scrub takes secrets out of what a tool said and did. It changes the event's lists in place.
func (e *Event) scrub(secrets []string) {
	const most = 100
	if len(secrets) == 0 {
		return
	}
	var keeper secret.Keeper
	for _, value := range secrets[:min(len(secrets), most)] {
		keeper.Add(value[:min(len(value), maxMessage)])
		keeper.Add(strings.NewReplacer(`\`, `\\`, "'", `\'`).Replace(value[:min(len(value), maxMessage)])) // as Python's repr has it
	}
	clean := func(text *string) {
		if *text = keeper.Text(*text); len(secrets) > most && *text != "" {
			*text = schema.Redacted
		}
	}
	clean(&e.Error)
	for _, paths := range [][]string{e.Read, e.Written} {
		for i := range paths {
			clean(&paths[i])
		}
	}
	for i := range e.Denials {
		clean(&e.Denials[i].Path)
	}
}
