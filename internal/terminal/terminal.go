// Package terminal prints other people's text safely.
package terminal

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Inert returns text as it is, or quoted if it could steer a terminal or break a line or a table.
func Inert(text string) string {
	if !utf8.ValidString(text) || strings.ContainsFunc(text, func(r rune) bool {
		return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)
	}) {
		return strconv.Quote(text)
	}
	return text
}
