package visit

import (
	"time"

	"facegate/internal/event"
)

// weigh adds a look that matched somebody to its visit, and decides the visit if it can.
// Only such a look leads to a name, so the face that is named is always in front of the camera.
func (c *Camera) weigh(face followed, at time.Duration, s *Observation, policy policy, judge FrameContext) {
	v, person := face.visit, face.person
	evidence := v.claims[person.ID]
	if evidence == nil {
		evidence = &claim{}
		v.claims[person.ID] = evidence
	}
	evidence.add(v.looks, s.Match.Score, s.Match.Clears(judge.Threshold(policy.falseAccept*runShare(v.looks))))
	v.promising = true

	returning := c.door.coolingDown(person.ID, v.arrived)
	refusal := judge.Refusal(s.Match.Person)
	if policy.checkLiveness && !returning && refusal == "" {
		evidence.liveness.add(judge.Liveness(s.Box))
	}
	if !evidence.holds(v.looks) {
		return
	}
	v.identity = person.ID

	known := event.Event{Type: event.Known, Person: new(person), Liveness: event.LivenessUnchecked}
	switch {
	case returning:
		v.closeQuietly(person)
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
	case evidence.liveness.plainlyFailed():
		c.refuse(v, at, spoofOf(v.identity), evidence)
	}
}

func spoofOf(person string) event.Event {
	return event.Event{Type: event.Spoof, Reason: event.ReasonSpoof, Liveness: event.LivenessSpoof, LooksLike: person}
}

// giveUp refuses a visit that is still undecided when its time is up.
func (c *Camera) giveUp(v *visit, at time.Duration) {
	if !v.pending() {
		return
	}
	for person, evidence := range v.claims {
		if 2*evidence.matches > v.looks && c.door.coolingDown(person, v.arrived) {
			return
		}
	}
	unknown := event.Event{Type: event.Unknown, Reason: v.whyUnknown(), Liveness: event.LivenessUnchecked, LooksLike: v.identity}
	if evidence := v.claims[v.identity]; evidence != nil {
		if evidence.liveness.failing() {
			c.refuse(v, at, spoofOf(v.identity), evidence)
			return
		}
		unknown.Reason = event.ReasonLivenessUnchecked
	}
	c.refuse(v, at, unknown, nil)
}

func (c *Camera) grant(v *visit, at time.Duration, e event.Event, evidence *claim) {
	if !c.door.grant(v, e.Person.ID, at) {
		v.closeQuietly(*e.Person)
		return
	}
	e.Granted, v.closed = true, true
	c.report(v, e, evidence)
}

// refuse reports a visit's first refusal. After that, only a grant is news.
func (c *Camera) refuse(v *visit, at time.Duration, e event.Event, evidence *claim) {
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

// closeQuietly ends the visit of somebody who was let in a moment ago.
func (v *visit) closeQuietly(person event.Person) {
	v.closed, v.verdict = true, Verdict{Type: event.Known, Name: person.Name, Granted: true}
}

func (c *Camera) report(v *visit, e event.Event, evidence *claim) {
	e.Visit, e.Frames, e.Score = v.id, v.sightings, v.meanScore()
	if evidence != nil {
		e.Score = evidence.scoreSum / float64(evidence.matches)
	}
	v.verdict = Verdict{Type: e.Type, Granted: e.Granted, Reason: e.Reason}
	if e.Person != nil {
		v.verdict.Name = e.Person.Name
	}
	c.outcome.Events = append(c.outcome.Events, e)
}
