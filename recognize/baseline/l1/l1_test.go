package l1_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"facegate/recognize/baseline/l1"
)

// randomAtoms have unit length. A large offset makes them as coherent as pictures of faces are.
func randomAtoms(rng *rand.Rand, count, size int, offset float64) *mat.Dense {
	atoms := mat.NewDense(count, size, nil)
	atoms.Apply(func(_, _ int, _ float64) float64 { return offset + rng.NormFloat64() }, atoms)
	for i := range count {
		floats.Scale(1/floats.Norm(atoms.RawRowView(i), 2), atoms.RawRowView(i))
	}
	return atoms
}

func randomSparse(rng *rand.Rand, size, nonzero int) []float64 {
	v := make([]float64, size)
	for _, i := range rng.Perm(size)[:nonzero] {
		v[i] = math.Copysign(0.5+rng.Float64(), rng.NormFloat64())
	}
	return v
}

func times(m mat.Matrix, v []float64) []float64 {
	var result mat.VecDense
	result.MulVec(m, mat.NewVecDense(len(v), v))
	return result.RawVector().Data
}

func TestPlantedCodeIsRecovered(t *testing.T) {
	for seed := range uint64(20) {
		rng := rand.New(rand.NewPCG(seed, 1))
		atoms, planted := randomAtoms(rng, 200, 80, 0), randomSparse(rng, 200, 10)
		if x := l1.NewDictionary(atoms).Solve(times(atoms.T(), planted), 1e-6); !floats.EqualApprox(x, planted, 1e-4) {
			t.Errorf("seed %d: the code is %g from the planted one", seed, floats.Distance(x, planted, 2))
		}
	}
}

func TestPlantedCodeAndCorruptionAreRecovered(t *testing.T) {
	for seed := range uint64(20) {
		rng := rand.New(rand.NewPCG(seed, 2))
		atoms, planted, corruption := randomAtoms(rng, 80, 200, 3), randomSparse(rng, 80, 4), randomSparse(rng, 200, 50)
		y := times(atoms.T(), planted)
		floats.Add(y, corruption)
		x, e := l1.NewDictionary(atoms).SolveRobust(y, 1e-7)
		if !floats.EqualApprox(x, planted, 1e-4) || !floats.EqualApprox(e, corruption, 1e-4) {
			t.Errorf("seed %d: the code is %g off, and the corruption %g", seed,
				floats.Distance(x, planted, 2), floats.Distance(e, corruption, 2))
		}
	}
}

// checkOptimal holds for the lasso's minimum and nowhere else.
func checkOptimal(t *testing.T, coefficients, correlations []float64, penalty float64) {
	t.Helper()
	for i, x := range coefficients {
		c := correlations[i]
		if !(math.Abs(c) < penalty+1e-7) || x != 0 && math.Abs(c-math.Copysign(penalty, x)) > 1e-7 {
			t.Errorf("coefficient %d is %g and correlates %g with the residual, under a penalty of %g",
				i, x, c, penalty)
		}
	}
}

func TestSolutionsMeetTheOptimalityConditions(t *testing.T) {
	for seed := range uint64(60) {
		rng := rand.New(rand.NewPCG(seed, 3))
		count, size, offset := 3+rng.IntN(90), 2+rng.IntN(60), float64(seed%3)
		atoms, y := randomAtoms(rng, count, size, offset), randomAtoms(rng, 1, size, offset).RawRowView(0)
		atoms.SetRow(1, atoms.RawRowView(0))   // the same photo twice
		atoms.SetRow(2, make([]float64, size)) // a black one
		dictionary, penalty := l1.NewDictionary(atoms), math.Pow(10, -3*rng.Float64())

		x := dictionary.Solve(y, penalty)
		residual := floats.SubTo(make([]float64, size), y, times(atoms.T(), x))
		checkOptimal(t, x, times(atoms, residual), penalty)

		x, e := dictionary.SolveRobust(y, penalty)
		floats.Sub(floats.SubTo(residual, y, e), times(atoms.T(), x))
		checkOptimal(t, x, times(atoms, residual), penalty)
		checkOptimal(t, e, residual, penalty)
	}
}

func TestZeroSignalHasTheZeroCode(t *testing.T) {
	dictionary := l1.NewDictionary(randomAtoms(rand.New(rand.NewPCG(1, 4)), 5, 4, 1))
	if x, e := dictionary.SolveRobust(make([]float64, 4), 0.01); floats.Norm(x, 1) != 0 || floats.Norm(e, 1) != 0 {
		t.Errorf("got %v and %v", x, e)
	}
}
