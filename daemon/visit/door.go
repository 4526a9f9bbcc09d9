// Package visit turns the faces in a camera's frames into decisions, one for each visit.
// It reads no clock and does no input or output: every time is an argument, on one monotonic scale.
package visit

import (
	"maps"
	"slices"
	"sync"
	"time"
)

const (
	// An alert divides the false accept rate by firstTightening. Each further try adds as much to the divisor.
	firstTightening = 10
	fullTightening  = 100
	// spoofMemory is how long after a spoof that person's liveness is checked as on alert.
	spoofMemory = 2 * time.Minute
)

// A Door remembers what its cameras share: recent grants and refusals, and the faces that await a PIN.
// It is safe for concurrent use.
type Door struct {
	mutex      sync.Mutex
	config     Config
	grants     map[string]time.Duration // by person id
	spoofs     []refusal
	challenges []challenge
	refusals   []refusal // those that may still add up to an alert
	alertUntil time.Duration
	tightening float64
}

type refusal struct {
	visit  string
	person string // whom a spoof showed
	at     time.Duration
}

// An Alert tells of repeated unknown or spoof visits.
type Alert struct {
	Visits        int
	Within, Lasts time.Duration
}

// A policy is the config as it applies at one moment.
type policy struct {
	Config
	onAlert bool
}

func (p *policy) checkLiveness() bool { return p.Liveness != LivenessOff }

// NewDoor returns a door that has had no visits.
func NewDoor(config Config) *Door {
	return &Door{config: config, grants: map[string]time.Duration{}}
}

// Configure changes the settings. Cool-downs and an alert carry on.
func (d *Door) Configure(config Config) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.config = config
}

func (d *Door) policy(at time.Duration) policy {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	p := policy{Config: d.config, onAlert: at < d.alertUntil}
	if p.onAlert {
		p.FalseAccept /= d.tightening
	}
	return p
}

// OnAlert reports whether the door is stricter now, after repeated refusals.
func (d *Door) OnAlert(now time.Duration) bool { return d.policy(now).onAlert }

func (d *Door) noteSpoof(v *visit, person string, at time.Duration) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.spoofs = slices.DeleteFunc(d.spoofs, func(r refusal) bool { return r.visit == v.id || at-r.at > spoofMemory })
	d.spoofs = append(d.spoofs, refusal{visit: v.id, person: person, at: at})
}

// spoofedBefore reports whether another visit has lately shown a picture of the person.
func (d *Door) spoofedBefore(v *visit, person string) bool {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	return slices.ContainsFunc(d.spoofs, func(r refusal) bool {
		return r.person == person && r.visit != v.id && v.arrived-r.at < spoofMemory
	})
}

// endCoolDown lets somebody who has been refused since their grant have another, if the refusal is lifted.
func (d *Door) endCoolDown(person string) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	delete(d.grants, person)
}

// coolingDown reports whether a visit that began at arrived falls under the person's last grant.
func (d *Door) coolingDown(person string, arrived time.Duration) bool {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	return d.covered(person, arrived)
}

func (d *Door) covered(person string, arrived time.Duration) bool {
	granted, ok := d.grants[person]
	return ok && arrived < granted+d.config.CoolDown
}

// grant records a grant and reports true, unless another camera has just made it.
func (d *Door) grant(v *visit, person string, at time.Duration) bool {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.covered(person, v.arrived) {
		return false
	}
	oldest := at - d.config.CoolDown - time.Hour
	maps.DeleteFunc(d.grants, func(_ string, granted time.Duration) bool { return granted < oldest })
	d.grants[person] = at
	d.challenges = slices.DeleteFunc(d.challenges, func(c challenge) bool { return c.Person == person })
	// An early doubt about somebody who was then let in is no sign of an intruder.
	own := func(r refusal) bool { return r.visit == v.id }
	d.refusals = slices.DeleteFunc(d.refusals, own)
	d.spoofs = slices.DeleteFunc(d.spoofs, own)
	return true
}

// refuse counts an unknown or spoof visit, and returns the alert that it raises, if any.
// Only a face that was good enough to be compared has had a try; others cannot prolong an alert.
func (d *Door) refuse(v *visit, at time.Duration) *Alert {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	alert := d.config.Alert
	if at < d.alertUntil {
		if v.trials > 0 {
			d.alertUntil = at + alert.Lasts
			d.tightening = min(d.tightening+firstTightening, fullTightening)
		}
		return nil
	}
	d.refusals = slices.DeleteFunc(d.refusals, func(r refusal) bool { return at-r.at > alert.Within })
	d.refusals = append(d.refusals, refusal{visit: v.id, at: at})
	visits := len(d.refusals)
	if visits < alert.Visits {
		return nil
	}
	d.refusals = nil
	d.alertUntil = at + alert.Lasts
	d.tightening = firstTightening
	return &Alert{Visits: visits, Within: alert.Within, Lasts: alert.Lasts}
}
