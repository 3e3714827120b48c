// Package fold maps together the spellings of a file name that some file system treats as one.
package fold

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// Name removes letter case, Unicode form and the invisible characters that HFS+ and ext4 ignore.
// It joins more names than any one file system does, so use it to refuse and never to grant.
func Name(s string) string {
	if isASCII(s) {
		return strings.ToLower(s)
	}
	visible := strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) {
			return -1
		}
		return unicode.ToUpper(r) // NTFS and exFAT compare in upper case, which joins ı and i
	}, norm.NFD.String(s))
	return norm.NFC.String(strings.ToLower(cases.Fold().String(visible)))
}

func isASCII(s string) bool {
	for i := range len(s) {
		if s[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}
