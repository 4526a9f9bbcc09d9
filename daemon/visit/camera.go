package visit

import (
	"image"
	"slices"
	"time"

	"facegate/internal/event"
	"facegate/recognize"
)

// An Observation is one face in one frame.
type Observation struct {
	Track int
	Box   image.Rectangle
	// Flaw says why the face is not good enough to be compared. If it is empty, Match holds the comparison.
	Flaw  string
	Match recognize.Match
}

// A FrameContext answers questions about one frame and the gallery that its faces were compared with.
type FrameContext interface {
	// Threshold is the score that one comparison of a stranger exceeds with the given probability.
	Threshold(falseAccept float64) float64
	// Person says who Match.Person is.
	Person(index int) event.Person
	// Refusal says why that person may not enter now, and is empty if they may.
	Refusal(index int) string
	// Liveness is the probability that the face in the box is live.
	// It is costly, and asked only on the way to a grant.
	Liveness(box image.Rectangle) (live float64, checked bool)
}

// A Verdict is the state of a visit. It is zero while the visit is undecided.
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
}

// A Camera follows the visits in one camera's frames. It is not safe for concurrent use.
type Camera struct {
	door    *Door
	visits  []*visit
	outcome Outcome

	faces []frameFace // of the current frame
	links []link
}

type frameFace struct {
	visit  *visit
	person event.Person // zero unless the face cleared the threshold
}

// NewCamera returns a camera at this door.
func (d *Door) NewCamera() *Camera { return &Camera{door: d} }

// Observe takes the faces of a frame. With none, it only lets time pass and frame may be nil.
func (c *Camera) Observe(at time.Duration, observations []Observation, frame FrameContext) *Outcome {
	c.outcome = Outcome{Faces: c.outcome.Faces[:0], Events: c.outcome.Events[:0], Alerts: c.outcome.Alerts[:0]}
	c.visits = slices.DeleteFunc(c.visits, func(v *visit) bool {
		gone := at-v.lastSeen >= absenceTimeout
		if gone {
			c.timeOut(v, at)
		}
		return gone
	})
	if len(observations) > 0 {
		c.observeFaces(at, observations, frame)
	}
	for _, v := range c.visits {
		if at-v.arrived >= decisionTimeout {
			c.timeOut(v, at)
		}
	}
	for i := range c.outcome.Faces {
		c.outcome.Faces[i].Verdict = c.faces[i].visit.verdict
	}
	return &c.outcome
}

// Close ends every visit, for there will be no more frames after the one at the given time.
func (c *Camera) Close(at time.Duration) *Outcome { return c.Observe(at+absenceTimeout, nil, nil) }

// Deciding reports whether the next frames are likely to decide a visit, so that fewer should be skipped.
func (c *Camera) Deciding() bool { return slices.ContainsFunc(c.visits, (*visit).deciding) }

func (c *Camera) observeFaces(at time.Duration, observations []Observation, frame FrameContext) {
	policy := c.door.policy(at)
	threshold := frame.Threshold(policy.falseAccept)
	c.faces = c.faces[:0]
	for i := range observations {
		var face frameFace
		if s := &observations[i]; s.Flaw == "" && s.Match.Clears(threshold) {
			face.person = frame.Person(s.Match.Person)
		}
		c.faces = append(c.faces, face)
	}
	c.associate(at, observations)
	for i, face := range c.faces {
		best := face.visit.add(at, &observations[i])
		c.outcome.Faces = append(c.outcome.Faces, Face{Visit: face.visit.id, BestPicture: best})
		if face.person.ID != "" && !face.visit.closed {
			c.decide(face, at, &observations[i], policy, frame)
		}
	}
}
