package recognize_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"facegate/models/builtin"
	"facegate/recognize"
)

// ordinary is the evidence of a good face whose blocks match no better than its rivals' do.
func ordinary(rng *rand.Rand) recognize.Evidence {
	about := func(centre, spread float32) float32 { return centre + spread*(2*rng.Float32()-1) }
	gain := about(0.02, 0.01)
	return recognize.Evidence{
		Own:        recognize.Support{Gain: gain, View: about(0.15, 0.03), Mean: about(0.14, 0.03)},
		Rival:      recognize.Support{Cosine: about(0.35, 0.15), Gain: 0.03, View: 0.17, Mean: 0.16},
		Background: recognize.Support{Gain: about(0.06, 0.02), View: about(0.18, 0.03)},
		UpperGain:  gain, LowerGain: gain,
		Commonness:    [2]float32{about(0.44, 0.08), about(0.44, 0.08)},
		EmbeddingNorm: about(1.35, 0.2), People: 1 + rng.IntN(1000)>>rng.IntN(10),
	}
}

var base = builtin.Params().Scorer.Calibration.Base

func decide(e recognize.Evidence) recognize.Match {
	return builtin.Params().Scorer.Decide([]recognize.Candidate{{Evidence: e}})
}

func TestScoreRisesWithTheCosineAndALowOneNeverClears(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 500 {
		e := ordinary(rng)
		last := math.Inf(-1)
		for e.Own.Cosine = -1; e.Own.Cosine < 0.9; e.Own.Cosine += 0.05 {
			score := decide(e).Score
			if e.Own.Cosine < 0.5 && score > base-2 || e.Own.Cosine > 0.5 && score < last {
				t.Fatalf("%+v scores %.1f, after %.1f with a lower cosine", e, score, last)
			}
			last = score
		}
	}
}

func TestBlocksCannotAdmitAFaceThatTheDescriptorClearlyRejects(t *testing.T) {
	e := ordinary(rand.New(rand.NewPCG(1, 1)))
	e.Own = recognize.Support{Cosine: 0.45, Gain: 0.4, View: 0.6, Mean: 0.6}
	e.UpperGain, e.LowerGain = 0.4, 0.4
	for norm, want := range map[float32]bool{1.4: false, 0.8: true} {
		e.EmbeddingNorm = norm
		if decide(e).Clears(base) != want {
			t.Errorf("at norm %g: %+v", norm, decide(e))
		}
	}
}
