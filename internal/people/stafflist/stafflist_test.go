package stafflist

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/xuri/excelize/v2"

	"facegate/internal/people/access"
	"facegate/internal/spreadsheet"
	"facegate/internal/testkit/check"
)

const cleanList = "id,name,valid_until,hours,disabled\n" +
	"0042,Zoë,2030-03-31,mon-fri 08:00-18:00; sat,no\n" +
	"7,\"Doe, C.\",2030-04-03 18:00,,yes\n"

func expectClean(t *testing.T, name string, data []byte) {
	t.Helper()
	got, err := Read(data)
	want := check.Value(Read([]byte(cleanList)))
	if diff := cmp.Diff(want.Rows, got.Rows, cmpopts.IgnoreFields(Row{}, "Line")); err != nil || diff != "" {
		t.Errorf("%s: %v\n%s", name, err, diff)
	}
}

func TestAListAsSpreadsheetsSaveItReadsAlike(t *testing.T) {
	first := check.Value(Read([]byte(cleanList))).Rows[0]
	if first.ID != "0042" || first.Line != 2 || len(*first.Rules.Hours) != 2 || first.Rules.Doors != nil {
		t.Fatalf("got %+v", first)
	}
	for name, text := range map[string]string{
		"German Excel": "\uFEFFStaff, 2030;;\r\n;;\r\n ID ;Name;Valid Until;HOURS;Disabled;Note\r\n" +
			"0042;Zoë;31.03.2030;\"mon-fri 08:00-18:00\r\nsat\";FALSCH;a\r\n" +
			";;;;;\r\n\r\n7;Doe, C.;3.4.2030 18:00;;WAHR;",
		"tabs": "id\tname\tvalid-until\thours\tdisabled\n" +
			"\"=\"\"0042\"\"\"\tZoe\u0308\t3/31/2030\tmon-fri 08:00-18:00, sat\t\n" +
			"7\tDoe, C.\t3 Apr 2030 6:00 pm\t\tx\n",
	} {
		expectClean(t, name, []byte(text))
	}

	book := excelize.NewFile()
	format := func(cell string, style excelize.Style) error {
		return book.SetCellStyle("Sheet1", cell, cell, check.Value(book.NewStyle(&style)))
	}
	var file bytes.Buffer
	check.OK(t, errors.Join(
		book.SetSheetRow("Sheet1", "A1", &[]any{"Staff"}),
		book.SetSheetRow("Sheet1", "A3", &[]any{"ID", "Name", "Valid until", "Hours", "Disabled"}),
		book.SetSheetRow("Sheet1", "A4",
			&[]any{42, "Zoë", time.Date(2030, 3, 31, 0, 0, 0, 0, time.UTC), "mon-fri 08:00-18:00; sat"}),
		book.SetSheetRow("Sheet1", "A6", &[]any{7, "Doe, C.", time.Date(2030, 4, 3, 18, 0, 0, 0, time.UTC), nil, true}),
		format("A4", excelize.Style{CustomNumFmt: new("0000")}),
		format("C4", excelize.Style{NumFmt: 14}),
		book.Write(&file),
	))
	expectClean(t, "xlsx", file.Bytes())
}

func TestErrorsNameTheLineAndTheCause(t *testing.T) {
	for row, want := range map[string]string{
		"1,A,03/04/2030,no\n":   `"03/04/2030" is ambiguous: write 2030-04-03 or 2030-03-04`,
		"1,A,31.03.30,no\n":     "with the year in full",
		"1,A,47573,no\n":        "is not a date",
		"1,A,,perhaps\n":        "not yes or no",
		",A,,no\n":              "id: it is empty",
		"1.2E+11,A,,no\n":       "must be up to 64 letters",
		"1,Doe, C.,,no\n":       "more cells",
		"1,A":                   "stops in the middle",
		"1,A,,no\n1,B,,no\n":    "in line 4 too",
		"1,A,2030-03-31 25:00,": "is not a date",
	} {
		got := check.Value(Read([]byte("Staff\nid,name,valid_until,disabled\n" + row))).Rows[0]
		if got.Line != 3 || !strings.Contains(strings.Join(got.Errors, "\n"), want) {
			t.Errorf("%q: got %q in line %d", row, got.Errors, got.Line)
		}
	}
	for text, want := range map[string]string{
		"":                      "no row has the expected headings",
		"name,photo\nA,a.jpg\n": "no row has the expected headings",
		"id,Door,doors\n":       "two columns doors",
		"id,name\n1,Zo\xeb\n":   "line 2: not UTF-8",
		"id,name\n1,\"A\n2,B\n": "line 2: a \"",
		"PK\x03\x04 cut off":    "cannot be read as .xlsx",
	} {
		if _, err := Read([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func TestWhatIsWrittenReadsBackAndRunsNoFormula(t *testing.T) {
	rules := access.Rules{
		Disabled: true, ValidFrom: "2027-03-01T08:00:00Z", ValidUntil: "2030-03-31 00:00",
		Hours: []string{"sat,sun", "mon,thu 08:00-09:00"}, Doors: []string{"01", "front"}, Groups: []string{"A b"},
	}
	for _, write := range []func(io.Writer, [][]string) error{spreadsheet.WriteCSV, spreadsheet.WriteXLSX} {
		for _, name := range []string{"=1+1", "'=1", "a;@b", "-", `"x", y`, "李明", "007", "'t Hart", "1/2/2030"} {
			var file bytes.Buffer
			check.OK(t, write(&file, [][]string{Columns, Cells("0042", name, []string{"a.jpg"}, rules)}))
			row := check.Value(Read(file.Bytes())).Rows[0]
			var got access.Rules
			row.Rules.Apply(&got)
			if row.ID != "0042" || row.Name != name || !got.Equal(rules) || strings.Contains(file.String(), ",=1+1") {
				t.Errorf("%q came back as %+v, %+v", name, row, got)
			}
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add([]byte(cleanList))
	f.Fuzz(func(t *testing.T, data []byte) {
		list, _ := Read(data)
		for _, row := range list.Rows {
			if row.ID == "" && len(row.Errors) == 0 {
				t.Errorf("line %d has no id and no error", row.Line)
			}
		}
	})
}
