package main

import (
	"image"
	"math"
	"math/rand/v2"

	"facegate/detect"
	"facegate/detect/landmarks"
	"facegate/detect/picture"
	"facegate/internal/face"
)

// teach has YuNet label the photos.
func teach(models string, files []string) ([]detect.Lesson, error) {
	teacher, err := detect.OpenTeacher(models)
	if err != nil {
		return nil, err
	}
	defer teacher.Close()
	var lessons []detect.Lesson
	for _, file := range files {
		img, err := picture.Read(file)
		if err != nil {
			return nil, err
		}
		lesson, err := teacher.Teach(img)
		img.Close()
		if err != nil {
			return nil, err
		}
		if len(lesson.Faces) > 0 {
			lessons = append(lessons, lesson)
		}
	}
	return lessons, nil
}

// An example is one of the regressor's pictures, with the marks as far as they have been moved.
type example struct {
	img       *image.Gray
	at, truth face.Landmarks
}

// newExample shows the place of some marks as badly as a detector may frame it, and as a poor camera may see it.
// A sloppiness of 1 is about the cascade's.
func newExample(photo *image.Gray, place face.Landmarks, sloppiness float64, rng *rand.Rand) example {
	const middle = (landmarks.Side - 1) / 2.0
	zoom := math.Exp(0.11 * sloppiness * rng.NormFloat64())
	mirror := float64(1 - 2*rng.IntN(2))
	toPhoto := face.About(face.Point{X: middle, Y: middle}, mirror*zoom, zoom*math.Exp(0.04*rng.NormFloat64()), 11*sloppiness*rng.NormFloat64()).
		Then(face.Shift(4*sloppiness*rng.NormFloat64(), 3.5*sloppiness*rng.NormFloat64())).
		Then(face.Similarity(landmarks.Start, place))
	truth := toPhoto.Inverse().Landmarks(place)
	if mirror < 0 {
		truth = face.Landmarks{truth[1], truth[0], truth[2], truth[4], truth[3]}
	}
	img := square(landmarks.Side)
	face.Sample(img, photo, toPhoto)
	if rng.IntN(3) == 0 {
		soften(img, 0.45+0.4*rng.Float64())
	}
	if rng.IntN(2) == 0 {
		relight(img, rng)
	}
	return example{img, landmarks.Start, truth}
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
	gain, slopeX, slopeY, noise := 0.2+0.9*rng.Float64(), 1.2*rng.NormFloat64(), 0.6*rng.NormFloat64(), 3*rng.Float64()
	for i, v := range img.Pix {
		x, y := float64(i%landmarks.Side)/landmarks.Side-0.5, float64(i/landmarks.Side)/landmarks.Side-0.5
		img.Pix[i] = uint8(min(max(float64(v)*gain*math.Exp(slopeX*x+slopeY*y)+noise*rng.NormFloat64(), 0), 255))
	}
}

// faceExamples makes several examples of each photo's largest face.
func faceExamples(lessons []detect.Lesson, each int, rng *rand.Rand) []example {
	var examples []example
	for _, lesson := range lessons {
		for range each {
			examples = append(examples, newExample(lesson.Photo, lesson.Faces[0], 0.3+rng.Float64(), rng))
		}
	}
	return examples
}

// decoyExamples makes examples of places that are no face: those that fooled the cascade, and some at random.
func decoyExamples(lessons []detect.Lesson, rng *rand.Rand) []example {
	var examples []example
	for _, lesson := range lessons {
		places := lesson.Decoys
		for range 4 {
			size := lesson.Photo.Rect.Size()
			scale := 0.5 + 1.5*rng.Float64()
			place := face.Shift(-32, -40).Then(face.Affine{
				XX: scale, X: rng.Float64() * float64(size.X), YY: scale, Y: rng.Float64() * float64(size.Y),
			}).Landmarks(face.Canonical)
			if !lesson.NearFace(place) {
				places = append(places, place)
			}
		}
		for _, place := range places {
			examples = append(examples, newExample(lesson.Photo, place, 0.3, rng))
		}
	}
	return examples
}
