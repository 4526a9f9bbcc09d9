// Package sparse recovers sparse codes by orthogonal matching pursuit.
//
// It sees a dictionary only through inner products, so that callers never have to materialise one.
// The signal and all atoms have unit length.
package sparse

import (
	"math"
	"slices"
)

// An atom that keeps less than this share of its energy outside the chosen atoms' span adds only rounding error.
const minNewEnergy = 1e-4

// A Gram writes the inner product of one atom with every atom to dst.
type Gram func(atom int, dst []float32)

// A Pursuit finds sparse codes. It reuses its memory, so it is not safe for concurrent use.
type Pursuit struct {
	Steps     int     // the most atoms in a code
	Tolerance float64 // stop once the residual is this short
	Positive  bool    // choose only atoms that correlate positively with the residual

	left  []float32 // each atom's inner product with the residual
	basis []float32 // per step, each atom's inner product with that step's orthonormal vector
	code  Code
}

// Solve codes the signal whose inner products with the atoms are correlations.
// The code is valid until the next call.
func (p *Pursuit) Solve(correlations []float32, gram Gram) *Code {
	n := len(correlations)
	p.left = append(p.left[:0], correlations...)
	p.basis = slices.Grow(p.basis[:0], n*p.Steps)[:n*p.Steps]
	code := &p.code
	code.reset(p.Steps)
	energy := 1.0
	for step := 0; step < p.Steps && energy > p.Tolerance*p.Tolerance; step++ {
		atom := p.strongest()
		if atom < 0 {
			break
		}
		newEnergy := float32(1)
		for s := range step {
			newEnergy -= p.basis[s*n+atom] * p.basis[s*n+atom]
		}
		if newEnergy < minNewEnergy {
			break
		}
		row := p.basis[step*n:][:n]
		gram(atom, row)
		code.add(atom, correlations[atom], row)
		for s := range step {
			subtract(row, p.basis[s*n+atom], p.basis[s*n:][:n])
		}
		scale := float32(1 / math.Sqrt(float64(newEnergy)))
		along := p.left[atom] * scale
		left := p.left[:len(row)]
		for j := range row {
			row[j] *= scale
			left[j] -= along * row[j]
		}
		left[atom] = 0
		code.Weights = append(code.Weights, float64(along))
		energy -= float64(along * along)
	}
	// The weights are coordinates in the orthonormal basis so far: turn them into the atoms' own.
	for s, atom := range slices.Backward(code.Atoms) {
		for t := s + 1; t < len(code.Atoms); t++ {
			code.Weights[s] -= float64(p.basis[s*n+code.Atoms[t]]) * code.Weights[t]
		}
		code.Weights[s] /= float64(p.basis[s*n+atom])
	}
	return code
}

// strongest is the atom that correlates most with the residual, or -1 if none does.
func (p *Pursuit) strongest() int {
	best := -1
	peak := float32(1e-6)
	for j, c := range p.left {
		if !p.Positive && c < 0 {
			c = -c
		}
		if c > peak {
			best = j
			peak = c
		}
	}
	return best
}

func subtract(dst []float32, factor float32, src []float32) {
	for j, v := range src[:len(dst)] {
		dst[j] -= factor * v
	}
}
