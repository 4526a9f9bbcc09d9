package baseline

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"facegate/recognize/kernel"
	"facegate/recognize/sparse"
)

type lead struct {
	class  int
	margin float64
}

// leadOf takes vectors as codeGreys does. The edge of an occlusion fits many classes, so it gives none a lead.
func leadOf(vectors []float64, atoms int, classOf func(atom int) int) lead {
	size := len(vectors) / (1 + atoms)
	var class int
	var best, rival float64
	for atom := range atoms {
		switch c := floats.Dot(vectors[:size], vectors[(1+atom)*size:][:size]); {
		case classOf(atom) == class:
			best = max(best, c)
		case c > best:
			class = classOf(atom)
			best, rival = c, best
		default:
			rival = max(rival, c)
		}
	}
	logResidual := func(c float64) float64 { return math.Log(max(1-c*c, leastResidual)) / 2 }
	return lead{class: class, margin: logResidual(rival) - logResidual(best)}
}

// codeGreys codes the first of some unit vectors over the atoms that follow it.
func codeGreys(pursuit *sparse.Pursuit, vectors []float64, atoms int) *sparse.Code {
	size := len(vectors) / (1 + atoms)
	return solve(pursuit, atoms, func(v int, dst []float32) {
		for i := range dst {
			dst[i] = float32(floats.Dot(vectors[v*size:][:size], vectors[(1+i)*size:][:size]))
		}
	})
}

// codeGradients is codeGreys for vectors of any length.
func codeGradients(pursuit *sparse.Pursuit, vectors []int8, atoms int) *sparse.Code {
	size := len(vectors) / (1 + atoms)
	scales, products := make([]float32, 1+atoms), make([]int32, atoms)
	for v := range scales {
		vector := vectors[v*size:][:size]
		scales[v] = float32(1 / math.Sqrt(float64(max(kernel.Dot(vector, vector), 1))))
	}
	return solve(pursuit, atoms, func(v int, dst []float32) {
		kernel.Dots(products, vectors[size:], vectors[v*size:][:size])
		for i := range dst {
			dst[i] = float32(products[i]) * scales[v] * scales[1+i]
		}
	})
}

// solve takes the correlations with the atoms of vector 0, which is the signal, and of the atoms from 1 on.
func solve(pursuit *sparse.Pursuit, atoms int, correlate func(vector int, dst []float32)) *sparse.Code {
	correlations := make([]float32, atoms)
	correlate(0, correlations)
	return pursuit.Solve(correlations, func(atom int, dst []float32) { correlate(1+atom, dst) })
}

func pool(code *sparse.Code, classes int, classOf func(atom int) int) (residuals, masses []float64) {
	residuals, masses = slices.Repeat([]float64{1}, classes), make([]float64, classes)
	total := floats.Norm(code.Weights, 1)
	for i, atom := range code.Atoms {
		class := classOf(atom)
		if masses[class] == 0 {
			residuals[class] = code.Residual(func(atom int) bool { return classOf(atom) == class })
		}
		masses[class] += math.Abs(code.Weights[i]) / total
	}
	return residuals, masses
}
