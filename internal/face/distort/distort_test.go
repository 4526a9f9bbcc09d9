package distort_test

import (
	"bytes"
	"image"
	"math"
	"math/rand/v2"
	"testing"

	"facegate/internal/face"
	"facegate/internal/face/distort"
)

func plain(width, height int, grey uint8) *image.Gray {
	img := image.NewGray(image.Rect(0, 0, width, height))
	copy(img.Pix, bytes.Repeat([]byte{grey}, len(img.Pix)))
	return img
}

// changed counts the pixels that differ, and bounds them.
func changed(before, after *image.Gray) (count int, bounds image.Rectangle) {
	for y := range before.Rect.Dy() {
		for x := range before.Rect.Dx() {
			if before.GrayAt(x, y) != after.GrayAt(x, y) {
				count++
				bounds = bounds.Union(image.Rect(x, y, x+1, y+1))
			}
		}
	}
	return count, bounds
}

func TestWarpCarriesAPointWhereTheMapSays(t *testing.T) {
	img := plain(21, 21, 0)
	img.Pix[img.PixOffset(14, 10)] = 255
	for name, test := range map[string]struct {
		move face.Affine
		want image.Point
	}{
		"shift":   {move: face.Shift(2, -3), want: image.Pt(16, 7)},
		"turn":    {move: face.About(distort.Centre(img), 1, 1, 90), want: image.Pt(10, 14)},
		"stretch": {move: face.About(distort.Centre(img), 1.5, 1, 0), want: image.Pt(16, 10)},
	} {
		if got := distort.Warp(img, test.move).GrayAt(test.want.X, test.want.Y).Y; got != 255 {
			t.Errorf("%s: grey at %v is %d, want 255", name, test.want, got)
		}
	}
}

func TestCorruptAndPatchChangeTheirShare(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	img := plain(84, 96, 255)
	for name, apply := range map[string]func(*image.Gray, float64, *rand.Rand) *image.Gray{
		"Corrupt": distort.Corrupt, "Patch": distort.Patch,
	} {
		for _, share := range []float64{0, rng.Float64(), rng.Float64(), 0.5, 1} {
			count, _ := changed(img, apply(img, share, rng))
			if got := float64(count) / float64(len(img.Pix)); math.Abs(got-share) > 0.02 {
				t.Errorf("%s(%.2f) changed %.2f of the pixels", name, share, got)
			}
		}
	}
}

func TestBandCoversItsRowsWithinItsGreys(t *testing.T) {
	img := plain(60, 40, 255).SubImage(image.Rect(0, 0, 30, 40)).(*image.Gray)
	covered := distort.Band(img, 0.25, 0.5, 10, 40, rand.New(rand.NewPCG(1, 1)))
	if count, bounds := changed(img, covered); count != 300 || bounds != image.Rect(0, 10, 30, 20) {
		t.Errorf("changed %d pixels in %v", count, bounds)
	}
	for _, grey := range covered.Pix[10*covered.Stride : 20*covered.Stride] {
		if grey < 10 || grey > 40 {
			t.Fatalf("grey %d in the band", grey)
		}
	}
}
