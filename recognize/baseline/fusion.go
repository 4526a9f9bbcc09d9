package baseline

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// leastResidual stands in for zero, which is a training face's own.
const leastResidual = 1e-3

// votes gives each class's share of the blocks in which it has the smallest residual.
// The likelihoods, weighing less than one vote together, break ties.
func votes(residuals [][]float64) []float64 {
	shares := likelihoods(residuals)
	floats.AddConst(-floats.LogSumExp(shares), shares)
	for class, logShare := range shares {
		shares[class] = math.Exp(logShare) / 2
	}
	for _, block := range residuals {
		if slices.Min(block) < slices.Max(block) {
			shares[floats.MinIdx(block)]++
		}
	}
	floats.Scale(1/float64(len(residuals)), shares)
	return shares
}

// likelihoods is each class's mean over the blocks of log p, where p is in proportion to the inverse of the
// residual. It is taken relative to a flat distribution, so an outlier has about zero for every class.
func likelihoods(residuals [][]float64) []float64 {
	classes := len(residuals[0])
	means, inverses := make([]float64, classes), make([]float64, classes)
	for _, block := range residuals {
		for class, residual := range block {
			inverses[class] = 1 / max(residual, leastResidual)
		}
		flat := floats.Sum(inverses) / float64(classes)
		for class, inverse := range inverses {
			means[class] += math.Log(inverse/flat) / float64(len(residuals))
		}
	}
	return means
}
