package detect

import (
	"image"
	"math"

	"facegate/face"
)

// A Flaw is why a face must not be given a name. It is empty for a face that is fit to recognise.
type Flaw string

// The flaws, as events name them.
const (
	TooSmall   Flaw = "too_small"
	Blurred    Flaw = "blurred"
	TooDark    Flaw = "too_dark"
	TurnedAway Flaw = "turned_away"
)

const (
	minEyeDistance = 16 // pixels, were the face frontal
	minHighlight   = 20 // grey level
	minSharpness   = 0.1
	maxTurn        = 0.75
)

// Cropped is the Face of a picture that somebody has cropped to a face already.
func Cropped(img *image.Gray) Face {
	crop := face.Whole(img)
	return Face{Box: img.Rect, Confidence: 1, Crop: crop, Flaw: flawOf(crop, crop.Pose().Scale(), 0)}
}

// flawOf judges a crop whose face had scale pixels, in the original picture, to each canonical one.
func flawOf(crop face.Crop, scale, turn float64) Flaw {
	if !(scale*distance(face.Canonical[0], face.Canonical[1]) >= minEyeDistance) {
		return TooSmall
	}
	inner := innerFace(crop)
	switch {
	case highlight(inner) < minHighlight:
		return TooDark
	case turn > maxTurn:
		return TurnedAway
	case sharpness(inner) < minSharpness:
		return Blurred
	}
	return ""
}

// Sharpness compares a face's finest detail with its coarser detail, whatever its size, brightness and contrast.
// Higher is sharper.
func Sharpness(crop face.Crop) float64 { return sharpness(innerFace(crop)) }

// innerFace is the part of the canonical frame from the brows to the mouth, which holds no hair or background.
func innerFace(crop face.Crop) *image.Gray {
	inner := image.NewGray(image.Rect(0, 0, 36, 38))
	face.Sample(inner, crop.Image, face.Shift(14, 21).Then(crop.Pose()))
	return inner
}

// highlight is the grey level that the brightest tenth of the face reaches. The mean would take dark skin,
// or light from one side, for darkness.
func highlight(inner *image.Gray) int {
	var counts [256]int
	for _, v := range inner.Pix {
		counts[v]++
	}
	level := 255
	for brighter := counts[level]; brighter < len(inner.Pix)/10; brighter += counts[level] {
		level--
	}
	return level
}

// sharpness is the ratio of curvature over one pixel to that over three, in the direction where it is least,
// so that a smear along either axis counts.
func sharpness(inner *image.Gray) float64 {
	const far = 3
	along := func(step int) float64 {
		var fine, coarse float64
		for y := far; y < inner.Rect.Dy()-far; y++ {
			for x := far; x < inner.Rect.Dx()-far; x++ {
				at := y*inner.Stride + x
				curve := func(reach int) float64 {
					return float64(inner.Pix[at-reach]) + float64(inner.Pix[at+reach]) - 2*float64(inner.Pix[at])
				}
				fine += curve(step) * curve(step)
				coarse += curve(far*step) * curve(far*step)
			}
		}
		return math.Sqrt(fine / (coarse + 1))
	}
	return min(along(1), along(inner.Stride))
}

// turnOf is how far the nose lies to one side of the face's midline, in eye distances.
func turnOf(m face.Marks) float64 {
	eyes := face.Point{X: (m[0].X + m[1].X) / 2, Y: (m[0].Y + m[1].Y) / 2}
	mouth := face.Point{X: (m[3].X + m[4].X) / 2, Y: (m[3].Y + m[4].Y) / 2}
	aside := ((m[2].X-eyes.X)*(mouth.Y-eyes.Y) - (m[2].Y-eyes.Y)*(mouth.X-eyes.X)) / distance(eyes, mouth)
	return math.Abs(aside) / distance(m[0], m[1])
}
