package event

import (
	"encoding/json"
	"time"
)

// RepeatedRefusals is the type of the alert that follows many unknown or spoof
// visits in a short time.
const RepeatedRefusals = "repeated_refusals"

// Alert asks for a person's attention. It never travels on the event topic.
type Alert struct {
	ID      string    `json:"id"`
	Time    time.Time `json:"time"`
	Door    string    `json:"door"`
	Camera  string    `json:"camera"`
	Type    string    `json:"type"`
	Visits  int       `json:"visits"`  // how many visits were refused...
	Seconds int       `json:"seconds"` // ...within this long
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
