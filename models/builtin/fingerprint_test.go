package builtin

import (
	"flag"
	"math"
	"math/rand/v2"
	"os"
	"testing"

	"facegate/detect/landmarks"
	"facegate/internal/face"
	"facegate/internal/face/distort"
	"facegate/internal/testkit/check"
	"facegate/internal/testkit/texture"
)

var update = flag.Bool("update", false, "rewrite reference.bin, which makes every stored template stale")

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
		values = append(values, new(Params().Template(crop))[:]...)
	}
	return values
}

func TestTheFingerprintCoversTheFeatures(t *testing.T) {
	got := features()
	if *update {
		check.OK(t, os.WriteFile("reference.bin", got, 0o644))
		return
	}
	const remedy = "if that is meant, run this test with -update, which makes every stored template stale"
	if len(got) != len(reference) {
		t.Fatalf("the features have %d bytes, not %d; %s", len(got), len(reference), remedy)
	}
	// Fused multiply-adds move a few values by one step.
	changed := 0
	for i := range got {
		difference := int(int8(got[i] - reference[i]))
		changed += difference * difference
	}
	if changed > len(got)/200 {
		t.Errorf("the features have changed, by a squared distance of %d; %s", changed, remedy)
	}
}

func TestTheFirstReleasesTemplatesStayValid(t *testing.T) {
	if got := Fingerprint(); got != firstFingerprint {
		t.Errorf("the fingerprint is %s: models of the first release now need a migration", got)
	}
}
