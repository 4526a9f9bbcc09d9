package audit

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"time"

	"facegate/internal/event"
)

// Version is that of the record's format.
const Version = 1

// Record is one line of the log, and one message on the audit topic. It holds
// one event, alert, unlock or change, wrapped so that no consumer takes it for a fresh event.
type Record struct {
	Seq     uint64        `json:"seq"` // orders the records, whatever the clock did
	Version int           `json:"version"`
	Event   *event.Event  `json:"event,omitempty"`
	Alert   *event.Alert  `json:"alert,omitempty"`
	Unlock  *event.Unlock `json:"unlock,omitempty"`
	Change  *event.Change `json:"change,omitempty"`
	// Lock is what the door's own lock made of a grant. It is not stored here: a read with
	// Filter.LastOfVisit or Filter.Doubtful takes it from the record of the unlock.
	Lock *event.Unlock `json:"lock,omitempty"`
	// Delivery must stay the last field.
	Delivery Delivery `json:"delivered,omitempty"`
}

// common returns the fields that every kind of record has. They are nil if it is of no known kind.
func (r Record) common() (id, door *string, at *time.Time) {
	switch {
	case r.Event != nil:
		return &r.Event.ID, &r.Event.Door, &r.Event.Time
	case r.Alert != nil:
		return &r.Alert.ID, &r.Alert.Door, &r.Alert.Time
	case r.Unlock != nil:
		return &r.Unlock.ID, &r.Unlock.Door, &r.Unlock.Time
	case r.Change != nil:
		return &r.Change.ID, &r.Change.Door, &r.Change.Time
	}
	return nil, nil, nil
}

// ID is unique among the records of all doors.
func (r Record) ID() string {
	id, _, _ := r.common()
	return *id
}

// Door is where it happened.
func (r Record) Door() string {
	_, door, _ := r.common()
	return *door
}

// Time is when it happened.
func (r Record) Time() time.Time {
	_, _, at := r.common()
	return *at
}

// From makes a record that a door has sent fit for another log: it cannot speak for another door,
// and has nothing that the log's readers do not expect. It changes what r points to.
func (r Record) From(door string) Record {
	_, own, _ := r.common()
	*own = door
	switch {
	case r.Event != nil && r.Delivery.Doubtful() && r.Delivery != Undelivered:
		return Record{Event: r.Event, Delivery: Unconfirmed}
	case r.Event != nil:
		return Record{Event: r.Event, Delivery: r.Delivery}
	case r.Alert != nil:
		return Record{Alert: r.Alert}
	case r.Unlock != nil:
		return Record{Unlock: r.Unlock}
	}
	return Record{Change: r.Change}
}

// Doubtful reports that the event may have opened nothing, even if it was granted.
// Where the door drives the lock itself, the lock decides; otherwise the delivery to the broker.
func (r Record) Doubtful() bool {
	if r.Lock != nil {
		return !r.Lock.Opened
	}
	return r.Delivery.Doubtful()
}

var errDamaged = errors.New("damaged record")

// Decode reads one line. With an error, only Seq may be used.
func Decode(line []byte) (Record, error) {
	var r Record
	err := json.Unmarshal(line, &r)
	if r.Version > Version {
		return r, fmt.Errorf("the audit log has records of format %d, from a newer release of facegate", r.Version)
	}
	if id, _, _ := r.common(); err != nil || id == nil {
		return r, errDamaged
	}
	return r, nil
}

var envelope = regexp.MustCompile(fmt.Sprintf(`^\{"seq":\d+,"version":%d,"(?:event|alert|unlock|change)":`, Version))

// payloadOf cuts the event, alert, unlock or change out of a line.
func payloadOf(line []byte) ([]byte, error) {
	start := len(envelope.Find(line))
	payload, _ := cutDelivery(line[start:])
	closed := bytes.HasSuffix(line, []byte("}\n"))
	if start > 0 && closed && json.Valid(payload) {
		return payload, nil
	}
	_, err := Decode(line) // tells a newer format from damage
	return nil, cmp.Or(err, errDamaged)
}

// seqOf reads the number that starts a line, without decoding the rest.
func seqOf(line []byte) (seq uint64, ok bool) {
	rest, found := bytes.CutPrefix(line, []byte(`{"seq":`))
	digits, _, _ := bytes.Cut(rest, []byte(","))
	seq, err := strconv.ParseUint(string(digits), 10, 64)
	return seq, found && err == nil
}

// timeOf returns a line's time as text. Stored times have one length and one zone, so they sort as text.
func timeOf(line []byte) []byte { return between(line, `"time":"`, `"`) }

func visitOf(line []byte) []byte { return between(line, `"visit":"`, `"`) }

// wholeLines drops the end of a line that is being written, or was cut off by a crash.
func wholeLines(content []byte) []byte {
	return content[:bytes.LastIndexByte(content, '\n')+1]
}
