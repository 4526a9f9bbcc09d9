// Package access decides whether a recognised person may pass a door at a given time.
package access

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
)

// Rules limit one person's access. The zero value allows every door at all times.
// Dates and hours are kept as the user wrote them, and are in the door's own time zone.
type Rules struct {
	Disabled bool `yaml:"disabled,omitempty" json:"disabled,omitempty"`
	// ValidFrom and ValidUntil are "2027-03-01", "2027-03-01 18:00" or RFC 3339 with an offset.
	// A date alone includes that whole day.
	ValidFrom  string `yaml:"valid_from,omitempty" json:"valid_from,omitempty"`
	ValidUntil string `yaml:"valid_until,omitempty" json:"valid_until,omitempty"`
	// Hours are weekly spans: "mon-fri 08:00-18:00", "sat,sun", "22:00-06:00".
	// A span over midnight belongs to the day on which it starts.
	Hours []string `yaml:"hours,omitempty" json:"hours,omitempty"`
	Doors []string `yaml:"doors,omitempty" json:"doors,omitempty"`
	// Groups, if there are any, allow only what their Grants do. Site.Resolve fills those in.
	Groups []string `yaml:"groups,omitempty" json:"groups,omitempty"`
	Grants []Grant  `yaml:"-" json:"grants,omitzero"`
}

// A RuleError is a rule that cannot be understood.
type RuleError struct {
	Key  string // as in a person file
	Text string // makes sense without the key
}

func (e RuleError) Error() string { return e.Key + ": " + e.Text }

// Validate returns a RuleError for the first rule that cannot be understood.
func (r Rules) Validate() error {
	if slices.ContainsFunc(r.Hours, func(span string) bool { return strings.ContainsAny(span, "\r\n") }) {
		return RuleError{Key: "hours", Text: "each span of hours must be an item of its own, on one line"}
	}
	for _, door := range r.Doors {
		if !isListItem(door) {
			return RuleError{Key: "doors", Text: fmt.Sprintf("%q is not one door's id", door)}
		}
	}
	for _, group := range r.Groups {
		if err := CheckGroupName(group); err != nil {
			return err
		}
	}
	when, err := r.schedule(time.Local)
	if err == nil && r.ValidFrom != "" && r.ValidUntil != "" && !when.from.Before(when.until) {
		return RuleError{Key: "valid_until", Text: "access would end before it begins"}
	}
	return err
}

func isListItem(text string) bool {
	return text != "" && text == strings.TrimSpace(text) && !strings.ContainsAny(text, ",;") &&
		!strings.ContainsFunc(text, unicode.IsControl)
}

// CheckStart returns a RuleError if access begins in a year such as 0027, which would let somebody in early.
// The year 0001 passes: programs write it for no date.
func (r Rules) CheckStart() error {
	if year := Year(r.ValidFrom); year > 1 && year < 1000 {
		return RuleError{Key: "valid_from", Text: fmt.Sprintf("the year %04d is probably a slip: write it in full",
			year)}
	}
	return nil
}

// ParseTime reads a moment as ValidFrom does, in the local time zone.
func ParseTime(text string) (time.Time, error) {
	start, _, err := parseMoment(text, time.Local)
	return start, err
}

// Year returns the year of a ValidFrom or ValidUntil, or -1 if it has none.
func Year(date string) int {
	start, _, err := parseMoment(date, time.UTC)
	if err != nil || date == "" {
		return -1
	}
	return start.Year()
}

// Clone returns rules that share no memory with r.
func (r Rules) Clone() Rules {
	r.Hours = slices.Clone(r.Hours)
	r.Doors = slices.Clone(r.Doors)
	r.Groups = slices.Clone(r.Groups)
	r.Grants = slices.Clone(r.Grants)
	return r
}

// Equal reports whether two sets of rules are written alike.
func (r Rules) Equal(other Rules) bool {
	return r.Disabled == other.Disabled && r.ValidFrom == other.ValidFrom && r.ValidUntil == other.ValidUntil &&
		slices.Equal(r.Hours, other.Hours) && slices.Equal(r.Doors, other.Doors) &&
		slices.Equal(r.Groups, other.Groups) && slices.EqualFunc(r.Grants, other.Grants, Grant.equal)
}

// Encode returns the rules as models and access lists store them: JSON, or nothing for no limits.
func (r Rules) Encode() []byte {
	if r.Equal(Rules{}) {
		return nil
	}
	data, _ := json.Marshal(r) // strings and booleans cannot fail
	return data
}

// Decode reverses Encode. A rule from a later release must not be passed over, so anything that
// it does not understand disables the person.
func Decode(data []byte) Rules {
	var rules Rules
	if len(data) == 0 {
		return rules
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&rules); err != nil {
		return Rules{Disabled: true}
	}
	return rules
}

type schedule struct {
	from, until time.Time
	spans       []span
}

func (r Rules) schedule(zone *time.Location) (s schedule, err error) {
	if s.from, _, err = parseMoment(r.ValidFrom, zone); err != nil {
		return s, RuleError{Key: "valid_from", Text: err.Error()}
	}
	if _, s.until, err = parseMoment(r.ValidUntil, zone); err != nil {
		return s, RuleError{Key: "valid_until", Text: err.Error()}
	}
	for _, text := range r.Hours {
		weekly, err := parseSpan(text)
		if err != nil {
			return s, RuleError{Key: "hours", Text: fmt.Sprintf("%q: %v", text, err)}
		}
		s.spans = append(s.spans, weekly)
	}
	return s, nil
}

var instantLayouts = []string{"2006-1-2T15:04", "2006-1-2T15:04:05", "2006-1-2T15:04Z07:00", "2006-1-2T15:04:05Z07:00"}

// parseMoment returns the start and end of a day, or an instant twice.
func parseMoment(text string, zone *time.Location) (start, end time.Time, err error) {
	if text == "" {
		return start, end, nil
	}
	if day, err := time.Parse("2006-1-2", text); err == nil {
		return StartOfDay(day, zone), StartOfDay(day.AddDate(0, 0, 1), zone), nil
	}
	for _, layout := range instantLayouts {
		if instant, err := time.ParseInLocation(layout, strings.Replace(text, " ", "T", 1), zone); err == nil {
			return instant, instant, nil
		}
	}
	return start, end, fmt.Errorf("%q is not a date such as 2027-03-31 or 2027-03-31 18:00 (year, month, day)", text)
}

// StartOfDay returns the first moment, in zone, of day's date.
func StartOfDay(day time.Time, zone *time.Location) time.Time {
	start := time.Date(day.Year(), day.Month(), day.Day(), 0, 0, 0, 0, zone)
	if start.Day() != day.Day() { // summer time skipped this midnight
		_, start = start.ZoneBounds()
	}
	return start
}
