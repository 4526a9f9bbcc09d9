package detect

import (
	"image"
	"math/rand/v2"
	"slices"
	"testing"

	"gocv.io/x/gocv"

	"facegate/detect/picture"
	"facegate/internal/face"
	"facegate/internal/testkit/check"
)

func blur(img *gocv.Mat) { gocv.GaussianBlur(*img, img, image.Point{}, 6, 6, gocv.BorderDefault) }

func addNoise(img *gocv.Mat, spread float64, seed uint64) {
	rng, pixels := rand.New(rand.NewPCG(seed, 1)), check.Value(img.DataPtrUint8())
	for i, v := range pixels {
		pixels[i] = uint8(min(max(float64(v)+0.5+spread*rng.NormFloat64(), 0), 255))
	}
}

func TestSpoiltPhotosGetTheirFlaw(t *testing.T) {
	d := withYuNet(t)
	for name, c := range map[string]struct {
		spoil func(*gocv.Mat)
		want  Flaw
	}{
		"tiny": {func(m *gocv.Mat) {
			gocv.Resize(*m, m, image.Point{}, 0.2, 0.2, gocv.InterpolationArea)
		}, TooSmall},
		"out of focus":      {blur, Blurred},
		"blurred and noisy": {func(m *gocv.Mat) { blur(m); addNoise(m, 3, 1) }, Blurred},
		"dark":              {func(m *gocv.Mat) { m.MultiplyFloat(0.07) }, TooDark},
		"dim":               {func(m *gocv.Mat) { m.MultiplyFloat(0.4) }, ""},
	} {
		for i, photo := range photos(t, "gt_db/s0[1-4]/01.jpg", 1) {
			faces := check.Value(d.Find(changed(t, photo, c.spoil)))
			if len(faces) != 1 {
				t.Errorf("%s photo %d: %d faces", name, i, len(faces))
			} else if faces[0].Flaw != c.want {
				t.Errorf("%s photo %d: flaw %q, want %q", name, i, faces[0].Flaw, c.want)
			}
		}
	}
}

func TestOrdinaryPhotosHaveNoFlaw(t *testing.T) {
	d := withYuNet(t)
	for i, photo := range slices.Concat(photos(t, "lfw-test/*/*", 50), photos(t, "nuaa/live/*/*", 20)) {
		if faces := check.Value(d.Find(photo)); !slices.ContainsFunc(faces, func(f Face) bool { return f.Flaw == "" }) {
			t.Errorf("photo %d: none of its %d faces is sound", i, len(faces))
		}
	}
	for i, photo := range photos(t, "CroppedYale/*/*A?0[0-5]?E?[0-2]?.pgm", 5) {
		if f := Cropped(picture.Grey(photo)); f.Flaw != "" || !f.Crop.Assumed {
			t.Errorf("cropped photo %d: flaw %q", i, f.Flaw)
		}
	}
}

func TestYawIgnoresRollAndSize(t *testing.T) {
	profile := face.Landmarks{{X: 30, Y: 28}, {X: 40, Y: 28}, {X: 46, Y: 41}, {X: 31, Y: 54}, {X: 39, Y: 54}}
	for _, degrees := range []float64{0, 30, -75} {
		move := face.About(face.Point{X: 5}, 3, 3, degrees)
		frontal, side := yawOf(move.Landmarks(face.Canonical)), yawOf(move.Landmarks(profile))
		if frontal > 0.02 || side <= maxYaw {
			t.Errorf("tilted %v degrees: turns of %.2f and %.2f", degrees, frontal, side)
		}
	}
}

func TestCroppedRefusesWhatIsNoFace(t *testing.T) {
	flat := image.NewGray(image.Rect(0, 0, 84, 96))
	black := Cropped(flat).Flaw
	flat.Pix = slices.Repeat([]byte{128}, len(flat.Pix))
	got := []Flaw{
		Cropped(&image.Gray{}).Flaw, Cropped(image.NewGray(image.Rect(0, 0, 1, 1))).Flaw, black, Cropped(flat).Flaw,
	}
	if want := []Flaw{TooSmall, TooSmall, TooDark, Blurred}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAProfileIsTurnedAway(t *testing.T) {
	var flaws []Flaw
	for _, f := range check.Value(withYuNet(t).Find(photos(t, "lfw-test/Cori_Enghusen/*", 1)[0])) {
		flaws = append(flaws, f.Flaw)
	}
	if slices.Sort(flaws); !slices.Equal(flaws, []Flaw{"", TurnedAway}) {
		t.Errorf("got %q, want one sound face and one in profile", flaws)
	}
}

func TestTheVerifierNeedsLessLight(t *testing.T) {
	photo := photos(t, "CroppedYale/yaleB01/*A+000E+00.pgm", 1)[0]
	for gain, want := range map[float32][2]Flaw{1: {"", ""}, 0.08: {TooDark, ""}, 0.02: {TooDark, TooDark}} {
		f := CroppedPhoto(changed(t, photo, func(m *gocv.Mat) { m.MultiplyFloat(gain) }))
		if got := [2]Flaw{f.FlawFor(false), f.FlawFor(true)}; got != want {
			t.Errorf("at a gain of %g: %q, want %q", gain, got, want)
		}
	}
}
