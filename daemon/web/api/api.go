// Package api holds the messages of the door's API, beside those of package people.
package api

import (
	"time"

	"facegate/daemon/web/login"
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
	Door     string    `json:"door"`
	Clock    string    `json:"clock"` // the door's local time, which dates and hours go by
	Time     time.Time `json:"time"`
	Cameras  []string  `json:"cameras"`
	Doors    []string  `json:"doors"`   // all that are known here
	Lock     bool      `json:"lock"`    // whether the door can be opened from here
	History  bool      `json:"history"` // whether visits are recorded
	People   int       `json:"people"`
	ReadOnly bool      `json:"read_only"`
	Groups   []string  `json:"groups"`
	// Publisher marks a fleet's publisher, which is no door. Its Cameras are the doors'.
	Publisher bool           `json:"publisher"`
	Operator  login.Operator `json:"operator"`
}

// Operators are all who can log in.
type Operators struct {
	Operators []login.Operator `json:"operators"`
}

// Groups are the site's groups and holidays.
type Groups struct {
	Groups   []people.Group `json:"groups"`
	Holidays []string       `json:"holidays"`
}

// Doors is the state of a fleet.
type Doors struct {
	Doors       []Door         `json:"doors"`
	Connected   bool           `json:"connected"` // to the broker; if not, the doors are as they last reported
	Unpublished []event.Person `json:"unpublished"`
	Fault       string         `json:"fault,omitempty"`
}

// A Door is one door of a fleet, by its last report.
type Door struct {
	Door    string         `json:"door"`
	Online  bool           `json:"online"`
	List    string         `json:"list"`
	Model   string         `json:"model"`
	OldKey  bool           `json:"old_key"`
	Problem string         `json:"problem,omitempty"`
	Honours []event.Person `json:"honours"`
}

// Changes are one page of what operators have changed, newest first.
type Changes struct {
	Changes []Change `json:"changes"`
	Next    uint64   `json:"next,omitempty"`
}

// A Change is one of them.
type Change struct {
	Change    event.Change `json:"change"`
	LocalTime string       `json:"local_time"`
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

// Visits are one page of the history, newest first.
type Visits struct {
	Visits []Visit `json:"visits"`
	Next   uint64  `json:"next,omitempty"` // the parameter "before" of the next page, if there is one
}

// A Visit is the latest event of one visit, and what has become of it since.
type Visit struct {
	Event      event.Event   `json:"event"`
	LocalTime  string        `json:"local_time"`         // in the door's time zone
	Delivery   string        `json:"delivery,omitempty"` // to the broker
	Lock       *event.Unlock `json:"lock,omitempty"`     // at a door that drives its own
	Picture    bool          `json:"picture"`
	Disputed   bool          `json:"disputed"`
	Person     *Named        `json:"person,omitempty"`      // whom the event names, if they are still enrolled
	EnrolledAs *Named        `json:"enrolled_as,omitempty"` // whom its picture was added to
	CanEnrol   bool          `json:"can_enrol"`
	CanReport  bool          `json:"can_report"`
}

// Named is somebody enrolled, under the name that they have now.
type Named struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	LookAlike bool   `json:"look_alike,omitempty"`
}

// An Error is the body of every refusal.
type Error struct {
	Message   string           `json:"error"`
	Code      string           `json:"code"`
	Skipped   []people.Skipped `json:"skipped,omitempty"`
	Results   []people.Result  `json:"results,omitempty"`
	Questions []string         `json:"questions,omitempty"`
}
