package detect

import (
	"fmt"
	"image"
	"math"
)

// A Zone is the part of a frame in which faces count, in fractions of the frame's width and height.
// A face counts when its middle is inside. The zero Zone is the whole frame.
type Zone struct {
	Left   float64 `yaml:"left"`
	Top    float64 `yaml:"top"`
	Right  float64 `yaml:"right"`
	Bottom float64 `yaml:"bottom"`
}

// WholeFrame is the zone that leaves nothing out.
var WholeFrame = Zone{Right: 1, Bottom: 1}

// Validate reports a zone that is empty or reaches outside the frame.
func (z Zone) Validate() error {
	ordered := func(low, high float64) bool { return 0 <= low && low < high && high <= 1 }
	switch {
	case z == Zone{}:
		return nil
	case !ordered(z.Left, z.Right):
		return fmt.Errorf("left (%v) and right (%v) must be fractions from 0 to 1, with left the smaller",
			z.Left, z.Right)
	case !ordered(z.Top, z.Bottom):
		return fmt.Errorf("top (%v) and bottom (%v) must be fractions from 0 to 1, with top the smaller",
			z.Top, z.Bottom)
	}
	return nil
}

// In gives the zone in the pixels of a frame of the given size.
func (z Zone) In(size image.Point) image.Rectangle {
	if z == (Zone{}) {
		z = WholeFrame
	}
	width, height := float64(size.X), float64(size.Y)
	return image.Rect(int(z.Left*width), int(z.Top*height), int(math.Ceil(z.Right*width)),
		int(math.Ceil(z.Bottom*height))).
		Intersect(image.Rectangle{Max: size})
}
