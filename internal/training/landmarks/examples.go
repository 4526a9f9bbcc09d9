package main

import (
	"image"
	"math"
	"math/rand/v2"

	"facegate/detect/landmarks"
	"facegate/internal/face"
)

// An example is one of the regressor's pictures, with the current estimate of its landmarks and their label.
type example struct {
	img       *image.Gray
	at, truth face.Landmarks
}

// newExample shows the place of some landmarks as badly as a detector may frame it, and as a poor camera may see it.
// A jitter of 1 is about the cascade's.
func newExample(photo *image.Gray, place face.Landmarks, jitter, logAspect float64, rng *rand.Rand) example {
	const middle = (landmarks.Side - 1) / 2.0
	zoom := math.Exp(0.11 * jitter * rng.NormFloat64())
	mirror := float64(1 - 2*rng.IntN(2))
	widen := math.Exp(logAspect / 2)
	toPhoto := face.About(face.Point{X: middle, Y: middle}, mirror*zoom, zoom, 11*jitter*rng.NormFloat64()).
		Then(face.Shift(4*jitter*rng.NormFloat64(), 3.5*jitter*rng.NormFloat64())).
		Then(face.About(face.Point{X: middle, Y: middle}, 1/widen, widen, 0)).
		Then(face.Similarity(landmarks.Start, place))
	truth := toPhoto.Inverse().Landmarks(place)
	if mirror < 0 {
		truth = swapSides(truth)
	}
	img := square(landmarks.Side)
	face.Sample(img, photo, toPhoto)
	if rng.IntN(3) == 0 {
		soften(img, 0.45+0.4*rng.Float64())
	}
	if rng.IntN(2) == 0 {
		relight(img, rng)
	}
	return example{img: img, at: landmarks.Start, truth: truth}
}

func square(side int) *image.Gray { return image.NewGray(image.Rect(0, 0, side, side)) }

// soften reduces a picture and enlarges it again.
func soften(img *image.Gray, factor float64) {
	small := square(int(math.Ceil(landmarks.Side * factor)))
	face.Sample(small, img, face.Resize(1/factor, 1/factor))
	face.Sample(img, small, face.Resize(factor, factor))
}

// relight dims a picture, lights it from one side, and adds sensor noise.
func relight(img *image.Gray, rng *rand.Rand) {
	gain := 0.2 + 0.9*rng.Float64()
	slopeX, slopeY := 1.2*rng.NormFloat64(), 0.6*rng.NormFloat64()
	noise := 3 * rng.Float64()
	for i, v := range img.Pix {
		x, y := float64(i%landmarks.Side)/landmarks.Side-0.5, float64(i/landmarks.Side)/landmarks.Side-0.5
		img.Pix[i] = uint8(min(max(float64(v)*gain*math.Exp(slopeX*x+slopeY*y)+noise*rng.NormFloat64(), 0), 255))
	}
}

// faceExamples makes several examples of each photo's largest face.
func faceExamples(photos []labelledPhoto, each int, rng *rand.Rand) []example {
	var examples []example
	for _, l := range photos {
		for range each {
			examples = append(examples, newExample(l.photo, l.faces[0], 0.3+rng.Float64(), 0.04*rng.NormFloat64(), rng))
		}
	}
	return examples
}

// negativeExamples makes examples of places that are no face: the cascade's false proposals, and some at random.
func negativeExamples(photos []labelledPhoto, rng *rand.Rand) []example {
	var examples []example
	for _, l := range photos {
		places := l.negatives
		for range 4 {
			size := l.photo.Rect.Size()
			scale := 0.5 + 1.5*rng.Float64()
			place := face.Shift(-32, -40).Then(face.Affine{
				XX: scale, X: rng.Float64() * float64(size.X), YY: scale, Y: rng.Float64() * float64(size.Y),
			}).Landmarks(face.Canonical)
			if !l.nearFace(place) {
				places = append(places, place)
			}
		}
		for _, place := range places {
			examples = append(examples, newExample(l.photo, place, 0.3, 0, rng))
		}
	}
	return examples
}
