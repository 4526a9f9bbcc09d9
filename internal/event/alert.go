package event

import (
	"encoding/json"
	"time"
)

// The types of alert.
const (
	RepeatedRefusals = "repeated_refusals" // many unknown or spoof visits in a short time
	Forced           = "forced"            // the door opened with no unlock
	HeldOpen         = "held_open"
	WrongPINs        = "wrong_pins" // Visits wrong PINs in a row; the next try waits for Seconds
)

// Alert asks for a person's attention. It never travels on the event topic.
type Alert struct {
	ID      string    `json:"id"`
	Time    time.Time `json:"time"`
	Door    string    `json:"door"`
	Camera  string    `json:"camera"`
	Type    string    `json:"type"`
	Visits  int       `json:"visits"`  // how many were refused
	Seconds int       `json:"seconds"` // within how long, or for how long the door has been open
}

// MarshalJSON writes the time as events do.
func (a Alert) MarshalJSON() ([]byte, error) {
	type fields Alert
	return json.Marshal(struct {
		ID   string `json:"id"`
		Time string `json:"time"`
		fields
	}{a.ID, FormatTime(a.Time), fields(a)})
}
