package report

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"facegate/internal/terminal"
)

// A formula can also start after a semicolon, where a spreadsheet set up for
// much of Europe splits the cell.
var formula = regexp.MustCompile(`(^|;)([\pZ"]*[=+\-@＝＋－＠])`)

// forSpreadsheet puts an apostrophe before whatever would be run as a formula.
func forSpreadsheet(text string) string {
	text = terminal.Escape(text)
	first, _ := utf8.DecodeRuneInString(text)
	if (text == "" || unicode.IsLetter(first) || unicode.IsDigit(first)) && !strings.Contains(text, ";") {
		return text // the usual case needs no regular expression
	}
	return formula.ReplaceAllString(text, "$1'$2")
}
