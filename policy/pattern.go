package policy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/belljar/belljar/internal/fold"
)

// Bounds on what is matched against names that a guest chooses.
const (
	maxPatterns     = 1000 // in one list, once braces are expanded
	maxPatternBytes = 1024
	maxSegments     = 62 // so that a set of positions fits in a word
)

// pattern is a path pattern without braces, one segment for each name.
type pattern []segment

type segment struct {
	glob    string
	literal bool // glob is a name, with no special characters
	// folded is set in deny rules, which also match any spelling that a file system might take for it.
	folded string
}

var anyDepth = segment{glob: "**"}

func exactly(name string, folds bool) segment {
	s := segment{glob: name, literal: true}
	if folds {
		s.folded = fold.Name(name)
	}
	return s
}

// name is one component of a path.
type name struct{ raw, folded string }

func names(path string) (list []name) {
	for part := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '/' }) {
		list = append(list, name{part, fold.Name(part)})
	}
	return list
}

func (s segment) matches(n name) bool {
	switch {
	case s.literal:
		return s.glob == n.raw || s.folded != "" && s.folded == n.folded
	case doublestar.MatchUnvalidated(s.glob, n.raw):
		return true
	}
	// The first test is for a name such as [draft], which was written without knowing of brackets.
	return s.folded != "" && (s.folded == n.folded || doublestar.MatchUnvalidated(s.folded, n.folded))
}

// positions returns the places in p that a path can reach, as bits. Bit len(p) means a whole match.
func (p pattern) positions(path []name) uint64 {
	skip := func(at uint64) uint64 { // ** may match nothing
		for i, s := range p {
			if s == anyDepth && at>>i&1 != 0 {
				at |= 2 << i
			}
		}
		return at
	}
	at := skip(1)
	for _, n := range path {
		var next uint64
		for i, s := range p {
			switch {
			case at>>i&1 == 0:
			case s == anyDepth:
				next |= 1 << i
			case s.matches(n):
				next |= 2 << i
			}
		}
		if at = skip(next); at == 0 {
			break
		}
	}
	return at
}

func (p pattern) matches(path []name) bool { return p.positions(path)>>len(p) != 0 }

// after returns the patterns that, together, match what p does below path.
func (p pattern) after(path []name) (rests []pattern) {
	at := p.positions(path)
	for i := range len(p) + 1 {
		if at>>i&1 != 0 && (i == 0 || p[i-1] != anyDepth) { // else the one before it covers it
			rests = append(rests, p[i:])
		}
	}
	return rests
}

// fixed returns the names that p starts with, up to its first wildcard.
func (p pattern) fixed() (path string, count int) {
	for ; count < len(p) && p[count].literal; count++ {
		path += "/" + p[count].glob
	}
	return path, count
}

// under returns p moved into a folder, or cut short to all of that folder if it would be too long.
func (p pattern) under(folder []name, folds bool) pattern {
	var moved pattern
	for _, n := range folder {
		moved = append(moved, exactly(n.raw, folds))
	}
	if moved = append(moved, p...); len(moved) > maxSegments {
		moved = append(moved[:min(len(folder), maxSegments-1)], anyDepth)
	}
	return moved
}

// covers is true only if p matches every path that q does. It can miss cases where that is so.
func (p pattern) covers(q pattern) bool {
	// known[j] says whether p[i:] covers q[j:], for i going down.
	known := make([]bool, len(q)+1)
	known[len(q)] = true
	for _, s := range slices.Backward(p) {
		next := make([]bool, len(q)+1)
		for j := len(q); j >= 0; j-- {
			if s == anyDepth {
				next[j] = known[j] || j < len(q) && next[j+1]
			} else {
				next[j] = j < len(q) && known[j+1] && s.covers(q[j])
			}
		}
		known = next
	}
	return known[0]
}

