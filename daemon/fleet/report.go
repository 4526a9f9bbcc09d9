package fleet

import (
	"encoding/json"
	"errors"
	"time"
)

// A Report is a door's acknowledgement, retained on its own topic.
type Report struct {
	Version    int        `json:"version"`
	Key        string     `json:"key"`
	Sequence   int64      `json:"sequence"` // of the last access list stored; 0 if none is in force
	Issued     time.Time  `json:"issued,omitzero"`
	MaxListAge int64      `json:"max_list_age"` // seconds
	ClockSet   bool       `json:"clock_set"`
	Model      ModelState `json:"model"`
	// Fingerprint is that of the models which the door's release can use.
	Fingerprint string `json:"fingerprint"`
	Problem     string `json:"problem,omitempty"` // what the door last refused or failed at, and its health
}

const (
	reportVersion  = 1
	maxReportBytes = 4096
	// maxProblemLength keeps a report within that, although JSON may spend six bytes on a character.
	maxProblemLength = 600
)

// A ModelState says how a door's model stands to the one that its access list names.
type ModelState string

// The states of a door's model.
const (
	ModelNone     ModelState = "none" // it has no access list
	ModelCurrent  ModelState = "current"
	ModelFetching ModelState = "fetching"
	// ModelOtherRelease: the model is for another release. The door keeps the one that it has.
	ModelOtherRelease ModelState = "other_release"
)

func decodeReport(payload []byte) (report Report, err error) {
	if len(payload) > maxReportBytes || json.Unmarshal(payload, &report) != nil || report.Version < 1 {
		return Report{}, errors.New("its report cannot be read")
	}
	return report, nil
}

// staleAt reports whether the door has surely stopped granting. A door that does not know the
// time counts from when its list arrived, which is not known here.
func (r Report) staleAt(now time.Time) bool {
	return r.Version > 0 && (r.Sequence == 0 || r.ClockSet && now.Unix()-r.Issued.Unix() > r.MaxListAge)
}
