// Package l1 finds sparse codes of least l1 norm, by following the lasso's path from the empty code.
package l1

import (
	"gonum.org/v1/gonum/mat"
)

// A Dictionary holds atoms of unit length. It is safe for concurrent use.
type Dictionary struct {
	atoms  *mat.Dense // one atom to a row
	pixels *mat.Dense // its transpose
	gram   *mat.Dense
}

// NewDictionary takes one atom to a row, and keeps the matrix.
func NewDictionary(atoms *mat.Dense) *Dictionary {
	var gram mat.SymDense
	gram.SymOuterK(1, atoms)
	return &Dictionary{atoms: atoms, pixels: mat.DenseCopyOf(atoms.T()), gram: mat.DenseCopyOf(&gram)}
}

// Atom is the atom that a code's i-th coefficient weighs. It must not be changed.
func (d *Dictionary) Atom(i int) []float64 { return d.atoms.RawRowView(i) }

// Solve minimises ‖y − Dx‖²/2 + penalty ‖x‖₁. No code with so small a residual has a smaller l1 norm.
func (d *Dictionary) Solve(y []float64, penalty float64) (x []float64) {
	p := d.start(y, false)
	p.follow(penalty)
	return p.x
}

// SolveRobust is Solve with the identity matrix appended to the dictionary, so that e takes up corrupted pixels:
// it minimises ‖y − Dx − e‖²/2 + penalty (‖x‖₁ + ‖e‖₁).
func (d *Dictionary) SolveRobust(y []float64, penalty float64) (x, e []float64) {
	p := d.start(y, true)
	p.follow(penalty)
	e = make([]float64, len(y))
	for i, sign := range p.corrupt {
		if sign != 0 {
			e[i] = p.misfit[i] - sign*p.penalty
		}
	}
	return p.x, e
}
