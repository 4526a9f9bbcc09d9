package distort_test

import (
	"image"
	"math/rand/v2"
	"slices"
	"testing"

	"facegate/internal/face"
	"facegate/internal/face/distort"
	"facegate/internal/testkit/texture"
)

func TestStrongerDistortionsChangeMoreAndSpareTheOriginal(t *testing.T) {
	img := texture.Face(1)
	for name, apply := range map[string]func(strength float64, rng *rand.Rand) *image.Gray{
		"Relight": func(s float64, rng *rand.Rand) *image.Gray {
			return distort.Relight(face.Whole(img), 25*s, 0.1, rng)
		},
		"Stripes": func(s float64, rng *rand.Rand) *image.Gray { return distort.Stripes(face.Whole(img), s/5, rng) },
		"Expose":  func(s float64, rng *rand.Rand) *image.Gray { return distort.Expose(img, 1, s, rng) },
		"Blur":    func(s float64, _ *rand.Rand) *image.Gray { return distort.Blur(img, 1+s) },
		"Ripple":  func(s float64, rng *rand.Rand) *image.Gray { return distort.Ripple(img, s, rng) },
	} {
		mild := texture.Difference(img, apply(1, rand.New(rand.NewPCG(1, 1))))
		strong := texture.Difference(img, apply(4, rand.New(rand.NewPCG(1, 1))))
		if mild == 0 || strong <= mild || !slices.Equal(img.Pix, texture.Face(1).Pix) {
			t.Errorf("%s changes the picture by %.1f, and by %.1f when stronger", name, mild, strong)
		}
	}
}
