package visit

import (
	"time"

	"facegate/internal/event"
)

// decide adds a comparison that matched somebody to its visit, and decides the visit if it can.
// Only such a comparison leads to a name, so the face that is named is always in front of the camera.
func (c *Camera) decide(face frameFace, at time.Duration, s *Observation, policy policy, frame FrameContext) {
	v := face.visit
	person := face.person
	evidence := v.candidates[person.ID]
	if evidence == nil {
		evidence = &candidate{}
		v.candidates[person.ID] = evidence
	}
	runThreshold := frame.Threshold(policy.falseAccept * runShare(v.comparisons))
	evidence.add(v.comparisons, s.Match.Score, s.Match.Clears(runThreshold))
	v.matching = true

	returning := c.door.coolingDown(person.ID, v.arrived)
	refusal := frame.Refusal(s.Match.Person)
	if policy.checkLiveness && !returning && refusal == "" {
		evidence.liveness.add(frame.Liveness(s.Box))
	}
	if !evidence.identified(v.comparisons) {
		return
	}
	v.identity = person.ID

	known := event.Event{Type: event.Known, Person: new(person), Liveness: event.LivenessUnchecked}
	switch {
	case returning:
		v.closeWithoutEvent(person)
	case refusal != "":
		known.Reason = refusal
		c.refuse(v, at, known, evidence)
	case !policy.checkLiveness:
		c.grant(v, at, known, evidence)
	case evidence.liveness.passed(policy.onAlert):
		known.Liveness = event.LivenessLive
		c.grant(v, at, known, evidence)
	case evidence.liveness.impossible():
		known.Reason = event.ReasonLivenessUnchecked
		c.refuse(v, at, known, evidence)
	case evidence.liveness.clearlyFailed():
		c.refuse(v, at, spoofOf(v.identity), evidence)
	}
}

func spoofOf(person string) event.Event {
	return event.Event{Type: event.Spoof, Reason: event.ReasonSpoof, Liveness: event.LivenessSpoof, LooksLike: person}
}

// timeOut refuses a visit that is still undecided when its time is up.
func (c *Camera) timeOut(v *visit, at time.Duration) {
	if !v.pending() {
		return
	}
	for person, evidence := range v.candidates {
		if 2*evidence.matches > v.comparisons && c.door.coolingDown(person, v.arrived) {
			return
		}
	}
	unknown := event.Event{Type: event.Unknown, Reason: v.unknownReason(), Liveness: event.LivenessUnchecked}
	unknown.LooksLike = v.identity
	if evidence := v.candidates[v.identity]; evidence != nil {
		if evidence.liveness.failing() {
			c.refuse(v, at, spoofOf(v.identity), evidence)
			return
		}
		unknown.Reason = event.ReasonLivenessUnchecked
	}
	c.refuse(v, at, unknown, nil)
}

func (c *Camera) grant(v *visit, at time.Duration, e event.Event, evidence *candidate) {
	if !c.door.grant(v, e.Person.ID, at) {
		v.closeWithoutEvent(*e.Person)
		return
	}
	e.Granted = true
	v.closed = true
	c.report(v, e, evidence)
}

// refuse reports a visit's first refusal. After that, only a grant is reported.
func (c *Camera) refuse(v *visit, at time.Duration, e event.Event, evidence *candidate) {
	if v.reported() {
		return
	}
	c.report(v, e, evidence)
	if e.Type == event.Known {
		return
	}
	if alert := c.door.refuse(v, at); alert != nil {
		c.outcome.Alerts = append(c.outcome.Alerts, *alert)
	}
}

// closeWithoutEvent ends the visit of somebody who was let in a moment ago.
func (v *visit) closeWithoutEvent(person event.Person) {
	v.closed = true
	v.verdict = Verdict{Type: event.Known, Name: person.Name, Granted: true}
}

func (c *Camera) report(v *visit, e event.Event, evidence *candidate) {
	e.Visit = v.id
	e.Frames = v.observations
	e.Score = v.meanScore()
	if evidence != nil {
		e.Score = evidence.scoreSum / float64(evidence.matches)
	}
	v.verdict = Verdict{Type: e.Type, Granted: e.Granted, Reason: e.Reason}
	if e.Person != nil {
		v.verdict.Name = e.Person.Name
	}
	c.outcome.Events = append(c.outcome.Events, e)
}
