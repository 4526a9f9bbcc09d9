package baseline

import (
	"math"
	"math/rand/v2"
	"testing"

	"facegate/internal/face"
	"facegate/internal/face/distort"
)

func TestImpulsesAreRemovedAndACleanPictureIsLeftAlone(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 1))
	for person, share := range []float64{0.1, 0.3, 0.5} {
		clean := portrait(person, rng)
		if withoutImpulses(clean) != clean {
			t.Error("a clean picture is changed")
		}
		noisy := distort.Corrupt(clean, share, rng)
		var before, after float64
		want := cut(face.Whole(clean))
		spoilt, mended := cut(face.Whole(noisy)), cut(face.Whole(withoutImpulses(noisy)))
		for i := range want {
			before += math.Abs(float64(spoilt[i]) - float64(want[i]))
			after += math.Abs(float64(mended[i]) - float64(want[i]))
		}
		if after > before/3 {
			t.Errorf("with %.0f%% corrupted, the error falls only from %.0f to %.0f", 100*share, before, after)
		}
	}
}
