package yamlfile

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
)

const (
	maxFile     = 256 << 10
	maxExpanded = 1 << 20 // bytes of text, plus nodeCost for each value
	nodeCost    = 16
	maxDepth    = 32
	maxKey      = 256
	maxTokens   = 30_000

	quoteHint = `a value that starts with * & ! % @ or holds ": " needs quotes, as in "**/.env"`
)

// Read parses the file at path.
func Read(path string) (*Node, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxFile+1))
	if err != nil {
		return nil, err
	}
	return Parse(path, data)
}

// Parse reads one document. Every error is an *Error that calls the file name.
func Parse(name string, data []byte) (root *Node, err error) {
	start := Position{name, 1, 1}
	if len(data) > maxFile {
		return nil, start.Errorf("check that this is the right file", "the file is larger than %d KiB", maxFile>>10)
	}
	text, err := decode(name, data)
	if err != nil {
		return nil, err
	}
	if text, err = untab(name, text); err != nil {
		return nil, err
	}
	defer func() {
		if recover() != nil { // the YAML library panics on some malformed input
			root, err = nil, start.Errorf("check its brackets, quotes and indentation", "the file is not valid YAML")
		}
	}()
	b := builder{file: name, anchors: map[string]*Node{}}
	tokens, err := b.screen(lexer.Tokenize(text))
	if err != nil {
		return nil, err
	}
	file, err := parser.Parse(tokens, 0, parser.AllowDuplicateMapKey())
	if syntax, ok := errors.AsType[yaml.Error](err); ok {
		at, hint := b.at(syntax.GetToken()), "check the indentation, brackets and quotes here"
		if lines := strings.Split(text, "\n"); at.Line <= len(lines) && strings.Contains(lines[at.Line-1], "*") {
			hint = quoteHint
		}
		return nil, at.Errorf(hint, "%s", syntax.GetMessage())
	} else if err != nil {
		return nil, start.Errorf("check its brackets, quotes and indentation", "%v", err)
	}
	root = &Node{Position: start}
	for _, doc := range file.Docs {
		if _, directive := doc.Body.(*ast.DirectiveNode); doc.Body == nil || directive {
			continue
		}
		if root.kind != null {
			return nil, b.secondDocument(doc.Body.GetToken())
		}
		if root, err = b.node(doc.Body); err != nil {
			return nil, err
		}
	}
	return root, nil
}

type builder struct {
	file    string
	anchors map[string]*Node
}

func (b *builder) at(t *token.Token) Position {
	if t == nil || t.Position == nil {
		return Position{b.file, 1, 1}
	}
	return Position{b.file, max(t.Position.Line, 1), max(t.Position.Column, 1)}
}

func (b *builder) secondDocument(t *token.Token) error {
	return b.at(t).Errorf("remove the `---` or `...` line and merge the two", "a second document starts here")
}

// screen bounds what the parser is given, since its cost grows with the square of depth and length.
// It also finds a second document, which the parser can drop in silence.
func (b *builder) screen(tokens token.Tokens) (token.Tokens, error) {
	if len(tokens) > maxTokens {
		return nil, b.at(tokens[maxTokens]).Errorf("make the file shorter", "too many values")
	}
	var flow int
	var columns []int
	var started, ended bool
	for i, t := range tokens {
		switch t.Type {
		case token.CommentType:
			continue
		case token.DocumentHeaderType, token.DocumentEndType:
			ended = started || t.Type == token.DocumentEndType || ended
			started = true
			continue
		case token.DirectiveType:
			return nil, b.at(t).Errorf("remove the line, or quote the value", "%% directives are not supported")
		case token.TagType:
			return nil, b.at(t).Errorf(quoteHint, "tags such as %.40s are not supported", strings.TrimSpace(t.Value))
		case token.SequenceStartType, token.MappingStartType:
			flow++
		case token.SequenceEndType, token.MappingEndType:
			flow = max(flow-1, 0)
		case token.SequenceEntryType, token.MappingKeyType, token.MappingValueType:
			column := t.Position.Column
			if t.Type == token.MappingValueType && i > 0 {
				if column = tokens[i-1].Position.Column; len(tokens[i-1].Value) > maxKey {
					return nil, b.at(tokens[i-1]).Errorf("check for a missing quote or line break", "the key is too long")
				}
			}
			if flow == 0 {
				for len(columns) > 0 && columns[len(columns)-1] >= column {
					columns = columns[:len(columns)-1]
				}
				columns = append(columns, column)
			}
		}
		if ended {
			return nil, b.secondDocument(t)
		}
		if started = true; flow+len(columns) > maxDepth {
			return nil, b.at(t).Errorf("check for unclosed brackets", "values are nested more than %d deep", maxDepth)
		}
	}
	return tokens, nil
}

