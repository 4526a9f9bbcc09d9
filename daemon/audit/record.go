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
// either an event or an alert, wrapped so that no consumer takes it for a fresh event.
type Record struct {
	Seq     uint64       `json:"seq"` // orders the records, whatever the clock did
	Version int          `json:"version"`
	Event   *event.Event `json:"event,omitempty"`
	Alert   *event.Alert `json:"alert,omitempty"`
}

// Time is when the event or alert happened.
func (r Record) Time() time.Time {
	if r.Event != nil {
		return r.Event.Time
	}
	return r.Alert.Time
}

var errDamaged = errors.New("damaged record")

func decode(line []byte) (Record, error) {
	var r Record
	err := json.Unmarshal(line, &r)
	if r.Version > Version {
		return r, fmt.Errorf("the audit log has records of format %d, from a newer release of facegate", r.Version)
	}
	if err != nil || (r.Event == nil) == (r.Alert == nil) {
		return r, errDamaged
	}
	return r, nil
}

var envelope = regexp.MustCompile(fmt.Sprintf(`^\{"seq":\d+,"version":%d,"(?:event|alert)":`, Version))

// payloadOf cuts the event or alert out of a line.
func payloadOf(line []byte) ([]byte, error) {
	start := len(envelope.Find(line))
	payload, closed := bytes.CutSuffix(line[start:], []byte("}\n"))
	if start > 0 && closed && json.Valid(payload) {
		return payload, nil
	}
	_, err := decode(line) // tells a newer format from damage
	return nil, cmp.Or(err, errDamaged)
}

// seqOf reads the number that starts a line, without decoding the rest.
func seqOf(line []byte) (seq uint64, ok bool) {
	rest, found := bytes.CutPrefix(line, []byte(`{"seq":`))
	digits, _, _ := bytes.Cut(rest, []byte(","))
	seq, err := strconv.ParseUint(string(digits), 10, 64)
	return seq, found && err == nil
}

// wholeLines drops the end of a line that is being written, or was cut off by a crash.
func wholeLines(content []byte) []byte {
	return content[:bytes.LastIndexByte(content, '\n')+1]
}
