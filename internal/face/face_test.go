package face

import (
	"image"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func near(a, b Landmarks) bool {
	return slices.EqualFunc(a[:], b[:], func(p, q Point) bool { return math.Hypot(p.X-q.X, p.Y-q.Y) < 1e-9 })
}

func TestTransformsComposeInvertAndAreRecovered(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 200 {
		scale := 0.2 + 3*rng.Float64()
		similar := About(Point{X: 99 * rng.Float64(), Y: 9}, scale, scale, 360*rng.Float64())
		skewed := About(Point{}, 0.5+rng.Float64(), 2, 30).Then(Shift(rng.NormFloat64(), 7))
		moved := similar.Landmarks(Canonical)
		if !near(similar.Then(skewed).Landmarks(Canonical), skewed.Landmarks(moved)) ||
			!near(skewed.Then(skewed.Inverse()).Landmarks(Canonical), Canonical) {
			t.Fatalf("%v and %v do not compose or invert", similar, skewed)
		}
		pose := Crop{Landmarks: moved}.Pose()
		if !near(pose.Landmarks(Canonical), moved) || math.Abs(pose.Scale()-scale) > 1e-9 {
			t.Fatalf("the pose of landmarks moved by %v is %v", similar, pose)
		}
	}
}

func TestSample(t *testing.T) {
	src := &image.Gray{Pix: []uint8{0, 100, 200, 40, 20, 120, 220, 60}, Stride: 4, Rect: image.Rect(0, 0, 4, 2)}
	for name, c := range map[string]struct {
		toSource Affine
		want     []uint8
	}{
		"copies":                {toSource: Identity, want: []uint8{0, 100, 200, 40}},
		"interpolates":          {toSource: Shift(0.5, 0.5), want: []uint8{60, 160, 130}},
		"replicates the border": {toSource: Shift(2, -9), want: []uint8{200, 40, 40, 40}},
		"averages a reduction":  {toSource: Resize(2, 2), want: []uint8{60, 130}},
	} {
		dst := image.NewGray(image.Rect(0, 0, len(c.want), 1))
		Sample(dst, src, c.toSource)
		if !slices.Equal(dst.Pix, c.want) {
			t.Errorf("%s: got %v, want %v", name, dst.Pix, c.want)
		}
	}
}

func TestSampleStaysInsideThePictureWhateverTheLandmarks(t *testing.T) {
	src := &image.Gray{Pix: []uint8{77}, Stride: 1, Rect: image.Rect(0, 0, 1, 1)}
	dst := image.NewGray(image.Rect(0, 0, 3, 3))
	for _, landmarks := range []Landmarks{{}, {{X: 1e30, Y: -1e30}}, {{X: math.NaN()}}, Canonical} {
		Sample(dst, src, Crop{Landmarks: landmarks}.Pose())
		if slices.Min(dst.Pix) != 77 || slices.Max(dst.Pix) != 77 {
			t.Errorf("landmarks %v gave %v", landmarks, dst.Pix)
		}
	}
}
