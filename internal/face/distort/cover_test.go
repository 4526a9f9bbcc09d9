package distort_test

import (
	"image"
	"image/color"
	"image/draw"
	"math/rand/v2"
	"testing"

	"facegate/internal/face"
	"facegate/internal/face/distort"
)

// redFace has the canonical landmarks, in a picture of one colour.
func redFace() face.Crop {
	img := image.NewRGBA(image.Rect(0, 0, 64, 80))
	draw.Draw(img, img.Rect, image.NewUniform(color.RGBA{R: 200, G: 20, A: 255}), image.Point{}, draw.Src)
	return face.Crop{Image: plain(64, 80, 77), Color: img, Landmarks: face.Canonical}
}

func TestAMaskHidesTheNoseAndMouthAndSunglassesTheEyes(t *testing.T) {
	crop := redFace()
	for seed := range uint64(30) {
		rng := rand.New(rand.NewPCG(seed, 1))
		masked, shaded := distort.Mask(crop, rng), distort.Sunglasses(crop, rng)
		for i, p := range face.Canonical {
			hidden := func(c face.Crop) bool {
				return c.Color.RGBAAt(int(p.X), int(p.Y)) != redFace().Color.RGBAAt(0, 0)
			}
			if eye := i < 2; hidden(masked) == eye || hidden(shaded) != eye || hidden(crop) {
				t.Errorf("seed %d, landmark %d: hidden by the mask: %t; by sunglasses: %t",
					seed, i, hidden(masked), hidden(shaded))
			}
		}
	}
}

func TestRecolorKeepsTheHue(t *testing.T) {
	got := distort.Recolor(redFace(), plain(64, 80, 38)).Color.RGBAAt(5, 5)
	if got.R != 99 || got.G != 10 || got.B != 0 {
		t.Errorf("half the light gives %v", got)
	}
}
