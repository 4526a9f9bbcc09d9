package detect

import (
	"image"
	"math"

	"gocv.io/x/gocv"

	"facegate/detect/picture"
	"facegate/internal/face"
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

// MinEyeDistance is the least size of a face that is recognised, in pixels between its eyes were it frontal.
const MinEyeDistance = 15

// Past the limits on size and blur, a face's embedding differs much from that of a good picture.
const (
	minHighlight         = 24    // grey level
	minVerifiedHighlight = 6     // the verifier brightens a face first
	minSharpness         = 0.148 // a Gaussian blur whose σ is a twentieth of the eye distance
	maxYaw               = 0.65  // the nose tip has passed an eye
)

// Cropped is the Face of a picture that somebody has cropped to a face already.
func Cropped(img *image.Gray) Face {
	crop := face.Whole(img)
	return Face{Box: img.Rect, Confidence: 1, Crop: crop}.withFlaws(eyeDistance(crop.Landmarks), 0)
}

// CroppedPhoto is the Face of an 8-bit BGR or grey picture that somebody has cropped to a face already.
func CroppedPhoto(img gocv.Mat) Face {
	f := Cropped(picture.Grey(img))
	f.Crop.Color = picture.RGBA(img)
	return f
}

// eyeDistance is that of a frontal face of the same size.
func eyeDistance(landmarks face.Landmarks) float64 {
	return face.Similarity(face.Canonical, landmarks).Scale() * distance(face.Canonical[0], face.Canonical[1])
}

// FlawFor is the face's flaw for a recogniser that uses the verifier, or does not. The verifier tolerates less light.
func (f Face) FlawFor(verified bool) Flaw {
	if verified && f.dim {
		return f.flawIfDim
	}
	return f.Flaw
}

// withFlaws judges the crop, given the face's eye distance in the original picture.
func (f Face) withFlaws(eyes, yaw float64) Face {
	if !(eyes >= MinEyeDistance) {
		f.Flaw = TooSmall
		return f
	}
	inner := innerFace(f.Crop)
	switch {
	case yaw > maxYaw:
		f.Flaw = TurnedAway
	case sharpness(inner) < minSharpness:
		f.Flaw = Blurred
	}
	if light := highlight(inner); light < minHighlight {
		f.dim = light >= minVerifiedHighlight
		f.flawIfDim = f.Flaw
		f.Flaw = TooDark
	}
	return f
}

// Sharpness compares a face's finest detail with its coarser detail, whatever its size, brightness and contrast.
// Higher is sharper.
func Sharpness(crop face.Crop) float64 { return sharpness(innerFace(crop)) }

const innerWidth, innerHeight = 38, 40

// innerFace is the part of the canonical frame from the brows to the mouth, which holds no hair or background.
func innerFace(crop face.Crop) *image.Gray {
	inner := image.NewGray(image.Rect(0, 0, innerWidth, innerHeight))
	face.Sample(inner, crop.Image, face.Shift(13, 20).Then(crop.Pose()))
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

// sharpness is the ratio of curvature over one pixel to that over three, along the axis where it is least,
// so that a smear counts too.
func sharpness(inner *image.Gray) float64 {
	const far = 3
	// Unsmoothed, sensor noise would pass for detail.
	var smooth [innerWidth * innerHeight]int
	across := func(at int) int { return int(inner.Pix[at-1]) + 2*int(inner.Pix[at]) + int(inner.Pix[at+1]) }
	for at := innerWidth + 1; at < len(smooth)-innerWidth-1; at++ {
		smooth[at] = across(at-innerWidth) + 2*across(at) + across(at+innerWidth)
	}
	along := func(step int) float64 {
		fine, coarse := 0, 1
		for y := far + 1; y < innerHeight-far-1; y++ {
			for at := y*innerWidth + far + 1; at < (y+1)*innerWidth-far-1; at++ {
				near := smooth[at-step] + smooth[at+step] - 2*smooth[at]
				wide := smooth[at-far*step] + smooth[at+far*step] - 2*smooth[at]
				fine, coarse = fine+near*near, coarse+wide*wide
			}
		}
		return math.Sqrt(float64(fine) / float64(coarse))
	}
	return min(along(1), along(innerWidth))
}

// yawOf is how far the nose lies to one side of the face's midline, in eye distances.
func yawOf(m face.Landmarks) float64 {
	eyes := face.Point{X: (m[0].X + m[1].X) / 2, Y: (m[0].Y + m[1].Y) / 2}
	mouth := face.Point{X: (m[3].X + m[4].X) / 2, Y: (m[3].Y + m[4].Y) / 2}
	aside := ((m[2].X-eyes.X)*(mouth.Y-eyes.Y) - (m[2].Y-eyes.Y)*(mouth.X-eyes.X)) / distance(eyes, mouth)
	return math.Abs(aside) / distance(m[0], m[1])
}
