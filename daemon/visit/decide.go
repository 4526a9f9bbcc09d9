package visit

import (
	"facegate/detect/liveness/verdict"
	"facegate/internal/event"
)

// decide adds a comparison that matched somebody to its visit, and decides the visit if it can.
// Only such a comparison leads to a grant, so the face that is granted is always in front of the camera.
func (c *Camera) decide(index int, frame FrameContext) {
	face := &c.faces[index]
	v := face.visit
	person := face.person
	refusal := frame.Refusal(face.match.Person)
	if v.granted {
		v.verdict = Verdict{Type: event.Known, Name: person.Name, Granted: refusal == "", Reason: refusal}
		return
	}
	evidence := v.candidates[person.ID]
	if evidence == nil {
		evidence = &candidate{}
		v.candidates[person.ID] = evidence
	}
	runThreshold := frame.Threshold(c.policy.FalseAccept * runShare(v.trials))
	evidence.add(v, face.match.Score, face.match.Clears(runThreshold))

	returning := c.door.coolingDown(person.ID, v.arrived)
	if c.policy.checkLiveness() && !returning && refusal == "" {
		evidence.liveness.add(frame.Liveness(index))
	}
	v.due = max(v.due, followUpComparisons)
	if !evidence.identified(v, person.ID) {
		return
	}
	v.identity = person.ID

	switch {
	case refusal != "":
		c.door.endCoolDown(person.ID)
		c.door.withdrawChallenge(v.id)
		c.refuse(v, known(person, refusal))
		v.verdict = Verdict{Type: event.Known, Name: person.Name, Reason: refusal}
		v.due = 0
	case returning:
		v.coolDown(person)
	default:
		c.admit(v, person, &evidence.liveness, frame)
	}
}

// admit grants an identified person who may enter, unless liveness, the second factor or the frame's age prevents it.
func (c *Camera) admit(v *visit, person event.Person, liveness *livenessChecks, frame FrameContext) {
	spoofed := c.door.spoofedBefore(v, person.ID)
	e := known(person, "")
	needsPIN := c.policy.SecondFactor == SecondFactorAlways
	switch {
	case !c.policy.checkLiveness():
	case liveness.passed(c.policy.onAlert || spoofed):
		e.Liveness = event.LivenessLive
	case liveness.impossible():
		c.withholdUnchecked(v, person, liveness.last.Obstacle)
		if spoofed || v.verdict.Type == event.Spoof || c.policy.SecondFactor == SecondFactorNever {
			return
		}
		needsPIN = true
	default:
		c.doubt(v, liveness)
		return
	}

	v.due = 0
	e.PIN = needsPIN
	switch {
	case needsPIN && !c.door.challenge(v, person.ID, c.now):
		if !liveness.impossible() {
			e.Reason = event.ReasonPINRequired
			e.PIN = false
			c.refuse(v, e)
		}
	case !frame.Fresh():
		v.withheld = known(person, event.ReasonDelayed)
		if !v.reported() {
			v.due = followUpComparisons
		}
	case c.door.grant(v, person.ID, c.now):
		e.Granted = true
		v.granted = true
		c.report(v, e)
	default:
		v.coolDown(person)
	}
}

// withholdUnchecked handles a face that cannot be checked. Where light would help, it gives the light time to come on.
func (c *Camera) withholdUnchecked(v *visit, person event.Person, obstacle verdict.Obstacle) {
	v.due = 0
	v.withheld = known(person, event.ReasonLivenessUnchecked)
	if obstacle == verdict.TooDark {
		v.withheld.Reason = event.ReasonTooDark
	}
	if obstacle == verdict.Unavailable {
		c.refuse(v, v.withheld)
		return
	}
	v.neededLight = true
	c.outcome.NeedsLight = true
}

// doubt handles a face that has not passed the liveness check so far.
func (c *Camera) doubt(v *visit, liveness *livenessChecks) {
	if liveness.failing() {
		c.door.withdrawChallenge(v.id)
	}
	if liveness.clearlyFailed() {
		c.refuseSpoof(v, v.identity)
	}
	if v.reported() && !liveness.last.Passed() {
		v.due = 0
	}
}

// timeOut refuses a visit that is still undecided when its time is up.
func (c *Camera) timeOut(v *visit) {
	if !v.pending() {
		return
	}
	unknown := event.Event{Type: event.Unknown, Reason: v.unknownReason(), Liveness: event.LivenessUnchecked}
	unknown.LooksLike = v.identity
	switch person, evidence := v.likeliest(); {
	case evidence == nil:
	case c.door.coolingDown(person, v.arrived):
		return
	case evidence.liveness.failing() && (v.identity != "" || v.frozen()):
		c.refuseSpoof(v, person)
		return
	case v.withheld.Type != "":
		c.refuse(v, v.withheld)
		return
	case v.frozen():
		unknown.Reason = event.ReasonFrozen
		unknown.LooksLike = person
	case v.identity != "":
		unknown.Reason = event.ReasonLivenessUnchecked
	}
	c.refuse(v, unknown)
}

func known(person event.Person, reason string) event.Event {
	return event.Event{Type: event.Known, Person: &person, Reason: reason, Liveness: event.LivenessUnchecked}
}

func (c *Camera) refuseSpoof(v *visit, person string) {
	c.door.noteSpoof(v, person, c.now)
	c.refuse(v, event.Event{
		Type:      event.Spoof,
		Reason:    event.ReasonSpoof,
		Liveness:  event.LivenessSpoof,
		LooksLike: person,
	})
}

// refuse reports a visit's first refusal. After that, only a grant is reported.
func (c *Camera) refuse(v *visit, e event.Event) {
	if v.reported() {
		return
	}
	c.report(v, e)
	if e.Type == event.Known {
		return
	}
	if alert := c.door.refuse(v, c.now); alert != nil {
		c.outcome.Alerts = append(c.outcome.Alerts, *alert)
	}
}

// coolDown settles the visit of somebody who was let in a moment ago, with no event.
func (v *visit) coolDown(person event.Person) {
	v.due = 0
	if !v.reported() {
		v.verdict = Verdict{Type: event.Known, Name: person.Name, Reason: ReasonCoolDown}
	}
}

func (c *Camera) report(v *visit, e event.Event) {
	e.Visit = v.id
	e.Frames = v.observations
	e.Score = v.scoreSum / float64(max(v.comparisons, 1))
	if evidence := v.candidates[v.identity]; evidence != nil {
		e.Score = evidence.scoreSum / float64(evidence.matches)
	}
	v.verdict = Verdict{Type: e.Type, Granted: e.Granted, Reason: e.Reason}
	if e.Person != nil {
		v.verdict.Name = e.Person.Name
	}
	c.outcome.Events = append(c.outcome.Events, e)
}
