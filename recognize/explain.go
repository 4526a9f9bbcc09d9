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
	Person int     // who has the smallest residual: -1 for the background
	Gain   float64 // 1 minus that residual
	Shift  image.Point
}

// Explain is Match with its reasons.
func (g *Gallery) Explain(crop face.Crop) Explanation {
	const zoom = 2
	w := workspaces.Get().(*workspace)
	defer w.release()
	e := Explanation{
		Match:   w.match(g, crop),
		Aligned: image.NewGray(image.Rect(0, 0, zoom*gradient.Width, zoom*gradient.Height)),
	}
	face.Sample(e.Aligned, w.img, face.Resize(1.0/zoom, 1.0/zoom).Then(gradient.ToCanonical).Then(w.pose))
	if e.Person < 0 {
		return e
	}
	for block, shift := range &w.blocks.shifts {
		rect := gradient.BlockRect(block)
		vote := Block{
			Rect: image.Rectangle{Min: rect.Min.Mul(zoom), Max: rect.Max.Mul(zoom)}, Shift: shift.Mul(zoom),
			Person: -1, Gain: float64(w.blocks.gains[backgroundClass][block]),
		}
		for class, member := range w.shortlist {
			if gain := float64(w.blocks.gains[class][block]); gain > vote.Gain {
				vote.Person = g.members[member].person
				vote.Gain = gain
			}
		}
		e.Blocks = append(e.Blocks, vote)
	}
	return e
}
