// Package visible makes untrusted text safe to show: nothing in it can steer a terminal, reorder what
// is around it, or hide.
package visible

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// Hidden is true of the control, direction and invisible characters.
func Hidden(r rune) bool {
	if r < utf8.RuneSelf {
		return r < ' ' || r == 0x7f
	}
	return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// Line writes such characters, and line breaks, as JSON's escapes. Compact JSON stays the same value.
func Line(text string) string { return escape(text, "") }

// Text is Line, but keeps line feeds and tabs.
func Text(text string) string { return escape(text, "\n\t") }

func escape(text, kept string) string {
	var b strings.Builder
	for _, r := range text {
		if !Hidden(r) || strings.ContainsRune(kept, r) {
			b.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&b, `\u%04x`, unit)
		}
	}
	return b.String()
}

// Clip cuts text to about limit bytes, between characters, and says how much is left out.
func Clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	for back := 0; limit > 0 && back < utf8.UTFMax && !utf8.RuneStart(text[limit]); back++ {
		limit--
	}
	return fmt.Sprintf("%s... (%d more bytes)", text[:limit], len(text)-limit)
}
