// Package stafflist reads and writes the table of people that a site keeps in a spreadsheet.
package stafflist

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"facegate/internal/people/access"
	"facegate/internal/people/gallery"
	"facegate/internal/spreadsheet"
)

// Columns are the headings, in the order in which they are written.
var Columns = []string{"id", "name", "photo", "groups", "valid_from", "valid_until", "hours", "doors", "disabled"}

// A List is a staff list.
type List struct {
	Rows    []Row
	Ignored []string // the other headings
}

// A Row is one person. It leaves alone what the list has no column for.
type Row struct {
	Line   int
	ID     string // empty if it is not a valid one
	Name   string // empty to keep it
	Photos []string
	Rules  access.Change
	// Cut is set where cells are missing from the row's end. Those count as empty.
	Cut    bool
	Errors []string
}

// Read reads a CSV or .xlsx file. An error in one row is in that Row.
func Read(data []byte) (List, error) {
	table, err := spreadsheet.Read(data, isHeader)
	if errors.Is(err, spreadsheet.ErrNoHeader) {
		return List{}, fmt.Errorf("%w: id, and any of %s", err, strings.Join(Columns[1:], ", "))
	} else if err != nil {
		return List{}, err
	}
	var list List
	columns := make([]string, len(table[0].Cells))
	for i, heading := range table[0].Cells {
		column := columnOf(heading)
		if column != "" && slices.Contains(columns, column) {
			return List{}, fmt.Errorf("line %d: there are two columns %s", table[0].Line, column)
		} else if column == "" && clean(heading) != "" {
			list.Ignored = append(list.Ignored, clean(heading))
		}
		columns[i] = column
	}
	for _, row := range table[1:] {
		if clean(strings.Join(row.Cells, "")) != "" && !isHeader(row.Cells) {
			list.Rows = append(list.Rows, readRow(row, columns))
		}
	}
	list.refuseRepeatedIDs()
	return list, nil
}

// columnOf ignores case, spaces and punctuation.
func columnOf(heading string) string {
	letters := func(text string) string {
		return strings.Map(func(r rune) rune {
			if unicode.IsLetter(r) || unicode.IsDigit(r) {
				return unicode.ToLower(r)
			}
			return -1
		}, text)
	}
	key := letters(heading)
	for _, column := range Columns {
		// A limit under "Door" or "Group" must not be passed over.
		if known := letters(column); key == known || key+"s" == known || key == known+"s" {
			return column
		}
	}
	return ""
}

func isHeader(cells []string) bool {
	known := 0
	hasID := false
	for _, cell := range cells {
		if len(cell) > 40 {
			continue
		}
		if column := columnOf(cell); column != "" {
			known++
			hasID = hasID || column == "id"
		}
	}
	return hasID && known > 1
}

func clean(cell string) string {
	return strings.TrimSpace(strings.NewReplacer("\u00a0", " ", "\u200b", "", "\ufeff", "").Replace(cell))
}

func readRow(source spreadsheet.Row, columns []string) Row {
	row := Row{Line: source.Line, Cut: source.Cut}
	if source.Cut && source.Unended {
		row.Errors = append(row.Errors, "the file stops in the middle of this row")
	}
	if extra := source.Cells[min(len(columns), len(source.Cells)):]; clean(strings.Join(extra, "")) != "" {
		row.Errors = append(row.Errors, "it has more cells than there are headings: put a cell with a comma in quotes")
	}
	for i, column := range columns {
		cell := ""
		if i < len(source.Cells) {
			cell = clean(source.Cells[i])
		}
		if err := row.set(column, cell); err != nil {
			row.Errors = append(row.Errors, fmt.Sprintf("%s: %v", column, err))
		}
	}
	return row
}

func (r *Row) set(column, cell string) (err error) {
	switch column {
	case "id":
		if cell == "" {
			return errors.New("it is empty")
		} else if err = gallery.CheckID(cell); err == nil {
			r.ID = cell
		}
	case "name":
		if cell != "" {
			r.Name, err = gallery.CleanName(strings.ReplaceAll(cell, "\n", " "))
		}
	case "photo":
		r.Photos = split(cell, ";|\n")
	case "groups":
		r.Rules.Groups = new(split(cell, ",;|\n"))
	case "doors":
		r.Rules.Doors = new(split(cell, ",;|\n"))
	case "hours":
		r.Rules.Hours = new(split(nextSpan.ReplaceAllString(cell, "$1;$2"), ";|\n"))
	case "valid_from":
		r.Rules.ValidFrom, err = parseDate(cell)
	case "valid_until":
		r.Rules.ValidUntil, err = parseDate(cell)
	case "disabled":
		r.Rules.Disabled, err = parseBool(cell)
	}
	return err
}

func (l *List) refuseRepeatedIDs() {
	first := map[string]*Row{}
	for i := range l.Rows {
		row := &l.Rows[i]
		if other := first[row.ID]; other == nil {
			first[row.ID] = row
		} else if row.ID != "" {
			const repeated = "id: %s is in line %d too"
			row.Errors = append(row.Errors, fmt.Sprintf(repeated, row.ID, other.Line))
			other.Errors = append(other.Errors, fmt.Sprintf(repeated, row.ID, row.Line))
		}
	}
}

// Cells returns a person's row, in the order of Columns.
func Cells(id, name string, photos []string, rules access.Rules) []string {
	disabled := "no"
	if rules.Disabled {
		disabled = "yes"
	}
	join := func(items []string) string { return strings.Join(items, "; ") }
	return []string{
		id, name, join(photos), join(rules.Groups), rules.ValidFrom, rules.ValidUntil,
		join(rules.Hours), join(rules.Doors), disabled,
	}
}