func (s segment) covers(t segment) bool {
	plain := func(s segment) bool { // nothing special but *, and nothing that folds in unusual ways
		return !strings.ContainsFunc(s.glob, func(r rune) bool { return r > '~' || strings.ContainsRune(`?[\`, r) })
	}
	switch {
	case t == anyDepth:
		return false
	case s == t || s.glob == "*" && !s.literal:
		return true
	case s.literal:
		return t.literal && s.matches(name{t.glob, t.folded})
	case t.literal && t.folded == "":
		return doublestar.MatchUnvalidated(s.glob, t.glob)
	case !plain(s) || !plain(t):
		return false
	case t.folded != "":
		return doublestar.MatchUnvalidated(s.folded, t.folded)
	}
	return doublestar.MatchUnvalidated(s.glob, t.glob) // only a * of s's can match one of t's
}

const special = `*?[]{}\`

func escape(name string) string {
	var b strings.Builder
	for i := range len(name) {
		if strings.IndexByte(special, name[i]) >= 0 || i == 0 && strings.IndexByte("!~ ", name[0]) >= 0 || i == len(name)-1 && name[i] == ' ' {
			b.WriteByte('\\')
		}
		b.WriteByte(name[i])
	}
	return b.String()
}

func (p pattern) String() string {
	parts := make([]string, len(p))
	for i, s := range p {
		if parts[i] = s.glob; s.literal {
			parts[i] = escape(s.glob)
		}
	}
	return strings.Join(parts, "/")
}

// parsePattern reads a pattern with no braces left. It refuses what would match less than it seems to.
func parsePattern(text string, folds bool) (p pattern, err error) {
	bad := func(hint string) error { return fault{message: fmt.Sprintf("bad pattern %.100q", text), hint: hint} }
	switch {
	case strings.TrimSpace(text) == "":
		return nil, bad("write a path, in which * stands for part of a name and ** for any folders")
	case strings.TrimSpace(text) != text && !strings.HasSuffix(text, `\ `):
		return nil, bad("remove the space around it")
	case strings.ContainsAny(string([]rune(text)[:1]), "\u201c\u2018\u201e\u00ab`\"'"):
		return nil, bad("put it in one pair of straight quotes")
	case text[0] == '!':
		return nil, bad("a pattern cannot be negated; to grant only some files, use include")
	case text == "~" || strings.HasPrefix(text, "~/"):
		return nil, bad("write the path that the guest sees, not the host's")
	}
	for part := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '/' }) {
		plain, isLiteral, ok := unescape(part)
		switch {
		case !ok:
			return nil, bad(`separate folders with /; a \ may only come before one of ` + special)
		case part == "." || part == "..":
			return nil, bad("write the path that the guest sees, without . or ..")
		case isLiteral:
			p = append(p, exactly(plain, folds))
		case part == "**":
			p = p.orBeneath()
		case strings.Contains(part, "**") && !strings.Contains(part, `\*`):
			return nil, bad("** stands alone between slashes, as in **/*.key")
		case !doublestar.ValidatePattern(part):
			return nil, bad(`close the bracket, or write \[ for the character itself`)
		case folds:
			p = append(p, segment{glob: part, folded: fold.Name(part)})
		default:
			p = append(p, segment{glob: part})
		}
	}
	if len(p) > maxSegments-2 {
		return nil, bad("use ** in place of so many folders")
	}
	return p, nil
}

// orBeneath returns a pattern for what p matches and everything in it.
func (p pattern) orBeneath() pattern {
	if len(p) > 0 && p[len(p)-1] == anyDepth {
		return p
	}
	return append(slices.Clip(p), anyDepth)
}

func unescape(part string) (plain string, isLiteral, ok bool) {
	var b strings.Builder
	isLiteral = true
	for i := 0; i < len(part); i++ {
		switch part[i] {
		case '\\':
			if i++; i == len(part) || strings.IndexByte(special+"!~ ,", part[i]) < 0 {
				return "", false, false
			}
		case '*', '?', '[':
			isLiteral = false
		}
		b.WriteByte(part[i])
	}
	return b.String(), isLiteral, true
}

// expandBraces turns a/{b,c} into a/b and a/c.
func expandBraces(text string) ([]string, error) {
	if len(text) > maxPatternBytes {
		return nil, fault{message: "the pattern is too long", hint: "split it into several"}
	}
	var done []string
	for pending := []string{text}; len(pending) > 0; pending = pending[1:] {
		cuts, balanced := firstBraces(pending[0])
		switch {
		case !balanced || len(cuts) == 2:
			return nil, fault{message: fmt.Sprintf("bad pattern %.100q", text), hint: `write choices as {a,b}, and the characters themselves as \{ and \}`}
		case len(done)+len(pending) > maxPatterns:
			return nil, fault{message: "the pattern has too many choices", hint: "use a wildcard"}
		case cuts == nil:
			done = append(done, pending[0])
		}
		for i := 1; i < len(cuts); i++ {
			choice := strings.TrimSpace(pending[0][cuts[i-1]+1 : cuts[i]])
			pending = append(pending, pending[0][:cuts[0]]+choice+pending[0][cuts[len(cuts)-1]+1:])
		}
	}
	return done, nil
}

// firstBraces returns where the first group opens, has its own commas, and closes.
func firstBraces(text string) (cuts []int, balanced bool) {
	depth := 0
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '{':
			if depth++; depth == 1 {
				cuts = append(cuts, i)
			}
		case c == ',' && depth == 1:
			cuts = append(cuts, i)
		case c == '}':
			if depth--; depth <= 0 {
				return append(cuts, i), depth == 0
			}
		}
	}
	return nil, depth == 0
}
