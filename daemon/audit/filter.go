package audit

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"facegate/internal/event"
)

// TypeAlert is the Type of a Filter that selects the alerts.
const TypeAlert = "alert"

// Filter selects records. The zero value selects all.
type Filter struct {
	Since, Until time.Time // from Since, and before Until
	Type         string    // an event's type, TypeAlert, event.TypeUnlock or event.TypeChange
	Person       string    // an id, or a name in any case
	Door         string
	Camera       string
	Visit        string
	Granted      *bool
	Doubtful     *bool // by Record.Doubtful
	EventsOnly   bool
	// LastOfVisit drops an event that a later one of its visit replaced, even one outside the filter.
	// It implies EventsOnly.
	LastOfVisit bool
	Before      uint64 // only records with a lower number, unless it is 0
	Limit       int    // keep only the newest so many
}

// matcher applies a filter to a stored line, because decoding every line of a
// full log takes many times longer. It can find a field by its key since a quote
// inside a JSON string is always escaped.
type matcher struct {
	filter       Filter
	since, until []byte
	fields       [][]byte
	person       string
	people       map[string]bool // whether each person matches, by their JSON
}

func newMatcher(f Filter) *matcher {
	m := &matcher{filter: f, person: norm.NFC.String(f.Person), people: map[string]bool{}}
	if !f.Since.IsZero() {
		m.since = []byte(event.FormatTime(f.Since))
	}
	if !f.Until.IsZero() {
		m.until = []byte(event.FormatTime(f.Until))
	}
	if f.Type == TypeAlert {
		m.fields = append(m.fields, []byte(`"alert":{`))
	} else if f.Type != "" {
		m.require("type", f.Type)
	}
	if f.Door != "" {
		m.require("door", f.Door)
	}
	if f.Camera != "" {
		m.require("camera", f.Camera)
	}
	if f.Visit != "" {
		m.require("visit", f.Visit)
	}
	if f.EventsOnly || f.LastOfVisit {
		m.fields = append(m.fields, []byte(eventKey))
	}
	if f.Granted != nil {
		m.require("granted", *f.Granted)
	}
	return m
}

func (m *matcher) require(key string, value any) {
	encoded, _ := json.Marshal(value) // a string or a bool
	m.fields = append(m.fields, append([]byte(`"`+key+`":`), encoded...))
}

func (m *matcher) hasFields(text []byte) bool {
	return !slices.ContainsFunc(m.fields, func(field []byte) bool { return !bytes.Contains(text, field) })
}

// overlaps reports whether any time between two stored ones passes.
func (m *matcher) overlaps(from, to []byte) bool {
	return bytes.Compare(to, m.since) >= 0 && (m.until == nil || bytes.Compare(from, m.until) < 0)
}

func (m *matcher) matches(line []byte) bool {
	if m.since != nil || m.until != nil {
		if at := timeOf(line); !m.overlaps(at, at) {
			return false
		}
	}
	if !m.hasFields(line) || isExpired(line) {
		return false
	}
	if m.filter.Before > 0 {
		if seq, _ := seqOf(line); seq >= m.filter.Before {
			return false
		}
	}
	found := m.person == ""
	if !found {
		eachPerson(line, func(start, end int) { found = found || m.isPerson(line[start:end]) })
	}
	return found
}

func (m *matcher) isPerson(encoded []byte) bool {
	match, seen := m.people[string(encoded)]
	if !seen {
		var person event.Person
		match = json.Unmarshal(encoded, &person) == nil &&
			(person.ID == m.person || strings.EqualFold(norm.NFC.String(person.Name), m.person))
		m.people[string(encoded)] = match
	}
	return match
}

func between(line []byte, start, end string) []byte {
	_, rest, _ := bytes.Cut(line, []byte(start))
	value, _, _ := bytes.Cut(rest, []byte(end))
	return value
}
