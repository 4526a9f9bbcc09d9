package event

import (
	"encoding/json"
	"time"
)

// TypeUnlock is the type of every Unlock.
const TypeUnlock = "unlock"

// What can ask for the lock to open.
const (
	CauseGrant      = "grant"
	CauseExitButton = "exit_button"
	CausePage       = "page"
)

// Unlock is one try at opening the lock that the door drives itself. It is for the audit log.
type Unlock struct {
	ID    string    `json:"id"`
	Time  time.Time `json:"time"`
	Door  string    `json:"door"`
	Type  string    `json:"type"`
	Cause string    `json:"cause"`
	// Event and Visit are those of the grant, if that is the cause.
	Event  string `json:"event,omitempty"`
	Visit  string `json:"visit,omitempty"`
	Opened bool   `json:"opened"`
	Error  string `json:"error,omitempty"` // why Opened is false
}

// MarshalJSON writes the time as events do.
func (u Unlock) MarshalJSON() ([]byte, error) {
	type fields Unlock
	return json.Marshal(struct {
		ID   string `json:"id"`
		Time string `json:"time"`
		fields
	}{u.ID, FormatTime(u.Time), fields(u)})
}
