package event

import (
	"cmp"
	"encoding/json"
	"time"
)

// TypeChange is the type of every Change.
const TypeChange = "change"

// Change says who changed what. It is for the audit log.
type Change struct {
	ID       string    `json:"id"`
	Time     time.Time `json:"time"`
	Door     string    `json:"door"`
	Type     string    `json:"type"`
	Operator string    `json:"operator"`
	Action   string    `json:"action"`           // one word, such as "disable"
	Person   *Person   `json:"person,omitempty"` // whom it concerns, if anybody
	// Details must name no person, since only Person is erased with them.
	Details string `json:"details,omitempty"`
}

// MarshalJSON writes the time as events do.
func (c Change) MarshalJSON() ([]byte, error) {
	type fields Change
	return json.Marshal(struct {
		ID   string `json:"id"`
		Time string `json:"time"`
		fields
	}{ID: c.ID, Time: FormatTime(c.Time), fields: fields(c)})
}

// Stamped returns the change as made at a door: with Door and Type set, and ID and Time too unless they were.
func (c Change) Stamped(door string) Change {
	c.ID = cmp.Or(c.ID, NewID())
	c.Time = cmp.Or(c.Time, time.Now())
	c.Door = door
	c.Type = TypeChange
	return c
}
