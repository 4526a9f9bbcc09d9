package svm_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"facegate/recognize/baseline/svm"
)

func TestWidestMarginOnALine(t *testing.T) {
	machine := svm.Train(mat.NewDense(4, 1, []float64{1, 4, 6, 9}), []int{0, 0, 1, 1}, svm.Options{Cost: 1000})
	for _, x := range []float64{0, 4, 5, 7.5} {
		if got, want := machine.Decide([]float64{x}), []float64{5 - x, x - 5}; !floats.EqualApprox(got, want, 0.01) {
			t.Errorf("at %g: got %.3f, want %g", x, got, want)
		}
	}
}

// rings puts class k at a distance of about k+1 from the origin, and adds a feature that never changes.
func rings(rng *rand.Rand, count int, blur float64) (*mat.Dense, []int) {
	samples, classes := mat.NewDense(count, 3, nil), make([]int, count)
	for i := range count {
		classes[i] = i % 3
		radius := float64(classes[i]+1) + blur*rng.NormFloat64()
		sin, cos := math.Sincos(2 * math.Pi * rng.Float64())
		samples.SetRow(i, []float64{radius * cos, 100 * radius * sin, 7})
	}
	return samples, classes
}

func TestRBFKernelSeparatesRings(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	samples, classes := rings(rng, 240, 0.05)
	machine := svm.Train(samples, classes, svm.Options{Cost: 10, Gamma: 3})
	samples, classes = rings(rng, 90, 0.05)
	for i, class := range classes {
		if got := floats.MaxIdx(machine.Decide(samples.RawRowView(i))); got != class {
			t.Errorf("%.2f is put in ring %d, not %d", samples.RawRowView(i), got, class)
		}
	}
}

func TestSolutionsMeetTheOptimalityConditions(t *testing.T) {
	const slack = 2e-3
	for seed := range uint64(12) {
		rng := rand.New(rand.NewPCG(seed, 2))
		samples, classes := rings(rng, 60, 0.5)
		options := svm.Options{Cost: 0.1 + 5*rng.Float64(), Gamma: float64(seed % 3)}
		machine := svm.Train(samples, classes, options)
		for i, own := range classes {
			for class, value := range machine.Decide(samples.RawRowView(i)) {
				label := -1.0
				if class == own {
					label = 1
				}
				dual, margin := label*machine.Weights.At(class, i), label*value
				if dual < 0 || dual > options.Cost || dual > 0 && margin > 1+slack ||
					dual < options.Cost && !(margin > 1-slack) {
					t.Errorf("seed %d, %+v: sample %d has dual %g and margin %g", seed, options, i, dual, margin)
				}
			}
		}
	}
}
