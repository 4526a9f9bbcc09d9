// Package texture draws seeded pictures that stand in for faces in tests which cannot use OpenCV.
package texture

import (
	"image"
	"math/rand/v2"

	"facegate/internal/face"
)

// Face is a picture of smooth blotches, the size of a tightly cropped face. A seed always gives the same one.
func Face(seed uint64) *image.Gray {
	const width, height, blotch = 84, 96, 4
	rng, coarse := rand.New(rand.NewPCG(seed, 0)), image.NewGray(image.Rect(0, 0, width/blotch, height/blotch))
	for i := range coarse.Pix {
		coarse.Pix[i] = uint8(80 + rng.IntN(100))
	}
	img := image.NewGray(image.Rect(0, 0, width, height))
	face.Sample(img, coarse, face.Resize(1.0/blotch, 1.0/blotch))
	return img
}

// Difference is the mean absolute difference of two pictures of one size, in grey levels.
func Difference(a, b *image.Gray) float64 {
	var sum int
	for i, v := range a.Pix {
		sum += int(max(v, b.Pix[i]) - min(v, b.Pix[i]))
	}
	return float64(sum) / float64(len(a.Pix))
}
