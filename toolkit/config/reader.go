package config

import (
	"cmp"
	"encoding/json"

	"github.com/belljar/belljar/internal/units"
	"github.com/belljar/belljar/internal/yamlfile"
)

// reader takes values from nodes, and keeps the first mistake. An absent node gives a zero value.
type reader struct {
	err error
	top map[string]*yamlfile.Node
}

func keep[T any](r *reader, value T, err error) T {
	r.err = cmp.Or(r.err, err)
	return value
}

func (r *reader) fail(at yamlfile.Position, hint, format string, args ...any) {
	r.err = cmp.Or(r.err, at.Errorf(hint, format, args...))
}

func (r *reader) fields(n *yamlfile.Node, known ...string) map[string]*yamlfile.Node {
	fields, err := n.Fields(known...)
	return keep(r, fields, err)
}

func (r *reader) pairs(n *yamlfile.Node) []yamlfile.Pair {
	pairs, err := n.Pairs()
	return keep(r, pairs, err)
}

func (r *reader) list(n *yamlfile.Node) []*yamlfile.Node {
	items, err := n.List()
	return keep(r, items, err)
}

func (r *reader) bool(n *yamlfile.Node) bool {
	value, err := n.Bool()
	return keep(r, value, err)
}

func (r *reader) text(n *yamlfile.Node) string {
	if n == nil {
		return ""
	}
	text, err := n.Text()
	return keep(r, text, err)
}

// word is text that may not be empty.
func (r *reader) word(n *yamlfile.Node) string {
	text := r.text(n)
	if n != nil && text == "" {
		r.fail(n.Position, "write one, or remove the key", "the value is empty")
	}
	return text
}

// texts is nil only for an absent node.
func (r *reader) texts(n *yamlfile.Node) (texts []string) {
	if n != nil {
		texts = []string{}
	}
	for _, item := range r.list(n) {
		texts = append(texts, r.text(item))
	}
	return texts
}

func (r *reader) textMap(n *yamlfile.Node) (texts map[string]string) {
	for _, pair := range r.pairs(n) {
		if texts == nil {
			texts = map[string]string{}
		}
		texts[pair.Key] = r.text(pair.Value)
	}
	return texts
}

func (r *reader) json(n *yamlfile.Node) json.RawMessage {
	if r.pairs(n); n == nil {
		return nil
	}
	return n.JSON()
}

func (r *reader) quantity(n *yamlfile.Node, unit units.Unit, least, most int64) int64 {
	if n == nil {
		return 0
	}
	value, ok := unit.Parse(r.text(n))
	if !ok {
		r.fail(n.Position, unit.Hint, "cannot read %.40q", r.text(n))
	} else if value < least || value > most {
		r.fail(n.Position, "choose from "+unit.Format(least)+" to "+unit.Format(most), "%s is out of range", unit.Format(value))
	}
	return value
}

func (r *reader) count(n *yamlfile.Node, least, most int64) int {
	return int(r.quantity(n, units.Counts, least, most))
}
