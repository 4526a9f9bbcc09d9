package eval

import (
	"image"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"facegate/internal/face"
)

// scene is white, and holds a face of 84x96 pixels with a black dot 20 to the right of its middle.
func scene() (crop face.Crop, frame image.Rectangle) {
	img := &image.Gray{Pix: slices.Repeat([]uint8{255}, 200*200), Stride: 200, Rect: image.Rect(0, 0, 200, 200)}
	frame = image.Rect(0, 0, 84, 96).Add(image.Pt(30, 70))
	img.Pix[img.PixOffset(92, 118)] = 0
	return face.Crop{
		Image: img, Landmarks: face.Shift(30, 70).Landmarks(face.Whole(&image.Gray{Rect: frame}).Landmarks),
	}, frame
}

func TestDistortionsFollowTheFaceWithinAScene(t *testing.T) {
	crop, frame := scene()
	dot := image.Rect(92, 118, 93, 119)
	for text, want := range map[string]image.Rectangle{
		"":                  dot,
		"shift=10":          dot.Add(image.Pt(8, 10)),
		"turn=90":           dot.Add(image.Pt(-20, 20)),
		"scale=1.5x1":       dot.Add(image.Pt(10, 0)),
		"turn=90,scale=1x2": dot.Add(image.Pt(-20, 40)),
		"corrupt=40..60":    frame,
		"patch=100":         frame,
		"scarf":             image.Rect(30, 127, 114, 166).Union(dot),
		"sunglasses":        image.Rect(30, 83, 114, 110).Union(dot),
	} {
		distortion, err := ParseDistortion(text)
		if err != nil {
			t.Fatal(err)
		}
		var got image.Rectangle
		for i, grey := range distortion.apply(crop, rand.New(rand.NewPCG(1, 1))).Image.Pix {
			if grey < 220 {
				got = got.Union(image.Rect(i%200, i/200, i%200+1, i/200+1))
			}
		}
		if !got.In(want.Inset(-2)) || !want.In(got.Inset(-2)) {
			t.Errorf("%q darkens %v, want %v", text, got, want)
		}
	}
}

func TestBadDistortionsNameTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"blur=2": "none of shift=", "scarf=1": "none of", "turn": "from -180 to 180", "corrupt=101": "from 0 to 100",
		"scale=0": "from 0.25 to 4", "shift=NaN": "from -100 to 100", "scale=1,2": `distortion "2"`,
	} {
		if _, err := ParseDistortion(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}
