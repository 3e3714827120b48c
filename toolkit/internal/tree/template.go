package tree

import (
	"fmt"
	"regexp"
	"strings"
)

// Template is text in which {name} stands for an argument, and {{ and }} for braces.
type Template []piece

type piece struct {
	text  string
	isKey bool
}

var placeholder = regexp.MustCompile(`\{\{|\}\}|\{[A-Za-z_][\w-]*\}`)

// ParseTemplate never fails: other braces are text.
func ParseTemplate(text string) (t Template) {
	for at := placeholder.FindStringIndex(text); at != nil; at = placeholder.FindStringIndex(text) {
		if match := text[at[0]:at[1]]; match == "{{" || match == "}}" {
			t = append(t, piece{text: text[:at[0]+1]})
		} else {
			t = append(t, piece{text: text[:at[0]]}, piece{strings.Trim(match, "{}"), true})
		}
		text = text[at[1]:]
	}
	return append(t, piece{text: text})
}

// Keys lists the arguments that it names.
func (t Template) Keys() (keys []string) {
	for _, p := range t {
		if p.isKey {
			keys = append(keys, p.text)
		}
	}
	return keys
}

// Leads is true if its first characters come from an argument.
func (t Template) Leads() bool { return len(t) > 1 && t[0].text == "" && t[1].isKey }

// Only returns the key of a template that is one argument and nothing else, or "".
func (t Template) Only() string {
	if len(t) == 3 && t.Leads() && t[2].text == "" {
		return t[1].text
	}
	return ""
}

// Check makes sure that a schema has every argument that it names.
func (t Template) Check(parameters []byte) error {
	parsed, _ := Parse(parameters)
	schema, _ := parsed.(Object)
	for _, key := range t.Keys() {
		if !At[Object](schema, "properties").Has(key) {
			return fmt.Errorf("{%s} is not among the parameters", key)
		}
	}
	return nil
}

// Fill puts in the arguments, as escape writes them. It is false if one is absent or null.
func (t Template) Fill(arguments Object, escape func(key, text string) string) (string, bool) {
	var b strings.Builder
	for _, p := range t {
		if !p.isKey {
			b.WriteString(p.text)
		} else if value := arguments.Get(p.text); value != nil {
			b.WriteString(escape(p.text, Text(value)))
		} else {
			return "", false
		}
	}
	return b.String(), true
}

// Text returns a string as it is, and anything else as JSON.
func Text(value any) string {
	if text, ok := value.(string); ok {
		return text
	}
	return string(Encode(value))
}
