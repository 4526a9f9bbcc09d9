// Package terminal prints untrusted text safely.
package terminal

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// Escape replaces the characters that a terminal would act on, or that would break a line or a table.
// It spells them as JSON does, so that escaped JSON keeps its meaning. Invalid bytes become U+FFFD.
func Escape(text string) string {
	if utf8.ValidString(text) && !strings.ContainsFunc(text, unprintable) {
		return text
	}
	var escaped strings.Builder
	for _, r := range text {
		if !unprintable(r) {
			escaped.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&escaped, `\u%04x`, unit)
		}
	}
	return escaped.String()
}

// The two joiners are allowed, as they are part of ordinary spelling in Persian and in Indian scripts.
func unprintable(r rune) bool {
	if r < unicode.MaxASCII {
		return r < ' '
	}
	return !unicode.IsGraphic(r) && r != '\u200c' && r != '\u200d'
}
