package detect

import (
	"errors"
	"fmt"
	"image"
	"math"
)

// The reasons why a photo shows no one person.
var (
	ErrNoFace    = errors.New("no face found")
	ErrAmbiguous = errors.New("several faces, and none is clearly the largest and most central")
)

// Dominant picks the person whom a photo with the given bounds is of: its only face, or one that is
// clearly larger or more central than every other.
func Dominant(faces []Face, bounds image.Rectangle) (Face, error) {
	const (
		lead     = 2.0 // in prominence, over every other face
		minShare = 0.6 // of any other face's area: a small face is not the subject for being in the middle
	)
	if len(faces) == 0 {
		return Face{}, ErrNoFace
	}
	best := 0
	for i, f := range faces {
		if prominence(f.Box, bounds) > prominence(faces[best].Box, bounds) {
			best = i
		}
	}
	box := faces[best].Box
	for i, f := range faces {
		if i != best && (prominence(box, bounds) < lead*prominence(f.Box, bounds) || area(box) < minShare*area(f.Box)) {
			return Face{}, fmt.Errorf("%w (%d faces)", ErrAmbiguous, len(faces))
		}
	}
	return faces[best], nil
}

// prominence is a box's area, discounted with its distance from the picture's middle.
func prominence(box, bounds image.Rectangle) float64 {
	const spread = 0.25 // of the picture's side
	offset := box.Min.Add(box.Max).Sub(bounds.Min.Add(bounds.Max))
	away := math.Hypot(float64(offset.X)/float64(bounds.Dx()), float64(offset.Y)/float64(bounds.Dy())) / 2
	return area(box) * math.Exp(-away*away/(2*spread*spread))
}

func area(box image.Rectangle) float64 { return float64(box.Dx() * box.Dy()) }
