// Package spreadsheet reads and writes tables as CSV and .xlsx, with text kept as text.
package spreadsheet

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Limits far above any staff list.
const (
	MaxBytes = 16 << 20
	maxRows  = 100_000
)

// A Row is one row of a table.
type Row struct {
	Line  int // counted from 1
	Cells []string
	// Cut is set where the row has fewer cells than the header, which no spreadsheet writes.
	Cut bool
	// Unended is set where the file stops in this row, with no line break.
	Unended bool
}

// ErrNoHeader means that no row passed as the header.
var ErrNoHeader = errors.New("no row has the expected headings")

var errTooLong = fmt.Errorf("it has more than %d rows", maxRows)

// Read returns the rows from the first that isHeader accepts. The content decides the format.
// Dates in an .xlsx file are given as 2027-03-31 or 2027-03-31 18:00, however they are shown.
func Read(data []byte, isHeader func(cells []string) bool) ([]Row, error) {
	switch {
	case len(data) > MaxBytes:
		return nil, fmt.Errorf("it is larger than the limit of %d MB", MaxBytes>>20)
	case bytes.HasPrefix(data, []byte("PK\x03\x04")):
		return readXLSX(data, isHeader)
	case bytes.HasPrefix(data, []byte("\xd0\xcf\x11\xe0")):
		return nil, errors.New("it is an old .xls file, or has a password: save it as .xlsx or CSV, without one")
	}
	decoded, _, err := transform.Bytes(encoding.BOMOverride(encoding.UTF8.NewDecoder()), data)
	if err != nil {
		return nil, err
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(decoded))
	if at := strings.IndexAny(text, "\uFFFD\x00"); at >= 0 {
		return nil, fmt.Errorf(`line %d: not UTF-8 text; save the file as "CSV UTF-8"`,
			1+strings.Count(text[:at], "\n"))
	}
	skipped := 0
	for line := range strings.Lines(text) {
		for _, separator := range ",;\t|" {
			if cells, err := newReader(line, separator).Read(); err == nil && isHeader(cells) {
				return readCSV(text, separator, skipped)
			}
		}
		text = text[len(line):]
		skipped++
		if skipped > maxTitleRows {
			break
		}
	}
	return nil, ErrNoHeader
}

// maxTitleRows may stand above the header.
const maxTitleRows = 50

func newReader(text string, separator rune) *csv.Reader {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma = separator
	reader.FieldsPerRecord = -1
	reader.TrimLeadingSpace = separator != '\t'
	return reader
}

func readCSV(text string, separator rune, skipped int) (rows []Row, err error) {
	for reader := newReader(text, separator); len(rows) <= maxRows; {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			rows[len(rows)-1].Unended = !strings.HasSuffix(text, "\n")
			return rows, nil
		} else if wrong, ok := errors.AsType[*csv.ParseError](err); ok {
			return nil, fmt.Errorf(`line %d: a " is out of place or never closed; inside a quoted cell, write it twice`,
				skipped+wrong.StartLine)
		}
		line, _ := reader.FieldPos(0)
		for i := range cells {
			cells[i] = unprotect(cells[i])
		}
		rows = append(rows, Row{Line: skipped + line, Cells: cells, Cut: len(rows) > 0 &&
			len(cells) < len(rows[0].Cells)})
	}
	return nil, errTooLong
}

// WriteCSV starts with a byte-order mark, without which Excel misreads UTF-8.
func WriteCSV(w io.Writer, rows [][]string) error {
	if _, err := io.WriteString(w, "\uFEFF"); err != nil {
		return err
	}
	writer := csv.NewWriter(w)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = Protect(cell)
		}
		_ = writer.Write(cells) // Error reports it
	}
	writer.Flush()
	return writer.Error()
}

// A formula can also start after a semicolon, where a spreadsheet set up for much of Europe splits the cell.
var (
	formula   = regexp.MustCompile(`(^|;)('*[\pZ"]*[=+\-@＝＋－＠])`)
	protected = regexp.MustCompile(`(^|;)'('*[\pZ"]*[=+\-@＝＋－＠])`)
	// asText is how other programs keep leading zeros: ="0042".
	asText = regexp.MustCompile(`^="([^"]*)"$`)
)

// Protect puts an apostrophe before whatever a spreadsheet would run as a formula. Read takes it away.
func Protect(text string) string {
	first, _ := utf8.DecodeRuneInString(text)
	if (unicode.IsLetter(first) || unicode.IsDigit(first)) && !strings.Contains(text, ";") {
		return text // the usual case needs no regular expression
	}
	return formula.ReplaceAllString(text, "$1'$2")
}

func unprotect(text string) string {
	if !strings.ContainsAny(text, `'"`) {
		return text
	}
	return protected.ReplaceAllString(asText.ReplaceAllString(text, "$1"), "$1$2")
}
