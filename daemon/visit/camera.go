package visit

import (
	"image"
	"slices"
	"time"

	"facegate/detect/liveness/verdict"
	"facegate/internal/event"
	"facegate/recognize"
)

// ReasonCoolDown is in the Verdict of somebody who is back within the cool-down. No event has it.
const ReasonCoolDown = "cool_down"

// An Observation is one face in one frame.
type Observation struct {
	Track int
	Box   image.Rectangle
	// Flaw says why the face is not good enough to be compared. If it is empty, the next two fields are set.
	Flaw string
	// Embedding is the cheap descriptor's. It follows the face, and names nobody.
	Embedding recognize.Embedding
	// EmbeddingNorm is higher the better the face is seen.
	EmbeddingNorm float32
	// Repeated is set if the face's pixels are those of an earlier frame, or may be.
	Repeated bool
	// Fixture is set if the face was motionless in this place before it was last hidden, as a poster is.
	// Observe clears it for somebody who is waiting to be let in.
	Fixture bool
}

// usable reports whether the observation can be evidence of who is there now.
func (o *Observation) usable() bool { return o.Flaw == "" && !o.Repeated && !o.Fixture }

// A FrameContext answers questions about one frame and the gallery. A face is an index into the observations.
type FrameContext interface {
	// Compare matches a face with the gallery. It is costly, and asked for a few of a visit's frames.
	Compare(face int) recognize.Match
	// Threshold is the score that one comparison of a stranger exceeds with the given probability.
	Threshold(falseAccept float64) float64
	// Person says who Match.Person is.
	Person(index int) event.Person
	// Refusal says why that person may not enter now, and is empty if they may.
	Refusal(index int) string
	// Liveness checks a face. It is costly, and asked only on the way to a grant.
	Liveness(face int) verdict.Result
	// Fresh reports whether the frame is still recent enough for a grant.
	Fresh() bool
}

// A Verdict is the state of a visit. It is zero while the visit is undecided.
// Granted is set only if this visit has had a grant, and its person may still enter.
type Verdict struct {
	Type    event.Type
	Name    string
	Granted bool
	Reason  string
}

// A Face tells what became of an observation.
type Face struct {
	Visit string
	Verdict
	// BestPicture is set if the visit has had no observation nearly as good.
	BestPicture bool
}

// An Outcome is what one frame, or the passing of time, has decided. It is valid until the camera's next call.
type Outcome struct {
	Faces []Face // one for each observation
	// Events lack their id, times, door and camera.
	Events []event.Event
	Alerts []Alert
	// NeedsLight is set if somebody who may enter cannot be checked for lack of colour or light.
	NeedsLight bool
}

// A Camera follows the visits in one camera's frames. It is not safe for concurrent use.
type Camera struct {
	door    *Door
	visits  []*visit
	outcome Outcome

	// These are of the current frame.
	now    time.Duration
	policy policy
	faces  []frameFace
	links  []link
}

type frameFace struct {
	*Observation
	visit    *visit
	compared bool
	match    recognize.Match
	person   event.Person // zero unless the match cleared the threshold
}

// NewCamera returns a camera at this door.
func (d *Door) NewCamera() *Camera { return &Camera{door: d} }

// Observe takes the faces of a frame. With none, it only lets time pass and frame may be nil.
func (c *Camera) Observe(at time.Duration, observations []Observation, frame FrameContext) *Outcome {
	c.outcome = Outcome{Faces: c.outcome.Faces[:0], Events: c.outcome.Events[:0], Alerts: c.outcome.Alerts[:0]}
	c.now = at
	c.policy = c.door.policy(at)
	c.endVisits(func(v *visit) bool { return at-v.lastSeen >= absenceTimeout+c.extension(v) })
	if len(observations) > 0 {
		c.observeFaces(observations, frame)
	}
	for _, v := range c.visits {
		if at-v.arrived >= decisionTimeout+c.extension(v) {
			c.timeOut(v)
		}
	}
	for i := range c.outcome.Faces {
		c.outcome.Faces[i].Verdict = c.faces[i].visit.verdict
	}
	return &c.outcome
}

// Close ends every visit, for there will be no more frames after the one at the given time.
func (c *Camera) Close(at time.Duration) *Outcome {
	c.Observe(at, nil, nil)
	c.endVisits(func(*visit) bool { return true })
	return &c.outcome
}

// Deciding reports whether the next frames are likely to decide a visit, so that fewer should be skipped.
func (c *Camera) Deciding() bool {
	return slices.ContainsFunc(c.visits, func(v *visit) bool { return c.now-v.lastSeen < flicker && v.deciding() })
}

// extension is how much longer a visit is kept open, while the light comes on and the camera leaves its night mode.
func (c *Camera) extension(v *visit) time.Duration {
	if v.neededLight && !v.reported() {
		return c.policy.WaitForLight
	}
	return 0
}

func (c *Camera) endVisits(ended func(*visit) bool) {
	c.visits = slices.DeleteFunc(c.visits, func(v *visit) bool {
		if !ended(v) {
			return false
		}
		c.timeOut(v)
		c.door.withdrawChallenge(v.id)
		return true
	})
}

func (c *Camera) observeFaces(observations []Observation, frame FrameContext) {
	threshold := frame.Threshold(c.policy.FalseAccept)
	c.faces = c.faces[:0]
	for i := range observations {
		o := &observations[i]
		o.Fixture = o.Fixture && !c.awaited(o)
		face := frameFace{Observation: o, visit: c.continued(o)}
		face.compared = face.usable() && face.visit == nil
		if face.compared {
			face.match = frame.Compare(i)
			if face.match.Clears(threshold) {
				face.person = frame.Person(face.match.Person)
			}
		}
		c.faces = append(c.faces, face)
	}
	c.associate()
	for i := range c.faces {
		face := &c.faces[i]
		best := face.visit.add(c.now, face)
		c.outcome.Faces = append(c.outcome.Faces, Face{Visit: face.visit.id, BestPicture: best})
		if face.person.ID != "" {
			c.decide(i, frame)
		}
	}
}

// awaited reports whether a face is that of an identified person who may yet be granted. Somebody who holds still,
// and is lost while the camera switches to colour or they look at the keypad, would otherwise pass for a fixture.
func (c *Camera) awaited(o *Observation) bool {
	return slices.ContainsFunc(c.visits, func(v *visit) bool {
		return v.identity != "" && !v.closed() && v.verdict.Type != event.Spoof &&
			o.Embedding.Similarity(v.last.embedding) >= recognize.SameFace
	})
}

// continued returns the visit in which a face was compared so recently that nothing is to be gained, or nil.
func (c *Camera) continued(o *Observation) *visit {
	for _, v := range c.visits {
		if o.usable() && v.canSkip(c.now, o) {
			return v
		}
	}
	return nil
}
