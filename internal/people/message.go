package people

import (
	"strings"

	"facegate/internal/enrol"
	"facegate/internal/event"
	"facegate/internal/people/access"
	"facegate/internal/people/gallery"
	"facegate/internal/terminal"
)

// A Person is somebody enrolled.
type Person struct {
	ID        string       `json:"id"`
	Name      string       `json:"name"`
	Rules     access.Rules `json:"rules"`
	Revision  string       `json:"revision"`             // changes with the name and the rules
	Refusal   string       `json:"refusal,omitempty"`    // why their rules refuse them at this door now
	Problem   string       `json:"problem,omitempty"`    // what must be corrected in their folder
	LookAlike bool         `json:"look_alike,omitempty"` // the entry was made by a report
	HasPIN    bool         `json:"has_pin,omitempty"`
	Photos    []string     `json:"photos"`
	Skipped   []Skipped    `json:"skipped"`
	// Doubts are about photos in use. List leaves them out, and all Warnings but those about rules.
	Doubts   []Skipped `json:"doubts,omitempty"`
	Warnings []string  `json:"warnings,omitempty"`
}

// Skipped is a file that is not used.
type Skipped struct {
	File   string `json:"file"`
	Reason string `json:"reason"`
	Held   bool   `json:"held,omitempty"` // it is used once confirmed
}

// A Change alters what it names of a person, and leaves the rest.
type Change struct {
	Name  *string      `json:"name,omitempty"`
	Rules *RulesChange `json:"rules,omitempty"`
	// PIN, unless nil, is their new PIN. An empty one removes it.
	PIN *string `json:"pin,omitempty"`
	// Revision, unless empty, is the one that the change was made to. Any other is enrol.ErrStale.
	Revision string `json:"revision,omitempty"`
	// Ask and Confirm are as in an Upload.
	Ask     bool `json:"ask,omitempty"`
	Confirm bool `json:"confirm,omitempty"`
}

// A RulesChange sets some of a person's rules.
type RulesChange = access.Change

// A Picture is a photo file's name and content.
type Picture = gallery.Picture

// An Upload is pictures to enrol.
type Upload struct {
	Pictures []Picture
	// ID, unless empty, is the id for a new person. With it, or with Confirm, they may share a name with another.
	ID string
	// Visits are the events whose pictures are among them. Their snapshots are erased once enrolled.
	Visits []event.Event
	// Ask makes anything doubtful an UnconfirmedError. Without it, a doubtful picture is left out,
	// and a doubtful name or door is only warned of.
	Ask bool
	// Confirm goes ahead with whatever is doubtful.
	Confirm bool
}

// An Enrolment is the result of an Upload.
type Enrolment struct {
	Person   Person    `json:"person"`
	Added    []string  `json:"added"`
	Skipped  []Skipped `json:"skipped"`
	Results  []Result  `json:"results"`
	Warnings []string  `json:"warnings"` // about what was stored all the same
}

// A Result is what became of one picture of an Upload.
type Result struct {
	Index  int    `json:"index"`
	Name   string `json:"name"`
	Status string `json:"status"`
	File   string `json:"file,omitempty"`
	Reason string `json:"reason,omitempty"`
}

// The statuses of a Result.
const (
	StatusAdded   = "added"
	StatusSkipped = "skipped"
	StatusHeld    = "held"
	StatusUsable  = "usable" // but not stored, as the upload was refused
)

// UnusableError is enrol.ErrNoFaces with each photo's reason.
type UnusableError struct {
	Skipped []Skipped
	Results []Result
}

func (UnusableError) Unwrap() error { return enrol.ErrNoFaces }

func (e UnusableError) Error() string {
	text := enrol.ErrNoFaces.Error()
	for _, skipped := range e.Skipped {
		text += "\n" + terminal.Escape(skipped.File+": "+skipped.Reason)
	}
	return text
}

// UnconfirmedError is enrol.ErrUnconfirmed with what is doubtful. Nothing has been changed.
type UnconfirmedError struct {
	Questions []string // one sentence for each doubt, those about pictures included
	Results   []Result
}

func (UnconfirmedError) Unwrap() error { return enrol.ErrUnconfirmed }

func (e UnconfirmedError) Error() string {
	return "nothing was changed, as this needs confirming: " + terminal.Escape(strings.Join(e.Questions, "; "))
}

// An Erasure says what removing a person erased, and what stays.
type Erasure struct {
	Erased []string `json:"erased"`
	Kept   []string `json:"kept"`
}

// A Dispute is what the door did on being told that it gave a visit the wrong name.
type Dispute struct {
	LookAlike    *event.Person `json:"look_alike,omitempty"` // the disabled entry that holds the visitor's face
	WhyNot       string        `json:"why_not,omitempty"`    // why there is none
	MatchedPhoto string        `json:"matched_photo,omitempty"`
}