func (b *builder) node(from ast.Node) (*Node, error) {
	n := &Node{Position: b.at(from.GetToken()), size: nodeCost}
	switch from := from.(type) {
	case *ast.AnchorNode:
		value, err := b.node(from.Value)
		b.anchors[from.Name.GetToken().Value] = value
		return value, err
	case *ast.AliasNode:
		name := from.Value.GetToken().Value
		if value := b.anchors[name]; value != nil {
			return value, nil
		}
		return nil, n.Errorf(quoteHint, "*%.60s refers to no anchor above it", name)
	case *ast.NullNode:
		if t := from.GetToken(); t.Type != token.ImplicitNullType {
			n.text = t.Value
		}
	case *ast.LiteralNode:
		n.kind, n.text = scalar, from.Value.Value
	case *ast.StringNode:
		n.kind, n.text, n.plain = scalar, from.Value, from.GetToken().Type == token.StringType
	case *ast.IntegerNode, *ast.FloatNode, *ast.BoolNode, *ast.InfinityNode, *ast.NanNode:
		n.kind, n.text, n.plain = scalar, from.GetToken().Value, true
	case *ast.SequenceNode:
		n.kind = list
		for _, item := range from.Values {
			value, err := b.node(item)
			if err != nil {
				return nil, err
			}
			n.items, n.size = append(n.items, value), n.size+value.size
		}
	case *ast.MappingNode:
		if err := b.mapping(n, from.Values); err != nil {
			return nil, err
		}
	case *ast.MappingValueNode:
		if err := b.mapping(n, []*ast.MappingValueNode{from}); err != nil {
			return nil, err
		}
	default:
		return nil, n.Errorf("use plain keys, lists and values", "this form of YAML is not supported")
	}
	return n, n.grow(len(n.text))
}

func (n *Node) grow(by int) error {
	if n.size += by; n.size > maxExpanded {
		return n.Errorf("use fewer aliases", "aliases expand to more than %d KiB", maxExpanded>>10)
	}
	return nil
}

func (b *builder) mapping(n *Node, entries []*ast.MappingValueNode) error {
	n.kind = mapping
	lines := map[string]int{}
	var merged []*Node
	for i, entry := range entries {
		at, key := b.at(entry.Key.GetToken()), "<<"
		if i == 0 {
			n.Position = at
		}
		if !entry.Key.IsMergeKey() {
			k, err := b.node(entry.Key)
			if err != nil {
				return err
			}
			if key = k.text; k.kind != scalar && key == "" {
				return at.Errorf("write a plain word before the colon", "the key is not text")
			}
		}
		if first, twice := lines[key]; twice {
			return at.Errorf(fmt.Sprintf("merge it with the one on line %d", first), "duplicate key %q", key)
		}
		lines[key] = at.Line
		value, err := b.node(entry.Value)
		if err != nil {
			return err
		}
		if err := n.grow(value.size + len(key)); err != nil {
			return err
		}
		switch {
		case !entry.Key.IsMergeKey():
			n.pairs = append(n.pairs, Pair{at, key, value})
		case value.kind == list:
			merged = value.items
		default:
			merged = []*Node{value}
		}
	}
	for _, source := range merged {
		pairs, err := source.Pairs()
		if err != nil {
			return err
		}
		for _, p := range pairs {
			if _, overridden := lines[p.Key]; !overridden {
				lines[p.Key], n.pairs = p.Line, append(n.pairs, p)
			}
		}
	}
	return nil
}
