package explain_test

import (
	"image"
	"image/color"
	"slices"
	"testing"

	"facegate/internal/explain"
	"facegate/internal/explain/ink"
	"facegate/recognize"
)

// explanation has a grey face, and 42 blocks that vote as given, over and over.
func explanation(votes ...int) recognize.Explanation {
	e := recognize.Explanation{Aligned: image.NewGray(image.Rect(0, 0, 84, 96))}
	e.Aligned.Pix = slices.Repeat([]uint8{77}, len(e.Aligned.Pix))
	e.Match = recognize.Match{Person: 2, Score: 9}
	for rank, person := range []int{2, 0, 1, 3, 4, 5} {
		e.Candidates = append(e.Candidates, recognize.Candidate{Person: person, Score: 9 - 4*float64(rank)})
	}
	for i := range 42 {
		e.Blocks = append(e.Blocks, recognize.Block{
			Rect:   image.Rect(0, 0, 24, 24).Add(image.Pt(i%6*12, i/6*12)),
			Person: votes[i%len(votes)], Gain: 0.4, Shift: image.Pt(i%3, -i%2),
		})
	}
	return e
}

var names = []string{"李明", "<b>x</b>", "Zoë", "a/b", "", "=1+1"}

func area(img image.Image, want color.Color) (pixels int) {
	for i, width := 0, img.Bounds().Dx(); i < width*img.Bounds().Dy(); i++ {
		if img.At(i%width, i/width) == color.RGBAModel.Convert(want) {
			pixels++
		}
	}
	return pixels
}

func TestBlocksTakeTheColourOfWhomTheyVoteFor(t *testing.T) {
	none := explain.Picture(explanation(-1, 5), names)
	first, second := explain.Picture(explanation(2), names), explain.Picture(explanation(0), names)
	const disc = 200 // pixels, at least
	for rank, voted := range []image.Image{first, second} {
		if more := area(voted, ink.Palette[rank]) - area(none, ink.Palette[rank]); more < 42*disc {
			t.Errorf("42 votes for candidate %d add %d pixels of their colour", rank+1, more)
		}
	}
	if area(first, ink.Palette[1]) != area(none, ink.Palette[1]) {
		t.Error("votes for the first candidate add to the second's colour")
	}
}

func TestEmptyGalleryStillShowsTheFace(t *testing.T) {
	e := recognize.Explanation{Match: recognize.Match{Person: -1}, Aligned: explanation(0).Aligned}
	img := explain.Picture(e, nil)
	face := area(img, color.Gray{Y: 77})
	if face < img.Bounds().Dx()*img.Bounds().Dy()/4 || area(img, ink.Palette[0]) > 0 {
		t.Errorf("the face has %d pixels of %v, or a candidate is drawn", face, img.Bounds())
	}
}
