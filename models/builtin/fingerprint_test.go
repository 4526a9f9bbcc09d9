package builtin

import (
	"flag"
	"image"
	"image/draw"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"facegate/detect/landmarks"
	"facegate/internal/face"
	"facegate/internal/face/distort"
	"facegate/internal/testkit/check"
	"facegate/internal/testkit/fixture"
	"facegate/internal/testkit/texture"
	"facegate/models/pinned"
)

var update = flag.Bool("update", false, "rewrite the reference files, which makes every stored template stale")

// features takes synthetic faces down each path to a template: detected, cropped, and speckled.
func features() (values []byte) {
	crop := face.Whole(texture.Face(1))
	found, _ := landmarks.Builtin().Refine(crop.Image)
	for i, p := range found {
		const stepsPerPixel = 8
		values = append(values,
			byte(int(math.Round(stepsPerPixel*(p.X-landmarks.Start[i].X)))),
			byte(int(math.Round(stepsPerPixel*(p.Y-landmarks.Start[i].Y)))))
	}
	speckled := distort.Corrupt(texture.Face(2), 0.3, rand.New(rand.NewPCG(1, 1)))
	for _, crop := range []face.Crop{{Image: crop.Image, Landmarks: landmarks.Start}, crop, face.Whole(speckled)} {
		values = append(values, Params().Enrol(crop).Template[:]...)
	}
	return values
}

// compare fails if the features are further from the reference file than rounding explains.
func compare(t *testing.T, file string, got, want []byte, tolerance float64) {
	if *update {
		check.OK(t, os.WriteFile(file, got, 0o644))
		return
	}
	const remedy = "if that is meant, run this test with -update, which makes every stored template stale"
	if len(got) != len(want) {
		t.Fatalf("the features have %d bytes, not %d; %s", len(got), len(want), remedy)
	}
	var squares float64
	for i := range got {
		squares += math.Pow(float64(int8(got[i]-want[i])), 2)
	}
	if mean := squares / float64(len(got)); mean > tolerance {
		t.Errorf("the features have changed, by a mean square of %.3f; %s", mean, remedy)
	}
}

func TestTheFingerprintCoversTheFeatures(t *testing.T) {
	// Fused multiply-adds move a few values by one step.
	compare(t, "reference.bin", features(), reference, 0.005)
}

func TestTheVerifierFingerprintCoversItsFeatures(t *testing.T) {
	params, err := Open(fixture.Data(t, "models"))
	check.OK(t, err)
	// One face is cropped and in shadow, and the other is detected, in colour and masked.
	rng := rand.New(rand.NewPCG(1, 1))
	dark := face.Whole(distort.Relight(face.Whole(texture.Face(1)), 80, 0.1, rng))
	masked := face.Crop{Image: texture.Face(2), Landmarks: landmarks.Start}
	masked.Color = image.NewRGBA(masked.Image.Rect)
	draw.Draw(masked.Color, masked.Color.Rect, masked.Image, image.Point{}, draw.Src)
	got := slices.Concat(params.Enrol(dark).Verifier[:], params.Enrol(distort.Mask(masked, rng)).Verifier[:])
	// One grey level in the input moves many of the network's rounded activations.
	compare(t, "verifier-reference.bin", got, verifierReference, 4)
}

func TestOpenFindsTheVerifierOnceItIsThere(t *testing.T) {
	dir := t.TempDir()
	if params, err := Open(dir); err != nil || params != Params() {
		t.Fatalf("an empty folder gave other parameters, or %v", err)
	}
	path := filepath.Join(dir, pinned.MBF.Name)
	check.OK(t, os.WriteFile(path, []byte("cut short"), 0o600))
	if _, err := Open(dir); err == nil {
		t.Error("a damaged verifier gave no error")
	}
	check.OK(t, os.WriteFile(path, check.Value(os.ReadFile(fixture.Data(t, "models", pinned.MBF.Name))), 0o600))
	if params, err := Open(dir); err != nil || params.Verifier == nil {
		t.Errorf("the verifier was not loaded: %v", err)
	}
}

func TestTheFirstReleasesTemplatesStayValid(t *testing.T) {
	if got := Fingerprint(); got != firstFingerprint {
		t.Errorf("the fingerprint is %s: models of the first release now need a migration", got)
	}
}
