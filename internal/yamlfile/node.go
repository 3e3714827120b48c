// Package yamlfile reads YAML and JSON settings as people save them, strictly and with positions.
// Scalars stay text, so that the caller decides what `007` or `no` means.
package yamlfile

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Position is a place in a file, counted from 1.
type Position struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Column int    `json:"column"`
}

// Error is a fault at a position, with what to do about it.
type Error struct {
	Position
	Message string `json:"message"`
	Hint    string `json:"hint"`
}

func (e *Error) Error() string {
	return fmt.Sprintf("%s:%d:%d: %s; %s", e.File, e.Line, e.Column, e.Message, e.Hint)
}

// Errorf makes an Error at p.
func (p Position) Errorf(hint, format string, args ...any) error {
	return &Error{p, fmt.Sprintf(format, args...), hint}
}

type kind uint8

const (
	null kind = iota
	scalar
	list
	mapping
)

func (k kind) String() string {
	return [...]string{"nothing", "a single value", "a list", "keys and values"}[k]
}

// Node is one value, with aliases and merges already expanded. A nil Node is an absent one.
type Node struct {
	Position
	kind  kind
	text  string
	plain bool // a scalar without quotes
	items []*Node
	pairs []Pair
	size  int // of everything beneath, once expanded
}

// Pair is one entry of a mapping.
type Pair struct {
	Position
	Key   string
	Value *Node
}

// Text returns a scalar as it was written.
func (n *Node) Text() (string, error) {
	switch {
	case n.kind == scalar:
		return n.text, nil
	case n.kind == null && n.text != "":
		return "", n.Errorf(fmt.Sprintf("YAML reads it as no value: write %q in quotes", n.text), "%s is not text", n.text)
	}
	return "", n.Errorf("write one value here; "+quoteHint, "expected %v, found %v", scalar, n.kind)
}

// runOn is a line break or a comma that was meant to end an item, but which YAML has read as part of it.
var runOn = regexp.MustCompile(`\n|\s-\s+["'*/.]|,\s+["'*/.]|\s+(/|\*\*/)`)

// CheckOneItem refuses a scalar that looks like several items of a list of paths, run together by a
// missing comma or a wrong indent. As one path it would match nothing.
func (n *Node) CheckOneItem() error {
	if !strings.Contains(n.text, "{") && runOn.MatchString(n.text) {
		return n.Errorf("put each on a line of its own, starting with a dash at the same indent", "%.100q looks like several items run together", n.text)
	}
	return nil
}

// IsScalar reports a single value.
func (n *Node) IsScalar() bool { return n != nil && n.kind == scalar }

// JSON returns the value as JSON, in order. A scalar without quotes is a number or a boolean if JSON would
// take it for one, so 007 and no stay text.
func (n *Node) JSON() json.RawMessage {
	quote := func(text string) string {
		quoted, _ := json.Marshal(text)
		return string(quoted)
	}
	var parts []string
	for _, item := range n.items {
		parts = append(parts, string(item.JSON()))
	}
	for _, p := range n.pairs {
		parts = append(parts, quote(p.Key)+":"+string(p.Value.JSON()))
	}
	switch {
	case n.kind == null:
		return []byte("null")
	case n.kind == list:
		return []byte("[" + strings.Join(parts, ",") + "]")
	case n.kind == mapping:
		return []byte("{" + strings.Join(parts, ",") + "}")
	case n.plain && literal.MatchString(n.text):
		return []byte(strings.ToLower(n.text))
	}
	return []byte(quote(n.text))
}

var literal = regexp.MustCompile(`^((?i:true|false)|-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?)$`)

// IsTilde reports a bare ~, which YAML reads as no value and a person means as their home folder.
func (n *Node) IsTilde() bool { return n.kind == null && n.text == "~" }

// Bool reads true or false, yes or no, on or off. An absent value is false.
func (n *Node) Bool() (bool, error) {
	if n == nil {
		return false, nil
	}
	text, err := n.Text()
	switch strings.ToLower(text) {
	case "true", "yes", "on":
		return true, nil
	case "false", "no", "off":
		return false, nil
	}
	if err == nil {
		err = n.Errorf("write true or false", "cannot read %.40q as true or false", text)
	}
	return false, err
}

// List returns the items of a list. An absent or empty value has none.
func (n *Node) List() ([]*Node, error) {
	if n == nil || n.kind == null {
		return nil, nil
	}
	if n.kind != list {
		return nil, n.Errorf("write [a, b], or start each item with a dash", "expected %v, found %v", list, n.kind)
	}
	return n.items, nil
}

// Pairs returns the entries of a mapping in order. An absent or empty value has none.
func (n *Node) Pairs() ([]Pair, error) {
	if n == nil || n.kind == null {
		return nil, nil
	}
	if n.kind != mapping {
		return nil, n.Errorf("write `key: value`, with a space after the colon", "expected %v, found %v", mapping, n.kind)
	}
	return n.pairs, nil
}

// Fields returns a mapping's values by key, and an error too if a key is not known.
func (n *Node) Fields(known ...string) (map[string]*Node, error) {
	pairs, err := n.Pairs()
	if err != nil {
		return nil, err
	}
	fields := make(map[string]*Node, len(pairs))
	for _, p := range pairs {
		if !slices.Contains(known, p.Key) && err == nil {
			err = p.Errorf(Suggest(p.Key, known), "unknown key %.60q", p.Key)
		}
		fields[p.Key] = p.Value
	}
	return fields, err
}

// Suggest names the known word that was probably meant, or else all of them.
func Suggest(word string, known []string) string {
	best, distance := "", min(3, len(word)/2)+1
	if len(word) <= 64 {
		for _, k := range known {
			if d := levenshtein.ComputeDistance(strings.ToLower(word), k); d < distance {
				best, distance = k, d
			}
		}
	}
	if best != "" {
		return fmt.Sprintf("did you mean %q?", best)
	}
	return "what belongs here: " + strings.Join(known, ", ")
}
