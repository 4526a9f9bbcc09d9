package sparse

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
)

type dictionary [][]float64

func unit(v []float64) []float64 {
	floats.Scale(1/floats.Norm(v, 2), v)
	return v
}

func randomDictionary(rng *rand.Rand, atoms, length int) dictionary {
	d := make(dictionary, atoms)
	for j := range d {
		d[j] = make([]float64, length)
		for i := range d[j] {
			d[j][i] = rng.NormFloat64()
		}
		unit(d[j])
	}
	return d
}

func (d dictionary) correlate(signal []float64, dst []float32) []float32 {
	for j, atom := range d {
		dst[j] = float32(floats.Dot(atom, signal))
	}
	return dst
}

func (d dictionary) solve(p *Pursuit, signal []float64) *Code {
	correlations := d.correlate(signal, make([]float32, len(d)))
	return p.Solve(correlations, func(atom int, dst []float32) { d.correlate(d[atom], dst) })
}

func (d dictionary) remainder(signal []float64, code *Code, keep func(int) bool) []float64 {
	left := slices.Clone(signal)
	for s, atom := range code.Atoms {
		if keep(atom) {
			floats.AddScaled(left, -code.Weights[s], d[atom])
		}
	}
	return left
}

func TestPlantedCodeIsRecovered(t *testing.T) {
	pursuit := Pursuit{Steps: 10, Tolerance: 0.01}
	for seed := range uint64(50) {
		rng := rand.New(rand.NewPCG(seed, 1))
		d := randomDictionary(rng, 300, 128)
		signal := make([]float64, 128)
		planted := map[int]float64{}
		for _, atom := range rng.Perm(len(d))[:4] {
			planted[atom] = math.Copysign(1+rng.Float64(), rng.NormFloat64())
			floats.AddScaled(signal, planted[atom], d[atom])
		}
		length := floats.Norm(signal, 2)
		code := d.solve(&pursuit, unit(signal))
		if len(code.Atoms) != len(planted) {
			t.Fatalf("seed %d: chose %v, planted %v", seed, code.Atoms, planted)
		}
		for s, atom := range code.Atoms {
			if want := planted[atom] / length; math.Abs(code.Weights[s]-want) > 1e-4 {
				t.Errorf("seed %d: atom %d has weight %g, want %g", seed, atom, code.Weights[s], want)
			}
		}
	}
}

func TestCodeIsLeastSquaresAndResidualsMatchTheDefinition(t *testing.T) {
	for seed := range uint64(50) {
		rng := rand.New(rand.NewPCG(seed, 2))
		d := randomDictionary(rng, 61, 24)
		signal, d := d[0], d[1:]
		code := d.solve(&Pursuit{Steps: 8, Positive: seed%2 == 0}, signal)
		left := d.remainder(signal, code, func(int) bool { return true })
		for _, atom := range code.Atoms {
			if c := floats.Dot(left, d[atom]); math.Abs(c) > 1e-4 {
				t.Errorf("seed %d: the residual still correlates %g with chosen atom %d", seed, c, atom)
			}
		}
		for class := range 3 {
			inClass := func(atom int) bool { return atom%3 == class }
			want := floats.Norm(d.remainder(signal, code, inClass), 2)
			if got := code.Residual(inClass); math.Abs(got-want) > 1e-4 {
				t.Errorf("seed %d: class %d has residual %g, want %g", seed, class, got, want)
			}
		}
	}
}

func TestRepeatedAndOpposedAtomsEndThePursuit(t *testing.T) {
	d := dictionary{{1, 0}, {1, 0}, {0, -1}}
	code := d.solve(&Pursuit{Steps: 3, Positive: true}, []float64{0.6, 0.8})
	if !slices.Equal(code.Atoms, []int{0}) {
		t.Errorf("chose %v, want only atom 0", code.Atoms)
	}
}
