// Package api holds the messages of the door's API, and a client for commands on the same machine.
package api

import (
	"strings"

	"facegate/internal/event"
	"facegate/internal/people/access"
	"facegate/internal/terminal"
)

// The most that one request may upload.
const (
	MaxPhotos      = 100
	MaxUploadBytes = 128 << 20
)

// A Session is what the page needs to know before it shows anything.
type Session struct {
	Door     string   `json:"door"`
	Clock    string   `json:"clock"` // the door's local time, which dates and hours go by
	Cameras  []string `json:"cameras"`
	People   int      `json:"people"`
	ReadOnly bool     `json:"read_only"`
}

// People is everybody enrolled.
type People struct {
	People []Person `json:"people"`
}

// A Person is somebody enrolled.
type Person struct {
	ID      string       `json:"id"`
	Name    string       `json:"name"`
	Rules   access.Rules `json:"rules"`
	Refusal string       `json:"refusal,omitempty"` // why their rules refuse them at this door now
	Problem string       `json:"problem,omitempty"` // what must be repaired in their folder
	Photos  []string     `json:"photos"`
	Skipped []Skipped    `json:"skipped"`
}

// Skipped is a file that is not used.
type Skipped struct {
	File   string `json:"file"`
	Reason string `json:"reason"`
}

// A Change alters what it names of a person, and leaves the rest.
type Change struct {
	Name  *string      `json:"name,omitempty"`
	Rules *RulesChange `json:"rules,omitempty"`
}

// A RulesChange sets the rules that are not nil. An empty value lifts that limit.
type RulesChange struct {
	Disabled   *bool     `json:"disabled,omitempty"`
	ValidFrom  *string   `json:"valid_from,omitempty"`
	ValidUntil *string   `json:"valid_until,omitempty"`
	Hours      *[]string `json:"hours,omitempty"`
	Doors      *[]string `json:"doors,omitempty"`
}

// Apply makes the change.
func (c RulesChange) Apply(rules *access.Rules) {
	set(&rules.Disabled, c.Disabled)
	set(&rules.ValidFrom, c.ValidFrom)
	set(&rules.ValidUntil, c.ValidUntil)
	set(&rules.Hours, c.Hours)
	set(&rules.Doors, c.Doors)
}

func set[T any](field, value *T) {
	if value != nil {
		*field = *value
	}
}

// An Enrolment is what became of uploaded photos.
type Enrolment struct {
	Person   Person    `json:"person"`
	Added    []string  `json:"added"`
	Skipped  []Skipped `json:"skipped"`
	Warnings []string  `json:"warnings"` // doubts about photos that were stored all the same
}

// A View is a camera's newest frame.
type View struct {
	Width  int    `json:"width"`
	Height int    `json:"height"`
	Faces  []Face `json:"faces"`
	JPEG   []byte `json:"jpeg"`
}

// A Face is a face in a View. It has no type while its visit is undecided.
type Face struct {
	Box     [4]int `json:"box"` // left, top, width, height
	Type    string `json:"type,omitempty"`
	Name    string `json:"name,omitempty"`
	Granted bool   `json:"granted"`
	Reason  string `json:"reason,omitempty"`
}

// A Capture is JPEG pictures of the person at a camera. They are not stored.
type Capture struct {
	Photos [][]byte `json:"photos"`
}

// Visits are the recent visits, newest first.
type Visits struct {
	Visits []Visit `json:"visits"`
}

// A Visit is the latest event of one visit.
type Visit struct {
	Event    event.Event `json:"event"`
	Picture  bool        `json:"picture"`
	Disputed bool        `json:"disputed"`
}

// A Dispute is what the door did on being told that it gave a visit the wrong name.
type Dispute struct {
	LookAlike    *event.Person `json:"look_alike,omitempty"` // the disabled entry that now holds the visitor's face
	WhyNot       string        `json:"why_not,omitempty"`    // why there is none
	MatchedPhoto string        `json:"matched_photo,omitempty"`
}

// An Error is the body of every refusal.
type Error struct {
	Message string    `json:"error"`
	Code    string    `json:"code"`
	Skipped []Skipped `json:"skipped,omitempty"`
}

func (e *Error) Error() string {
	lines := []string{e.Message}
	for _, s := range e.Skipped {
		lines = append(lines, terminal.Escape(s.File+": "+s.Reason))
	}
	return strings.Join(lines, "\n")
}
