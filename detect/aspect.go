package detect

import (
	"image"
	"math"
	"slices"

	"facegate/detect/landmarks"
	"facegate/internal/face"
)

// An aspectEstimator infers from faces that a camera squeezes a 16:9 view into a 4:3 frame, or the reverse.
type aspectEstimator struct {
	tracks []trackAspect // the latest last
}

// A trackAspect sums the estimates from one track. Their error is mostly the person's, so a track counts once.
type trackAspect struct {
	id, frames int
	sum        float64
}

// observe takes an estimate from a bare, frontal face, in the first frames of its track.
func (a *aspectEstimator) observe(picture *pyramid, id int, s detection) {
	const maxTracks, maxFrames = 9, 10
	if s.covered || s.yaw > maxYaw/2 || eyeDistance(s.landmarks) < MinEyeDistance {
		return
	}
	i := slices.IndexFunc(a.tracks, func(t trackAspect) bool { return t.id == id })
	if i < 0 {
		a.tracks = keepLast(append(a.tracks, trackAspect{id: id}), maxTracks)
		i = len(a.tracks) - 1
	}
	if t := &a.tracks[i]; t.frames < maxFrames {
		toPicture := face.Similarity(landmarks.Start, s.landmarks)
		view := picture.greyView(landmarks.Side, toPicture)
		t.sum += landmarks.LogAspect(view, toPicture.Inverse().Landmarks(s.landmarks))
		t.frames++
	}
}

// pixelAspect is the factor by which to widen the faces in frames of a size.
//
// One narrow face looks much like a squeezed one. So it is the expected factor, which lies between the two
// hypotheses where the evidence does: recognition tolerates half of either error.
func (a *aspectEstimator) pixelAspect(size image.Point) float64 {
	const (
		deviation    = 0.085 // of one person's estimate
		priorLogOdds = -1
		negligible   = 0.15
	)
	if len(a.tracks) == 0 {
		return 1
	}
	var estimates []float64
	for _, t := range a.tracks {
		estimates = append(estimates, t.sum/float64(t.frames))
	}
	slices.Sort(estimates)
	median := (estimates[len(estimates)/2] + estimates[(len(estimates)-1)/2]) / 2
	correction := math.Log(alternativeAspect(size))
	logOdds := priorLogOdds - correction*(median+correction/2)/(deviation*deviation)
	switch probability := 1 / (1 + math.Exp(-logOdds)); {
	case probability < negligible:
		return 1
	case probability < 1-negligible:
		correction *= probability
	}
	return math.Exp(correction)
}

// alternativeAspect is the shape of a frame's pixels if it holds a view of the other usual shape.
func alternativeAspect(size image.Point) float64 {
	switch shape := float64(size.X) / float64(size.Y); {
	case shape < 0.85: // a camera on its side; 960x1080 is not one
		return 1 / alternativeAspect(image.Pt(size.Y, size.X))
	case shape < 1.55:
		return 16.0 / 9 / shape
	}
	return 3.0 / 4
}

func keepLast[T any](list []T, most int) []T { return slices.Delete(list, 0, max(0, len(list)-most)) }
