package detect

import (
	"image"
	"time"

	"gocv.io/x/gocv"

	"facegate/internal/opencv"
)

// Framing is what the faces that a camera has seen lately tell of how it is mounted.
type Framing struct {
	// Faces counts the observations that the rest is based on, of which there is at most one a second.
	Faces int
	// Rotation is the clockwise turn, in degrees, that would make the faces upright.
	Rotation int
	// EyeDistance is the largest, in pixels. TooSmall is set if that is under MinEyeDistance.
	EyeDistance float64
	TooSmall    bool
	// PixelAspect is the factor by which the tracker widens faces, to undo a squeezed picture.
	PixelAspect float64
}

// A framingSurvey collects the evidence for a Framing.
type framingSurvey struct {
	observations []observation // the latest last
	next         time.Duration // the time of the next observation, at the earliest
	recheck      bool          // a turned face was just found, and needs a second observation
}

type observation struct {
	rotation    int
	eyeDistance float64
}

const (
	maxObservations = 200
	rotationVoters  = 9
	minVotes        = 2
)

// Framing says how the camera sees faces. It is empty until it has seen one.
func (t *Tracker) Framing() Framing {
	all := t.survey.observations
	f := Framing{Faces: len(all), PixelAspect: t.aspect.pixelAspect(t.size)}
	for _, o := range all {
		f.EyeDistance = max(f.EyeDistance, o.eyeDistance)
	}
	f.TooSmall = len(all) >= minVotes && f.EyeDistance < MinEyeDistance
	voters := all[max(0, len(all)-rotationVoters):]
	votes := map[int]int{}
	for _, o := range voters {
		votes[o.rotation]++
		if n := votes[o.rotation]; n >= minVotes && 2*n > len(voters) {
			f.Rotation = o.rotation
		}
	}
	return f
}

// observe records the faces found in a frame. If the picture has changed and shows no upright face, it tries the
// other rotations: once a second, or every ten while the last face was upright.
func (s *framingSurvey) observe(d *Detector, found []detection,
	zone image.Rectangle, changed bool, at time.Duration) error {
	if at < s.next-maxSurveyPause {
		s.next = at // the clock was reset
	}
	wasUpright := len(s.observations) > 0 && s.observations[len(s.observations)-1].rotation == 0
	if at < s.next {
		return nil
	}
	o, seen := observationOf(found, 1)
	if !seen {
		if !changed && !s.recheck || wasUpright && at < s.next+maxSurveyPause {
			return nil
		}
		var err error
		if o, seen, err = d.findTurned(zone); err != nil {
			return err
		}
	}
	s.next = at + time.Second
	s.recheck = o.rotation != 0 && !s.recheck
	if seen {
		s.observations = keepLast(append(s.observations, o), maxObservations)
	}
	return nil
}

const maxSurveyPause = 9 * time.Second

// observationOf describes the largest bare face. A covered one is no evidence: YuNet finds upside-down faces too.
func observationOf(found []detection, scale float64) (o observation, seen bool) {
	for _, s := range found {
		if !s.covered {
			o.eyeDistance = max(o.eyeDistance, scale*eyeDistance(s.landmarks))
		}
	}
	return o, o.eyeDistance > 0
}

var turns = [...]int{90, 270, 180}

// findTurned looks for a bare face in each rotation of a part of the loaded picture.
func (d *Detector) findTurned(zone image.Rectangle) (observation, bool, error) {
	level, toLevel := d.picture.level(float64(max(zone.Dx(), zone.Dy())) / (2 * coarseSide))
	scale := toLevel.Scale()
	reduced := func(p image.Point) image.Point { return image.Pt(int(float64(p.X)*scale), int(float64(p.Y)*scale)) }
	part := level.Region(clip(image.Rectangle{Min: reduced(zone.Min), Max: reduced(zone.Max)}, level))
	turned := gocv.NewMat()
	defer opencv.Free(&part, &turned)
	other := Detector{finder: d.finder}
	defer other.picture.close()
	for _, rotation := range turns {
		opencv.Rotate(part, &turned, rotation)
		if err := other.picture.load(turned); err != nil {
			return observation{}, false, err
		}
		found, err := other.search(coarseSide, nil, other.picture.bounds)
		if o, seen := observationOf(found, 1/scale); seen || err != nil {
			o.rotation = rotation
			return o, seen, err
		}
	}
	return observation{}, false, nil
}
