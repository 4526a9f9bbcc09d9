// Package distort degrades pictures of faces in the ways that a recogniser should withstand.
// Every function returns a new picture and leaves its argument, which starts at (0, 0), alone.
package distort

import (
	"image"
	"math"
	"math/rand/v2"

	"facegate/internal/face"
)

// Centre is the middle of a picture, to turn or stretch it about with face.About.
func Centre(img *image.Gray) face.Point {
	return face.Point{X: float64(img.Rect.Dx()-1) / 2, Y: float64(img.Rect.Dy()-1) / 2}
}

// Warp carries what img shows at p to move.Apply(p). The size stays, and the border is replicated.
func Warp(img *image.Gray, move face.Affine) *image.Gray {
	warped := image.NewGray(img.Rect)
	face.Sample(warped, img, move.Inverse())
	return warped
}

// Corrupt replaces a share of the pixels, from 0 to 1, with uniformly random values.
func Corrupt(img *image.Gray, share float64, rng *rand.Rand) *image.Gray {
	corrupted := clone(img)
	pixels := len(corrupted.Pix)
	for _, i := range rng.Perm(pixels)[:int(math.Round(share*float64(pixels)))] {
		corrupted.Pix[i] = uint8(rng.UintN(256))
	}
	return corrupted
}

// Band covers the rows between two fractions of the height, as sunglasses or a scarf would.
func Band(img *image.Gray, top, bottom, dark, light float64, rng *rand.Rand) *image.Gray {
	height := float64(img.Rect.Dy())
	return Cover(img, image.Rect(0, int(top*height), img.Rect.Dx(), int(bottom*height)), dark, light, rng)
}

// Patch covers a share of the area, from 0 to 1, with a rectangle of the picture's shape in a random place.
func Patch(img *image.Gray, share float64, rng *rand.Rand) *image.Gray {
	side := func(whole int) (from, to int) {
		length := int(math.Round(math.Sqrt(share) * float64(whole)))
		from = rng.IntN(whole - length + 1)
		return from, from + length
	}
	left, right := side(img.Rect.Dx())
	top, bottom := side(img.Rect.Dy())
	return Cover(img, image.Rect(left, top, right, bottom), 0, 255, rng)
}

// Cover hides an area behind a random cloth, whose greys lie between dark and light.
// The cloth has edges of its own, as a plain fill would be too easy for a method based on gradients.
func Cover(img *image.Gray, area image.Rectangle, dark, light float64, rng *rand.Rand) *image.Gray {
	const steepest = 0.6 // radians per pixel
	var waves [2]face.Point
	for i := range waves {
		waves[i] = face.Point{X: steepest * rng.Float64(), Y: steepest * rng.Float64()}
	}
	waves[1].Y = -waves[1].Y

	covered := clone(img)
	area = area.Intersect(covered.Rect)
	for y := area.Min.Y; y < area.Max.Y; y++ {
		for x := area.Min.X; x < area.Max.X; x++ {
			shade := 0.5
			for _, wave := range waves {
				shade += math.Sin(wave.X*float64(x)+wave.Y*float64(y)) / 4
			}
			covered.Pix[covered.PixOffset(x, y)] = uint8(dark + (light-dark)*shade)
		}
	}
	return covered
}

func clone(img *image.Gray) *image.Gray {
	copied := image.NewGray(img.Rect)
	for y := range img.Rect.Dy() {
		copy(copied.Pix[y*copied.Stride:][:copied.Stride], img.Pix[y*img.Stride:])
	}
	return copied
}
