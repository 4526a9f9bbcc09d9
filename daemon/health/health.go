// Package health describes a door's state, and each thing that is wrong with it in plain words.
// A report is served without a login, so it never holds a person's name or id.
package health

import (
	"encoding/json"
	"fmt"
	"strings"

	"facegate/internal/secret"
)

// The values of Report.Status.
const (
	OK       = "ok"
	Degraded = "degraded"
	Stuck    = "stuck"
)

// A Report is the daemon's state at one moment.
type Report struct {
	// Progressing is false if a pipeline is stuck. One that waits for a camera which is down is not.
	Progressing bool `json:"progressing"`
	// Cameras says which are online.
	Cameras map[string]bool `json:"cameras"`
	// Broker says whether it is connected, and is nil if none is set.
	Broker *bool `json:"broker"`
	People int   `json:"people"`
	// AuditFailing is true while the audit log cannot be written.
	AuditFailing bool      `json:"audit_failing,omitempty"`
	Problems     []Problem `json:"problems"`
	// Undelivered counts the events that expired before the broker took them.
	Undelivered uint64 `json:"-"`
}

// A Problem is one thing that is wrong now.
type Problem struct {
	Code    string `json:"code"`
	Message string `json:"message"`
	Remedy  string `json:"remedy"`
	Camera  string `json:"camera,omitempty"`
	// Notice marks what the owner should know, but which leaves the door working.
	Notice bool `json:"notice,omitempty"`
}

// Add lists further problems.
func (r *Report) Add(problems ...Problem) { r.Problems = append(r.Problems, problems...) }

// AddFault lists the problem with its cause, unless that is nil.
func (r *Report) AddFault(problem Problem, cause error) {
	if cause != nil {
		problem.Message = fmt.Sprintf("%s: %s.", strings.TrimSuffix(problem.Message, "."), secret.Mask(cause.Error()))
		r.Add(problem)
	}
}

// Faults returns the messages of the problems that are not notices.
func (r Report) Faults() (messages []string) {
	for _, problem := range r.Problems {
		if !problem.Notice {
			messages = append(messages, problem.Message)
		}
	}
	return messages
}

// Status is OK only if every problem is a notice.
func (r Report) Status() string {
	switch {
	case !r.Progressing:
		return Stuck
	case len(r.Faults()) > 0:
		return Degraded
	}
	return OK
}

// MarshalJSON adds the status.
func (r Report) MarshalJSON() ([]byte, error) {
	type fields Report
	if r.Problems == nil {
		r.Problems = []Problem{}
	}
	return json.Marshal(struct {
		Status string `json:"status"`
		fields
	}{r.Status(), fields(r)})
}
