package eval

import (
	"errors"
	"fmt"
	"image"
	"image/draw"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"

	"facegate/internal/face"
	"facegate/internal/face/distort"
)

// A Distortion spoils a probe, one step after another. The landmarks are not moved with it.
type Distortion []step

// A step is told where the face is, from brow to chin.
type step func(img *image.Gray, frame image.Rectangle, rng *rand.Rand) *image.Gray

// ParseDistortion reads steps such as "turn=-20..20,scale=1.2x1.06,corrupt=50,scarf".
func ParseDistortion(text string) (Distortion, error) {
	var d Distortion
	for field := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || r == ' ' }) {
		s, err := parseStep(field)
		if err != nil {
			return nil, fmt.Errorf("distortion %q: %w", field, err)
		}
		d = append(d, s)
	}
	return d, nil
}

func parseStep(text string) (step, error) {
	switch name, value, _ := strings.Cut(text, "="); {
	case name == "shift":
		percent, err := parsePair(value, "..", -100, 100)
		return shift(percent), err
	case name == "turn":
		degrees, err := parsePair(value, "..", -180, 180)
		return turn(degrees), err
	case name == "scale":
		factors, err := parsePair(value, "x", 0.25, 4)
		return scale(factors[0], factors[1]), err
	case name == "corrupt":
		percent, err := parsePair(value, "..", 0, 100)
		return spoil(distort.Corrupt, percent), err
	case name == "patch":
		percent, err := parsePair(value, "..", 0, 100)
		return spoil(distort.Patch, percent), err
	case text == "sunglasses":
		return sunglasses, nil
	case text == "scarf":
		return scarf, nil
	}
	return nil, errors.New("it is none of shift=PERCENT, turn=DEGREES, scale=WIDTHxHEIGHT, " +
		"corrupt=PERCENT, patch=PERCENT, sunglasses and scarf")
}

// parsePair reads two numbers, or one that stands for both.
func parsePair(text, separator string, least, most float64) (pair [2]float64, err error) {
	first, second, both := strings.Cut(text, separator)
	if !both {
		second = first
	}
	for i, number := range []string{first, second} {
		if pair[i], err = strconv.ParseFloat(number, 64); err != nil || !(pair[i] >= least && pair[i] <= most) {
			return pair, fmt.Errorf("it needs a number from %g to %g, or two joined by %q", least, most, separator)
		}
	}
	return pair, nil
}

// A span is a range from which each probe draws a value.
type span [2]float64

func exactly(v float64) span               { return span{v, v} }
func (s span) draw(rng *rand.Rand) float64 { return s[0] + (s[1]-s[0])*rng.Float64() }

func shift(percent span) step {
	return func(img *image.Gray, frame image.Rectangle, rng *rand.Rand) *image.Gray {
		along := func(side int) float64 { return math.Round(percent.draw(rng) / 100 * float64(side)) }
		return distort.Warp(img, face.Shift(along(frame.Dx()), along(frame.Dy())))
	}
}

func turn(degrees span) step {
	return func(img *image.Gray, frame image.Rectangle, rng *rand.Rand) *image.Gray {
		return distort.Warp(img, face.About(middle(frame), 1, 1, degrees.draw(rng)))
	}
}

func scale(x, y float64) step {
	return func(img *image.Gray, frame image.Rectangle, _ *rand.Rand) *image.Gray {
		return distort.Warp(img, face.About(middle(frame), x, y, 0))
	}
}

func middle(frame image.Rectangle) face.Point {
	return face.Point{X: float64(frame.Min.X+frame.Max.X-1) / 2, Y: float64(frame.Min.Y+frame.Max.Y-1) / 2}
}

func spoil(how func(*image.Gray, float64, *rand.Rand) *image.Gray, percent span) step {
	return onFace(func(img *image.Gray, rng *rand.Rand) *image.Gray { return how(img, percent.draw(rng)/100, rng) })
}

var (
	sunglasses = onFace(func(img *image.Gray, rng *rand.Rand) *image.Gray {
		return distort.Band(img, 0.14, 0.42, 10, 40, rng)
	})
	scarf = onFace(func(img *image.Gray, rng *rand.Rand) *image.Gray {
		return distort.Band(img, 0.60, 1, 20, 200, rng)
	})
)

// onFace confines a change to the face, so that shares and heights mean the same in a scene as in a cropped picture.
func onFace(change func(*image.Gray, *rand.Rand) *image.Gray) step {
	return func(img *image.Gray, frame image.Rectangle, rng *rand.Rand) *image.Gray {
		if frame == img.Rect {
			return change(img, rng)
		}
		part, whole := image.NewGray(frame.Sub(frame.Min)), image.NewGray(img.Rect)
		draw.Draw(part, part.Rect, img, frame.Min, draw.Src)
		draw.Draw(whole, whole.Rect, img, image.Point{}, draw.Src)
		draw.Draw(whole, frame, change(part, rng), image.Point{}, draw.Src)
		return whole
	}
}

func (d Distortion) apply(crop face.Crop, rng *rand.Rand) face.Crop {
	frame := frameOf(crop)
	crop.Color = nil // the steps change the grey picture only, and the verifier must see them too
	for _, s := range d {
		crop.Image = s(crop.Image, frame, rng)
	}
	return crop
}

// frameOf is the upright rectangle that a cropped picture of this face would show.
func frameOf(crop face.Crop) image.Rectangle {
	if crop.Assumed {
		return crop.Image.Rect
	}
	cropped := &image.Gray{Rect: image.Rect(0, 0, 84, 96)}
	toScene := face.Similarity(face.Whole(cropped).Landmarks, crop.Landmarks)
	centre, half := toScene.Apply(distort.Centre(cropped)), toScene.Scale()/2
	across, down := half*float64(cropped.Rect.Dx()), half*float64(cropped.Rect.Dy())
	return image.Rect(int(centre.X-across), int(centre.Y-down), int(centre.X+across)+1, int(centre.Y+down)+1)
}
