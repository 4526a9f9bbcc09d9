package recognize

import (
	"image"

	"facegate/internal/face"
	"facegate/recognize/gradient"
)

// An Explanation shows how a match came about.
type Explanation struct {
	Match
	Aligned *image.Gray // the face as the blocks saw it
	Blocks  []Block
}

// A Block is one block's vote. Its geometry is in pixels of the aligned face.
type Block struct {
	Rect   image.Rectangle
	Person int     // who has the smallest residual: -1 for nobody
	Gain   float64 // 1 minus that residual
	Shift  image.Point
}

// Explain is Match with its reasons.
func (g *Gallery) Explain(crop face.Crop) Explanation {
	const zoom = 2
	s := sightings.Get().(*sighting)
	defer s.release()
	e := Explanation{Match: s.match(g, crop), Aligned: image.NewGray(image.Rect(0, 0, zoom*gradient.Width, zoom*gradient.Height))}
	face.Sample(e.Aligned, s.img, face.Resize(1.0/zoom, 1.0/zoom).Then(gradient.ToCanonical).Then(s.pose))
	if e.Person < 0 {
		return e
	}
	for block, shift := range &s.coder.shifts {
		rect := gradient.BlockRect(block)
		vote := Block{image.Rectangle{rect.Min.Mul(zoom), rect.Max.Mul(zoom)}, -1, float64(s.coder.gains[nobodyClass][block]), shift.Mul(zoom)}
		for class, leader := range s.leaders {
			if gain := float64(s.coder.gains[class][block]); gain > vote.Gain {
				vote.Person, vote.Gain = g.members[leader].person, gain
			}
		}
		e.Blocks = append(e.Blocks, vote)
	}
	return e
}
