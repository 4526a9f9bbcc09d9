// Package event defines what a door publishes: events, alerts, and the
// topics that carry them.
package event

import (
	"encoding/json"
	"math"
	"time"

	"github.com/google/uuid"
)

// Type is what a visit was taken for.
type Type string

// The types of event.
const (
	Known   Type = "known"
	Unknown Type = "unknown"
	Spoof   Type = "spoof"
)

// The reasons why an event is not granted.
const (
	ReasonNoMatch           = "no_match"
	ReasonTooSmall          = "too_small"
	ReasonBlurred           = "blurred"
	ReasonTooDark           = "too_dark"
	ReasonTurnedAway        = "turned_away"
	ReasonFrozen            = "frozen"
	ReasonDelayed           = "delayed"
	ReasonPINRequired       = "pin_required"
	ReasonSpoof             = "spoof"
	ReasonLivenessUnchecked = "liveness_unchecked"
	ReasonDisabled          = "disabled"
	ReasonOutOfHours        = "out_of_hours"
	ReasonExpired           = "expired"
	ReasonNotYetValid       = "not_yet_valid"
	ReasonWrongDoor         = "wrong_door"
	ReasonClockUnset        = "clock_unset"
)

// The results of the liveness check.
const (
	LivenessLive      = "live"
	LivenessSpoof     = "spoof"
	LivenessUnchecked = "unchecked"
)

// Person is somebody enrolled. The ID outlives a change of name.
type Person struct {
	ID   string `json:"id"`
	Name string `json:"name"`
}

// Event is one decision about one visit.
type Event struct {
	ID       string    `json:"id"`
	Visit    string    `json:"visit"`
	Time     time.Time `json:"time"`
	Expires  time.Time `json:"expires"`
	Door     string    `json:"door"`
	Camera   string    `json:"camera"`
	Type     Type      `json:"type"`
	Person   *Person   `json:"person"` // nil unless Type is Known
	Granted  bool      `json:"granted"`
	Reason   string    `json:"reason,omitempty"` // why Granted is false
	Score    float64   `json:"score"`
	Frames   int       `json:"frames"`
	Liveness string    `json:"liveness"`
	PIN      bool      `json:"pin,omitempty"` // the grant was confirmed by a PIN

	// LooksLike is the id of the enrolled person whom an unnamed face resembles,
	// as a spoof does. It is never published: it lets the snapshot be erased
	// together with that person.
	LooksLike string `json:"-"`
}

// MarshalJSON writes times in UTC with milliseconds, and the score with two decimals.
func (e Event) MarshalJSON() ([]byte, error) {
	type fields Event
	e.Score = finiteScore(e.Score)
	// The outer fields hide the embedded ones, and so come first.
	return json.Marshal(struct {
		ID      string `json:"id"`
		Visit   string `json:"visit"`
		Time    string `json:"time"`
		Expires string `json:"expires"`
		fields
	}{e.ID, e.Visit, FormatTime(e.Time), FormatTime(e.Expires), fields(e)})
}

// finiteScore rounds a score. JSON has no infinity, which an empty gallery may
// give, and the event must go out all the same.
func finiteScore(score float64) float64 {
	const limit = 1e6
	if math.IsNaN(score) {
		return -limit
	}
	return math.Round(100*min(max(score, -limit), limit)) / 100
}

// FormatTime writes a time as every payload does.
func FormatTime(t time.Time) string {
	return t.UTC().Format("2006-01-02T15:04:05.000Z")
}

// NewID returns an id for an event, a visit or an alert. It is random, so it is
// unique whatever the clock does.
func NewID() string {
	return uuid.NewString()
}
