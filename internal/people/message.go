package people

import (
	"facegate/internal/enrol"
	"facegate/internal/event"
	"facegate/internal/people/access"
	"facegate/internal/people/gallery"
	"facegate/internal/terminal"
)

// A Person is somebody enrolled.
type Person struct {
	ID      string       `json:"id"`
	Name    string       `json:"name"`
	Rules   access.Rules `json:"rules"`
	Refusal string       `json:"refusal,omitempty"` // why their rules refuse them at this door now
	Problem string       `json:"problem,omitempty"` // what must be corrected in their folder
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

// A Picture is a photo file's name and content.
type Picture = gallery.Picture

// An Upload is pictures to enrol.
type Upload struct {
	Pictures []Picture
	// Visits are the events whose pictures are among them. Their snapshots are erased once enrolled.
	Visits []event.Event
}

// An Enrolment is the result of an Upload.
type Enrolment struct {
	Person   Person    `json:"person"`
	Added    []string  `json:"added"`
	Skipped  []Skipped `json:"skipped"`
	Warnings []string  `json:"warnings"` // doubts about photos that were stored all the same
}

// UnusableError is enrol.ErrNoFaces with each photo's reason.
type UnusableError struct{ Skipped []Skipped }

func (UnusableError) Unwrap() error { return enrol.ErrNoFaces }

func (e UnusableError) Error() string {
	text := enrol.ErrNoFaces.Error()
	for _, skipped := range e.Skipped {
		text += "\n" + terminal.Escape(skipped.File+": "+skipped.Reason)
	}
	return text
}

// A Dispute is what the door did on being told that it gave a visit the wrong name.
type Dispute struct {
	LookAlike    *event.Person `json:"look_alike,omitempty"` // the disabled entry that holds the visitor's face
	WhyNot       string        `json:"why_not,omitempty"`    // why there is none
	MatchedPhoto string        `json:"matched_photo,omitempty"`
}
