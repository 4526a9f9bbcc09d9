package landmarks

import (
	"image"
	"math"
	"math/rand/v2"
	"testing"
)

func TestSplitAddsUpToTheGradient(t *testing.T) {
	const h = math.Sqrt2 / 2
	units := [directions][2]float32{{1, 0}, {-1, 0}, {0, 1}, {0, -1}, {h, h}, {-h, h}, {h, -h}, {-h, -h}}
	for dx := -255; dx <= 255; dx += 15 {
		for dy := -255; dy <= 255; dy += 17 {
			axis, along, diagonal, across := split(dx, dy)
			x, y := along*units[axis][0]+across*units[diagonal][0], along*units[axis][1]+across*units[diagonal][1]
			if along < 0 || across < 0 || math.Hypot(float64(x)-float64(dx), float64(y)-float64(dy)) > 1e-3 {
				t.Fatalf("(%d, %d) became (%v, %v)", dx, dy, x, y)
			}
		}
	}
}

func TestBlankAndNoiseAreNoFace(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for _, levels := range []int{1, 4, 32, 256} {
		img := image.NewGray(image.Rect(0, 0, Side, Side))
		for i := range img.Pix {
			img.Pix[i] = uint8(rng.IntN(levels))
		}
		if points, probability := Builtin().Refine(img); !(probability < 0.5) || math.IsNaN(points[0].X) {
			t.Errorf("noise of %d levels: landmarks %v, probability %v", levels, points, probability)
		}
	}
}
