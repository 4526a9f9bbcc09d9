package report

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// active reports a character that a terminal would act on, not show. The two
// joiners are part of ordinary spelling in Persian and in Indian scripts.
func active(r rune) bool {
	if r < unicode.MaxASCII {
		return r < ' '
	}
	return !unicode.IsGraphic(r) && r != '\u200c' && r != '\u200d'
}

// forTerminal spells active characters as JSON does, so JSON keeps its meaning.
func forTerminal(text string) string {
	if !strings.ContainsFunc(text, active) {
		return text
	}
	var shown strings.Builder
	for _, r := range text {
		if !active(r) {
			shown.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&shown, `\u%04x`, unit)
		}
	}
	return shown.String()
}

// A formula can also start after a semicolon, where a spreadsheet set up for
// much of Europe splits the cell.
var formula = regexp.MustCompile(`(^|;)([\pZ"]*[=+\-@＝＋－＠])`)

// forSpreadsheet puts an apostrophe before whatever would be run as a formula.
func forSpreadsheet(text string) string {
	text = forTerminal(text)
	first, _ := utf8.DecodeRuneInString(text)
	if (unicode.IsLetter(first) || unicode.IsDigit(first)) && !strings.Contains(text, ";") {
		return text // the usual case, spared the search
	}
	return formula.ReplaceAllString(text, "$1'$2")
}
