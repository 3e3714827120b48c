package tree

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Bounds on what is parsed.
const (
	MaxSize  = 4 << 20
	MaxDepth = 32

	maxValues   = 500_000
	maxDigits   = 400 // of a number, and of what its exponent stands for: validation is exact
	smallObject = 16  // members that are quicker to search than to index
)

// Budget is what is left of the bounds, for one input that is parsed in several pieces.
type Budget struct{ values int }

// Parse reads one value. It refuses duplicate keys, and anything past the bounds.
func Parse(text []byte) (any, error) { return new(Budget).Parse(text, MaxDepth) }

// Parse reads one value that is nested at most depth deep.
func (b *Budget) Parse(text []byte, depth int) (any, error) {
	switch {
	case len(text) > MaxSize:
		return nil, fmt.Errorf("the input is larger than %d MiB", MaxSize>>20)
	case !utf8.Valid(text):
		return nil, errors.New("the input is not UTF-8")
	}
	if text = bytes.TrimPrefix(text, []byte("\ufeff")); !json.Valid(text) {
		return nil, syntaxError(text)
	}
	return (&parser{text, b}).value(depth)
}

func syntaxError(text []byte) error {
	err := json.NewDecoder(bytes.NewReader(text)).Decode(new(json.RawMessage))
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok && strings.Contains(err.Error(), "max depth") {
		return errTooDeep
	} else if ok {
		return fmt.Errorf("the input is not valid JSON near byte %d: %w", syntax.Offset, err)
	} else if err != nil {
		return errors.New("the input is not valid JSON: it ends early")
	}
	return errors.New("the input is not valid JSON: more follows its end")
}

var errTooDeep = fmt.Errorf("the input is nested more than %d deep", MaxDepth)

// parser takes apart text that is known to be valid. json.Decoder's tokens cost ten times as much.
type parser struct {
	rest []byte
	*Budget
}

// peek returns the first byte of the next value, or a closing bracket.
func (p *parser) peek() byte {
	for c := p.rest[0]; c <= ' ' || c == ',' || c == ':'; c = p.rest[0] {
		p.rest = p.rest[1:]
	}
	return p.rest[0]
}

func (p *parser) take(n int) (taken []byte) {
	taken, p.rest = p.rest[:n], p.rest[n:]
	return taken
}

// more is false at the end of an array or object, which it skips.
func (p *parser) more() bool {
	if c := p.peek(); c != ']' && c != '}' {
		return true
	}
	p.take(1)
	return false
}

func (p *parser) value(depth int) (any, error) {
	if p.values++; p.values > maxValues {
		return nil, fmt.Errorf("the input has more than %d values", maxValues)
	}
	switch first := p.peek(); first {
	case '"':
		return p.text(), nil
	case 't', 'f':
		p.take(len(strconv.FormatBool(first == 't')))
		return first == 't', nil
	case 'n':
		p.take(len("null"))
		return nil, nil
	case '{', '[':
		if p.take(1); depth <= 0 {
			return nil, errTooDeep
		} else if first == '{' {
			return p.object(depth - 1)
		}
		return p.array(depth - 1)
	}
	number := string(p.take(len(p.rest) - len(bytes.TrimLeft(p.rest, "+-.0123456789Ee"))))
	return json.Number(number), checkNumber(number)
}

func (p *parser) text() string {
	end, escaped := 1, false
	for ; p.rest[end] != '"'; end++ {
		if p.rest[end] == '\\' {
			end, escaped = end+1, true
		}
	}
	quoted := p.take(end + 1)
	if !escaped {
		return string(quoted[1:end])
	}
	var text string
	_ = json.Unmarshal(quoted, &text)
	return text
}

func checkNumber(text string) error {
	exponent := 0
	if at := strings.IndexAny(text, "eE"); at >= 0 {
		exponent, _ = strconv.Atoi(text[at+1:]) // the nearest int, if it overflows
	}
	if len(text) > maxDigits || exponent > maxDigits || exponent < -maxDigits {
		return fmt.Errorf("a number has more than %d digits", maxDigits)
	}
	return nil
}

func (p *parser) array(depth int) (any, error) {
	items := []any{}
	for p.more() {
		item, err := p.value(depth)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	return items, nil
}

func (p *parser) object(depth int) (any, error) {
	object := Object{}
	var later map[string]bool
	for p.more() {
		key := p.text()
		if later[key] || object[:min(len(object), smallObject)].Has(key) {
			return nil, fmt.Errorf("duplicate key %.60q", key)
		}
		if len(object) == smallObject {
			later = map[string]bool{}
		}
		if later != nil {
			later[key] = true
		}
		value, err := p.value(depth)
		if err != nil {
			return nil, err
		}
		object = append(object, Member{key, value})
	}
	return object, nil
}
