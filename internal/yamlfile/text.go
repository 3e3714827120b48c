package yamlfile

import (
	"bytes"
	"encoding/binary"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// decode turns a file's bytes into UTF-8 with plain line ends.
func decode(name string, data []byte) (string, error) {
	switch {
	case bytes.HasPrefix(data, []byte{0xFF, 0xFE}), len(data) > 1 && data[0] != 0 && data[1] == 0:
		data = fromUTF16(data, binary.LittleEndian)
	case bytes.HasPrefix(data, []byte{0xFE, 0xFF}), len(data) > 1 && data[0] == 0:
		data = fromUTF16(data, binary.BigEndian)
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimLeft(string(data), "\ufeff"))

	at := Position{name, 1, 1}
	for i, r := range text {
		switch {
		case r == '\n':
			at.Line, at.Column = at.Line+1, 0
		case r == utf8.RuneError && !strings.HasPrefix(text[i:], "\ufffd"):
			return "", at.Errorf("save the file as UTF-8", "this is neither UTF-8 nor UTF-16")
		case r != '\t' && unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp):
			// These make an editor show something other than what is read.
			return "", at.Errorf("remove it, or write it as an escape inside double quotes", "invisible character %U", r)
		}
		at.Column++
	}
	return text, nil
}

// fromUTF16 leaves an invalid byte in place of anything malformed, for decode to report.
func fromUTF16(data []byte, order binary.ByteOrder) []byte {
	var out []byte
	for ; len(data) >= 2; data = data[2:] {
		r := rune(order.Uint16(data))
		if utf16.IsSurrogate(r) {
			if len(data) < 4 {
				break
			}
			if r = utf16.DecodeRune(r, rune(order.Uint16(data[2:]))); r == utf8.RuneError {
				break
			}
			data = data[2:]
		}
		out = utf8.AppendRune(out, r)
	}
	if len(data) > 0 {
		out = append(out, 0xFF)
	}
	return out
}

// untab replaces tabs in the indentation of JSON, where they mean nothing, and refuses them in YAML,
// where their width decides what a line belongs to.
func untab(name, text string) (string, error) {
	isJSON := strings.HasPrefix(strings.TrimSpace(text), "{")
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		body := strings.TrimLeft(line, " \t")
		indent := len(line) - len(body)
		if tab := strings.IndexByte(line[:indent], '\t'); tab >= 0 && !isJSON && body != "" && body[0] != '#' {
			return "", Position{name, i + 1, tab + 1}.Errorf("indent with spaces", "a tab is used as indentation")
		}
		lines[i] = strings.Repeat(" ", indent) + strings.TrimRight(body, " \t")
	}
	return strings.Join(lines, "\n"), nil
}
