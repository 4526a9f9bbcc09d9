package stafflist

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"facegate/internal/people/access"
)

// nextSpan matches a comma between one span's times and the next one's days.
var nextSpan = regexp.MustCompile(`(:\d\d)\s*,\s*(\pL)`)

func split(cell, separators string) []string {
	items := []string{}
	for item := range strings.FieldsFuncSeq(cell, func(r rune) bool { return strings.ContainsRune(separators, r) }) {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// parseBool takes the words that spreadsheets write in the languages that use semicolons, too.
func parseBool(cell string) (*bool, error) {
	switch strings.ToLower(cell) {
	case "yes", "y", "true", "1", "x", "on", "disabled", "ja", "wahr", "waar", "oui", "vrai", "verdadero", "vero":
		return new(true), nil
	case "", "no", "n", "false", "0", "off", "nein", "falsch", "onwaar", "non", "faux", "falso":
		return new(false), nil
	}
	return nil, fmt.Errorf("%q is not yes or no", cell)
}

var (
	timeOfDay   = regexp.MustCompile(`^(.*?),? +(\d\d?:\d\d(?::\d\d)?(?: ?[AaPp][Mm])?)$`)
	timeLayouts = []string{"15:04", "15:04:05", "3:04PM", "3:04:05PM"}
	// A date with dots has the day first wherever it is written. One with slashes or dashes may not.
	dateLayouts = []string{
		"2006-1-2", "2006/1/2", "2006.1.2", "2.1.2006", "2. 1. 2006", "2/1/2006", "1/2/2006", "2-1-2006", "1-2-2006",
		"2 Jan 2006", "2-Jan-2006", "2 January 2006", "Jan 2, 2006", "January 2, 2006",
	}
)

// parseDate returns a date as a person file has it.
func parseDate(cell string) (*string, error) {
	if _, err := access.ParseTime(cell); err == nil {
		return &cell, nil
	}
	day := cell
	clock := ""
	if parts := timeOfDay.FindStringSubmatch(cell); parts != nil {
		if times := readings(strings.ToUpper(strings.ReplaceAll(parts[2], " ", "")), timeLayouts,
			" 15:04"); len(times) > 0 {
			day = parts[1]
			clock = times[0]
		}
	}
	switch days := readings(day, dateLayouts, time.DateOnly); len(days) {
	case 0:
		return nil, fmt.Errorf("%q is not a date such as 2030-03-31 or 31.03.2030, with the year in full", cell)
	case 1:
		return new(days[0] + clock), nil
	default:
		return nil, fmt.Errorf("%q is ambiguous: write %s or %s", cell, days[0], days[1])
	}
}

// readings returns the different meanings that text has in some layouts.
func readings(text string, layouts []string, format string) (meanings []string) {
	for _, layout := range layouts {
		if parsed, err := time.Parse(layout, text); err == nil {
			meanings = append(meanings, parsed.Format(format))
		}
	}
	return slices.Compact(meanings)
}
