// Package svm is a soft-margin support vector machine that sets each class against the rest.
package svm

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

// Options set up a machine. It standardises each feature, and averages products and squared
// distances over the features, so the same options suit any number of them.
type Options struct {
	Cost  float64 // of each unit by which a sample falls short of its margin
	Gamma float64 // the RBF kernel is exp(-Gamma d²); zero picks the linear kernel
}

// A Machine is the result of Train.
type Machine struct {
	Gamma       float64
	Mean, Scale []float64  // standardise a sample
	Samples     *mat.Dense // standardised, one to a row
	Weights     *mat.Dense // for each class, the signed dual variable of each sample
}

// Train learns from samples, one to a row, whose classes count from zero.
func Train(samples *mat.Dense, classes []int, options Options) *Machine {
	count, size := samples.Dims()
	m := &Machine{
		Gamma: options.Gamma, Mean: make([]float64, size), Scale: make([]float64, size),
		Samples: mat.NewDense(count, size, nil), Weights: mat.NewDense(slices.Max(classes)+1, count, nil),
	}
	for j := range size {
		mean, deviation := stat.PopMeanStdDev(mat.Col(nil, j, samples), nil)
		m.Mean[j] = mean
		if deviation > 1e-12 {
			m.Scale[j] = 1 / (deviation * math.Sqrt(float64(size)))
		}
	}
	for i := range count {
		m.Samples.SetRow(i, m.standardise(samples.RawRowView(i)))
	}
	gram := make([][]float64, count)
	for i := range gram {
		gram[i] = m.kernels(m.Samples.RawRowView(i))
	}
	for class := range m.Weights.RawMatrix().Rows {
		low, high := make([]float64, count), make([]float64, count)
		for i := range classes {
			if classes[i] == class {
				high[i] = options.Cost
			} else {
				low[i] = -options.Cost
			}
		}
		m.Weights.SetRow(class, solveDual(gram, low, high))
	}
	return m
}

// Fits tells whether a stored machine is whole, and has the given numbers of features and classes.
func (m *Machine) Fits(features, classes int) bool {
	if m == nil || m.Samples == nil || m.Weights == nil {
		return false
	}
	count, size := m.Samples.Dims()
	rows, columns := m.Weights.Dims()
	return size == features && len(m.Mean) == size && len(m.Scale) == size && rows == classes && columns == count
}

// Decide gives each class's decision value, which is positive on that class's side.
func (m *Machine) Decide(sample []float64) []float64 {
	kernels := m.kernels(m.standardise(sample))
	var values mat.VecDense
	values.MulVec(m.Weights, mat.NewVecDense(len(kernels), kernels))
	return values.RawVector().Data
}

func (m *Machine) standardise(sample []float64) []float64 {
	standard := floats.SubTo(make([]float64, len(sample)), sample, m.Mean)
	floats.Mul(standard, m.Scale)
	return standard
}

// kernels compares x with every training sample. The added one stands in for the bias,
// which rids the dual problem of its equality constraint.
func (m *Machine) kernels(x []float64) []float64 {
	kernels := make([]float64, m.Samples.RawMatrix().Rows)
	own := floats.Dot(x, x)
	for i := range kernels {
		sample := m.Samples.RawRowView(i)
		k := floats.Dot(x, sample)
		if m.Gamma > 0 {
			k = math.Exp(-m.Gamma * (own - 2*k + floats.Dot(sample, sample)))
		}
		kernels[i] = k + 1
	}
	return kernels
}

// tolerance is how far a sample's margin may be from what the optimality conditions ask.
const tolerance = 1e-3

// solveDual minimises wᵀ gram w / 2 - Σ |w| within bounds, of which one is zero for each sample,
// by always moving the variable that is furthest from optimal.
func solveDual(gram [][]float64, low, high []float64) []float64 {
	weights, descent := make([]float64, len(gram)), make([]float64, len(gram))
	for i := range descent {
		descent[i] = math.Copysign(1, low[i]+high[i])
	}
	for range 1000 * len(gram) {
		worst, most := -1, tolerance
		for i, d := range descent {
			if math.Abs(d) > most && (d > 0 && weights[i] < high[i] || d < 0 && weights[i] > low[i]) {
				worst, most = i, math.Abs(d)
			}
		}
		if worst < 0 {
			break
		}
		moved := min(max(weights[worst]+descent[worst]/gram[worst][worst], low[worst]), high[worst])
		floats.AddScaled(descent, weights[worst]-moved, gram[worst])
		weights[worst] = moved
	}
	return weights
}
