package main

import (
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"

	"facegate/detect/landmarks"
	"facegate/internal/testkit/check"
	"facegate/internal/testkit/fixture"
)

func TestLabelsAgreeWithTheBuiltinRegressor(t *testing.T) {
	files := check.Value(filepath.Glob(filepath.Join(fixture.Data(t, "data", "gt_db"), "s0*", "01.jpg")))
	var errors []float64
	photos := check.Value(label(fixture.Data(t, "models"), files))
	for _, e := range faceExamples(photos, 2, rand.New(rand.NewPCG(1, 1))) {
		got, _ := landmarks.Builtin().Refine(e.img)
		eyes := math.Hypot(e.truth[0].X-e.truth[1].X, e.truth[0].Y-e.truth[1].Y)
		for i, want := range e.truth {
			errors = append(errors, math.Hypot(got[i].X-want.X, got[i].Y-want.Y)/eyes)
		}
	}
	slices.Sort(errors)
	if median := errors[len(errors)/2]; median > 0.06 {
		t.Errorf("the median landmark is %.3f eye distances from its label", median)
	}
}
