// Package api holds the messages of the door's API, beside those of package people.
package api

import (
	"facegate/internal/event"
	"facegate/internal/people"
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
	People []people.Person `json:"people"`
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
	Visit   string `json:"visit,omitempty"`
	Type    string `json:"type,omitempty"`
	Name    string `json:"name,omitempty"`
	Granted bool   `json:"granted"`
	Reason  string `json:"reason,omitempty"`
}

// A Setup is where faces count in a camera's picture, and how far the picture is turned clockwise.
type Setup struct {
	Zone     Zone   `json:"zone"`
	Rotate   int    `json:"rotate"`
	Revision string `json:"revision"` // if sent back, the save is refused once the set-up has changed
}

// A Zone is in fractions of the turned picture.
type Zone struct {
	Left   float64 `json:"left"`
	Top    float64 `json:"top"`
	Right  float64 `json:"right"`
	Bottom float64 `json:"bottom"`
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

// An Error is the body of every refusal.
type Error struct {
	Message string           `json:"error"`
	Code    string           `json:"code"`
	Skipped []people.Skipped `json:"skipped,omitempty"`
}
