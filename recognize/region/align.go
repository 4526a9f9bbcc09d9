package region

import (
	"image"
	"math"

	"facegate/internal/face"
	"facegate/recognize/verifier"
)

const side = verifier.Side

// toCanonical maps the pixels of the verifier's input to the canonical frame.
var toCanonical = face.Similarity(face.Canonical, verifier.Landmarks).Inverse()

// Align fills dst with the face that pose maps the canonical frame to. color may be nil.
// Outside the picture it is black: a repeated edge makes tightly cropped strangers look alike.
func Align(dst *verifier.Input, grey *image.Gray, color *image.RGBA, pose face.Affine) {
	toSource := toCanonical.Then(pose)
	var planes [3][side * side]uint16
	if color == nil {
		face.SampleFine(planes[0][:], side, grey, toSource)
		planes[1], planes[2] = planes[0], planes[0]
	} else {
		plane := image.NewGray(color.Rect)
		for channel := range planes {
			for y := range plane.Rect.Dy() {
				from := color.Pix[y*color.Stride+channel:]
				for x := range plane.Stride {
					plane.Pix[y*plane.Stride+x] = from[4*x]
				}
			}
			face.SampleFine(planes[channel][:], side, plane, toSource)
		}
	}
	curve := toneCurve(&planes)
	right, bottom := float64(grey.Rect.Dx())-0.5, float64(grey.Rect.Dy())-0.5
	clear(dst[:])
	for y := range side {
		p := toSource.Apply(face.Point{Y: float64(y)})
		for i := y * side; i < (y+1)*side; i++ {
			if p.X > -0.5 && p.Y > -0.5 && p.X < right && p.Y < bottom {
				for channel := range planes {
					dst[3*i+channel] = curve[planes[channel][i]/toneStep]
				}
			}
			p.X, p.Y = p.X+toSource.XX, p.Y+toSource.YX
		}
	}
}

const (
	tonesPerLevel = 4 // entries of the tone curve for each grey level
	tones         = 256 * tonesPerLevel
	toneStep      = face.FineLevels / tonesPerLevel
)

// toneCurve brightens a dark face and lifts deep shadows. It leaves a well lit face as it is.
func toneCurve(planes *[3][side * side]uint16) (curve [tones]uint8) {
	const (
		minHighlight = 150  // grey level
		minShadow    = 0.55 // of the highlight
		minGamma     = 0.45
	)
	upperShadow, upperHighlight := toneRange(planes, image.Rect(30, 38, 82, 68))
	lowerShadow, lowerHighlight := toneRange(planes, image.Rect(30, 68, 82, 100))
	// Darkness in only one half of the face is more likely a mask or sunglasses than a shadow.
	shadow := max(upperShadow, lowerShadow)
	highlight := max(upperHighlight, lowerHighlight)
	gamma := 1.0
	if shadow < minShadow*highlight {
		gamma = max(math.Log(minShadow)/math.Log(shadow/highlight), minGamma)
	}
	target := max(highlight/tonesPerLevel, minHighlight)
	for tone := range curve {
		curve[tone] = uint8(min(target*math.Pow(float64(tone)/highlight, gamma)+0.5, 255))
	}
	return curve
}

// toneRange gives the 30th and 90th percentiles of the brightest channel in an area.
func toneRange(planes *[3][side * side]uint16, area image.Rectangle) (shadow, highlight float64) {
	var counts [tones]int
	for y := area.Min.Y; y < area.Max.Y; y++ {
		for i := y*side + area.Min.X; i < y*side+area.Max.X; i++ {
			counts[max(planes[0][i], planes[1][i], planes[2][i])/toneStep]++
		}
	}
	percentile := func(percent int) float64 {
		tone := 0
		for below := counts[0]; below < area.Dx()*area.Dy()*percent/100; below += counts[tone] {
			tone++
		}
		return float64(tone + 1)
	}
	return percentile(30), percentile(90)
}

// Mirror flips an aligned face from left to right.
func Mirror(in *verifier.Input) {
	for y := range side {
		for x := range side / 2 {
			left, right := (*[3]uint8)(in[3*(y*side+x):]), (*[3]uint8)(in[3*(y*side+side-1-x):])
			*left, *right = *right, *left
		}
	}
}
