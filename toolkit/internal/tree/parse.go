package tree

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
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
	p := parser{json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(text, []byte("\ufeff")))), b}
	p.UseNumber()
	value, err := p.value(depth)
	if err == nil {
		if _, err = p.Token(); errors.Is(err, io.EOF) {
			return value, nil
		}
		err = errors.New("the input is not valid JSON: more follows its end")
	}
	return nil, err
}

type parser struct {
	*json.Decoder
	*Budget
}

func (p parser) next() (json.Token, error) {
	token, err := p.Token()
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return nil, errors.New("the input is not valid JSON: it ends early")
	case err != nil:
		return nil, fmt.Errorf("the input is not valid JSON near byte %d: %w", p.InputOffset(), err)
	}
	return token, nil
}

func (p parser) value(depth int) (any, error) {
	token, err := p.next()
	if err != nil {
		return nil, err
	}
	if p.values++; p.values > maxValues {
		return nil, fmt.Errorf("the input has more than %d values", maxValues)
	}
	switch token := token.(type) {
	case json.Number:
		return token, checkNumber(string(token))
	case json.Delim:
		if depth <= 0 {
			return nil, fmt.Errorf("the input is nested more than %d deep", MaxDepth)
		} else if token == '{' {
			return p.object(depth - 1)
		}
		return p.array(depth - 1)
	}
	return token, nil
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

func (p parser) array(depth int) (any, error) {
	items := []any{}
	for p.More() {
		item, err := p.value(depth)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	_, err := p.next()
	return items, err
}

func (p parser) object(depth int) (any, error) {
	object := Object{}
	var later map[string]bool
	for p.More() {
		token, err := p.next()
		if err != nil {
			return nil, err
		}
		key, _ := token.(string) // the decoder allows nothing else here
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
	_, err := p.next()
	return object, err
}
