package spreadsheet

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"
)

const (
	maxUnzippedBytes = 64 << 20
	// maxCells counts the empty cells before a filled one too.
	maxCells = 4_000_000
)

// readXLSX reads the one visible sheet that has the header.
func readXLSX(data []byte, isHeader func([]string) bool) (table []Row, err error) {
	// With both limits equal, nothing is unpacked to a temporary file.
	limits := excelize.Options{UnzipSizeLimit: maxUnzippedBytes, UnzipXMLSizeLimit: maxUnzippedBytes}
	book, err := excelize.OpenReader(bytes.NewReader(data), limits)
	if err != nil {
		return nil, fmt.Errorf("it cannot be read as .xlsx: %w", err)
	}
	defer book.Close()
	found := ""
	for _, sheet := range book.GetSheetList() {
		if visible, _ := book.GetSheetVisible(sheet); !visible {
			continue
		}
		rows, err := readSheet(book, sheet)
		if err != nil {
			return nil, fmt.Errorf("sheet %q: %w", sheet, err)
		}
		header := slices.IndexFunc(rows, func(row Row) bool { return isHeader(row.Cells) })
		if header >= 0 && found != "" {
			return nil, fmt.Errorf("the sheets %q and %q both have the headings: hide or delete one", found, sheet)
		} else if header >= 0 {
			found = sheet
			table = rows[header:]
		}
	}
	if found == "" {
		return nil, ErrNoHeader
	}
	return table, nil
}

// readSheet returns cells as they are shown, so that 42 with the format 0000 is 0042.
func readSheet(book *excelize.File, sheet string) (table []Row, err error) {
	shown, shownErr := book.Rows(sheet)
	raw, rawErr := book.Rows(sheet)
	if err := errors.Join(shownErr, rawErr); err != nil {
		return nil, err
	}
	defer shown.Close()
	defer raw.Close()
	total := 0
	for line := 1; shown.Next() && raw.Next(); line++ {
		cells, shownErr := shown.Columns()
		values, rawErr := raw.Columns(excelize.Options{RawCellValue: true})
		if err := errors.Join(shownErr, rawErr); err != nil {
			return nil, err
		}
		total += len(cells)
		if len(table) > maxRows || total > maxCells {
			return nil, errTooLong
		}
		for i := range min(len(cells), len(values)) {
			if serial, err := strconv.ParseFloat(values[i], 64); err == nil && looksLikeDate.MatchString(cells[i]) {
				cells[i] = dateOf(book, serial, cells[i])
			}
		}
		if len(cells) > 0 {
			table = append(table, Row{Line: line, Cells: cells})
		}
	}
	return table, shown.Error()
}

// looksLikeDate matches a number that is shown with two separators or with a month's name.
var looksLikeDate = regexp.MustCompile(`\d+[-/.]\d+[-/.]\d+|\pL{3}[-,. ]+\d|\d[-. ]+\pL{3}|\d年`)

func dateOf(book *excelize.File, serial float64, shown string) string {
	properties, _ := book.GetWorkbookProps()
	date, err := excelize.ExcelDateToTime(serial, properties.Date1904 != nil && *properties.Date1904)
	if err != nil {
		return shown
	}
	return strings.TrimSuffix(date.Round(time.Minute).Format("2006-01-02 15:04"), " 00:00")
}

// WriteXLSX writes one sheet, with every column formatted as text.
func WriteXLSX(w io.Writer, rows [][]string) error {
	const sheet, textFormat = "Sheet1", 49
	book := excelize.NewFile()
	defer book.Close()
	style, err := book.NewStyle(&excelize.Style{NumFmt: textFormat})
	err = errors.Join(err, book.SetColStyle(sheet, "A:Z", style), book.SetColWidth(sheet, "A", "Z", 20))
	for i := 0; i < len(rows) && err == nil; i++ {
		err = book.SetSheetRow(sheet, fmt.Sprint("A", i+1), &rows[i])
	}
	if err != nil {
		return err
	}
	return book.Write(w)
}
