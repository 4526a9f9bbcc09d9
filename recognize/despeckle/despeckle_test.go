package despeckle

import (
	"math/rand/v2"
	"testing"

	"facegate/internal/face"
	"facegate/internal/face/distort"
	"facegate/internal/testkit/texture"
)

func TestSpecklesAreRepairedAndCleanPicturesLeftAlone(t *testing.T) {
	for seed := range uint64(6) {
		rng := rand.New(rand.NewPCG(seed, 1))
		img := texture.Face(seed)
		if noisy := distort.Expose(img, 1, 5, rng); Clean(face.Whole(noisy)) != noisy {
			t.Errorf("seed %d: sensor noise was taken for speckles", seed)
		}
		speckled := distort.Corrupt(img, 0.1+0.08*float64(seed), rng)
		before, after := texture.Difference(img, speckled), texture.Difference(img, Clean(face.Whole(speckled)))
		if after > before/3 {
			t.Errorf("seed %d: the error went from %.1f to %.1f grey levels", seed, before, after)
		}
	}
}
