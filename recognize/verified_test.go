package recognize_test

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"facegate/internal/face"
	"facegate/internal/face/distort"
	"facegate/internal/testkit/check"
	"facegate/internal/testkit/fixture"
	"facegate/internal/testkit/texture"
	"facegate/models/builtin"
	"facegate/recognize"
	"facegate/recognize/region"
)

func withVerifier(t testing.TB) *recognize.Params {
	return check.Value(builtin.Open(fixture.Data(t, "models")))
}

// verifiedEvidence is that of a good, bare face with the given cosine, whose blocks match no better than its rivals'.
func verifiedEvidence(cosine float32, seed uint64) recognize.Evidence {
	rng := rand.New(rand.NewPCG(seed, 1))
	about := func(centre, spread float32) float32 { return centre + spread*(2*rng.Float32()-1) }
	e := ordinary(rng)
	e.Verifier = &recognize.VerifierEvidence{Commonness: [2]float32{about(0.15, 0.04), about(0.15, 0.04)}, Photos: 1}
	for r, norm := range [region.Count]float32{7.8, 5.8, 5.1, 5.5} {
		e.Verifier.Regions[r] = recognize.RegionEvidence{
			Cosine: cosine * about(1, 0.1), Weight: cosine * about(0.9, 0.1),
			Norm: about(norm, 0.8), EnrolledNorm: about(norm, 0.8),
		}
	}
	return e
}

func clears(e recognize.Evidence, people int) bool {
	scorer := &builtin.Params().VerifierScorer
	threshold := scorer.Calibration.Threshold(people, 1, recognize.DefaultFalseAccept)
	return scorer.Decide([]recognize.Candidate{{Evidence: e}}).Clears(threshold)
}

func TestAHighCosineAlwaysClearsAndALowOneNever(t *testing.T) {
	for seed := range uint64(300) {
		for _, people := range []int{1, 50, 10_000} {
			for cosine := float32(-1); cosine < 1; cosine += 0.05 {
				got := clears(verifiedEvidence(cosine, seed), people)
				if got && cosine < 0.28 || !got && cosine > 0.65 {
					t.Fatalf("seed %d: a cosine of %.2f among %d people clears: %t", seed, cosine, people, got)
				}
			}
		}
	}
}

func TestAnEnrolledPhotoItselfClears(t *testing.T) {
	for seed := range uint64(300) {
		e := verifiedEvidence(0.9, seed)
		e.Own = recognize.Support{Gain: 1, View: 1, Mean: 1}
		e.UpperGain, e.LowerGain = 1, 1
		if !clears(e, 1) {
			t.Fatalf("seed %d: %+v does not clear", seed, e)
		}
	}
}

func TestNobodyIsNamedWithoutTheVerifiersAgreementOrBesideALookAlike(t *testing.T) {
	e := verifiedEvidence(0.8, 1)
	e.Own = recognize.Support{Gain: 0.4, View: 0.7, Mean: 0.7}
	e.UpperGain, e.LowerGain = 0.4, 0.4
	if !clears(e, 50) {
		t.Fatal("strong evidence does not clear")
	}
	whole := &e.Verifier.Regions[region.Whole]
	e.Verifier.RivalCosine = whole.Cosine - 0.05
	if clears(e, 50) {
		t.Error("one of two look-alikes was named")
	}
	e.Verifier.RivalCosine = 0
	whole.Cosine = recognize.MinAgreement - 0.01
	if clears(e, 50) {
		t.Error("the blocks and the regions overruled the whole face")
	}
}

func TestOnePhotoWithoutItsVerifierTemplateGivesTheDecisionsOfNoVerifier(t *testing.T) {
	params := withVerifier(t)
	people := [][]recognize.Photo{{params.Enrol(found(texture.Face(0)))}, {params.Enrol(found(texture.Face(1)))}}
	if !params.NewGallery(people).Verified() {
		t.Error("the verifier is not used")
	}
	people[1][0].Verifier = nil
	mixed, plain := params.NewGallery(people), builtin.Params().NewGallery(people)
	crop := face.Whole(texture.Face(0))
	if mixed.Verified() || !reflect.DeepEqual(mixed.Match(crop), plain.Match(crop)) ||
		mixed.Threshold(1e-3) != plain.Threshold(1e-3) {
		t.Errorf("got %+v, want %+v", mixed.Match(crop), plain.Match(crop))
	}
}

func TestVerifierTemplatesKeepDirectionAndCompareByIt(t *testing.T) {
	photoAt := func(degrees float64) recognize.Photo {
		var v, mean region.Vectors
		sin, cos := math.Sincos(degrees * math.Pi / 180)
		mean[region.Whole][0] = 5
		v[region.Whole][0], v[region.Whole][1] = 5+8*float32(cos), 8*float32(sin)
		template := recognize.NewVerifierTemplate(&v, &mean)
		return recognize.Photo{Template: new(recognize.Template), Verifier: &template}
	}
	verdicts := map[float64]recognize.Verdict{30: recognize.Same, 70: recognize.Unsure, 85: recognize.Different}
	for degrees, want := range verdicts {
		got := builtin.Params().Compare(photoAt(degrees), photoAt(-10), photoAt(10))
		if got.Verdict != want || math.Abs(got.Similarity-math.Cos(degrees*math.Pi/180)) > 0.01 {
			t.Errorf("at %g degrees: %+v", degrees, got)
		}
	}
}

func TestTheVerifierShortlistsInALargeGallery(t *testing.T) {
	params := withVerifier(t)
	filler := []recognize.Photo{params.Enrol(found(texture.Face(0)))}
	people := slices.Repeat([][]recognize.Photo{filler}, 600)
	people[411] = []recognize.Photo{params.Enrol(found(texture.Face(1)))}
	gallery := params.NewGallery(people)
	turned := distort.Warp(texture.Face(1), face.About(distort.Centre(texture.Face(1)), 1, 1, 12))
	for name, crop := range map[string]face.Crop{"found": found(texture.Face(1)), "turned": face.Whole(turned)} {
		// Textures are no faces to the verifier, so the graphs' ranking of them means nothing.
		candidates := gallery.Match(crop).Candidates
		aligned := func(c recognize.Candidate) bool { return c.Person == 411 && c.Evidence.Own.Mean > 0.5 }
		if !slices.ContainsFunc(candidates, aligned) {
			t.Errorf("%s: the candidates are %+v", name, candidates)
		}
	}
}
