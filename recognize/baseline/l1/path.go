package l1

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"
)

// A path is the solution at one penalty. As the penalty falls the solution moves in a straight line,
// and turns where an atom or a pixel enters or leaves the code.
//
// The residual of a pixel in the code is ± the penalty whatever x is, so such a pixel just drops out of
// the products between atoms, and the system to solve is only as large as the number of atoms in use.
type path struct {
	*Dictionary
	robust       bool
	penalty      float64
	x            []float64
	correlations []float64 // of each atom with the residual
	active       []activeAtom
	barred       []bool // atoms in use, or no different from a mixture of those

	misfit  []float64 // y − Dx; kept only if robust
	corrupt []float64 // for each pixel, the sign of its coefficient
	pull    []float64 // each atom's product with corrupt
}

type activeAtom struct {
	index    int
	sign     float64
	products []float64 // with every atom, over the uncorrupted pixels
}

func (d *Dictionary) start(y []float64, robust bool) *path {
	atoms, size := d.atoms.Dims()
	p := &path{
		Dictionary: d, robust: robust, x: make([]float64, atoms), correlations: make([]float64, atoms),
		barred: make([]bool, atoms), misfit: slices.Clone(y), corrupt: make([]float64, size),
		pull: make([]float64, atoms),
	}
	mat.NewVecDense(atoms, p.correlations).MulVec(d.atoms, mat.NewVecDense(size, y))
	p.penalty = 2 * max(floats.Norm(p.correlations, math.Inf(1)), floats.Norm(y, math.Inf(1)))
	return p
}

// follow lowers the penalty to the target.
func (p *path) follow(target float64) {
	// For each unit by which the penalty falls, correlations and misfit fall by these.
	closing, fitting := make([]float64, len(p.x)), make([]float64, len(p.misfit))
	var system []float64
	// Ties can make a path cycle; a real one has far fewer turns than this.
	for turns := 8 * (len(p.x) + len(p.misfit)); turns > 0 && p.penalty > target; turns-- {
		system = slices.Grow(system[:0], len(p.active)*len(p.active))
		direction, ok := p.direction(system)
		if !ok {
			p.drop(len(p.active) - 1)
			continue
		}
		copy(closing, p.pull)
		clear(fitting)
		for i, a := range p.active {
			floats.AddScaled(closing, direction[i], a.products)
			if p.robust {
				floats.AddScaled(fitting, direction[i], p.Atom(a.index))
			}
		}

		next := turn{after: p.penalty - target}
		p.atomTurns(&next, direction, closing)
		if p.robust {
			p.pixelTurns(&next, fitting)
		}
		for i, a := range p.active {
			p.x[a.index] += next.after * direction[i]
		}
		floats.AddScaled(p.correlations, -next.after, closing)
		floats.AddScaled(p.misfit, -next.after, fitting)
		p.penalty -= next.after
		if next.take == nil {
			return
		}
		next.take(p, next.index, next.sign)
	}
}

// direction keeps the correlations of the atoms in use equal to the penalty. It fails if they are dependent.
func (p *path) direction(scratch []float64) ([]float64, bool) {
	n := len(p.active)
	if n == 0 {
		return nil, true
	}
	system, direction := scratch[:n*n], make([]float64, n)
	for i, a := range p.active {
		for j, b := range p.active[:i+1] {
			system[i*n+j] = a.products[b.index]
		}
		direction[i] = a.sign - p.pull[a.index]
	}
	factor, ok := lapack64.Potrf(blas64.Symmetric{N: n, Stride: n, Data: system, Uplo: blas.Lower})
	if !ok || factor.Data[n*n-1] < 1e-6 {
		return nil, false
	}
	vector := blas64.Vector{N: n, Inc: 1, Data: direction}
	blas64.Trsv(blas.NoTrans, factor, vector)
	blas64.Trsv(blas.Trans, factor, vector)
	return direction, true
}

// A turn is a change to the set of atoms or pixels in the code.
type turn struct {
	after float64 // the fall of the penalty that brings it about
	take  func(p *path, index int, sign float64)
	index int
	sign  float64
}

// sooner tells whether a gap that closes at a rate is gone before the turn, and if so moves the turn there.
func (t *turn) sooner(gap, rate float64) bool {
	if gap >= t.after*rate || rate < 1e-9 {
		return false
	}
	t.after = max(gap, 0) / rate
	return true
}

var signs = [2]float64{1, -1}

func (p *path) atomTurns(next *turn, direction, closing []float64) {
	for i, c := range p.correlations {
		for _, sign := range signs {
			if !p.barred[i] && next.sooner(p.penalty-sign*c, 1-sign*closing[i]) {
				next.take, next.index, next.sign = (*path).enter, i, sign
			}
		}
	}
	for i, a := range p.active {
		if next.sooner(a.sign*p.x[a.index], -a.sign*direction[i]) {
			next.take, next.index = (*path).leave, i
		}
	}
}

func (p *path) pixelTurns(next *turn, fitting []float64) {
	for i, m := range p.misfit {
		if sign := p.corrupt[i]; sign != 0 {
			if next.sooner(sign*m-p.penalty, sign*fitting[i]-1) {
				next.take, next.index, next.sign = (*path).setSign, i, 0
			}
			continue
		}
		for _, sign := range signs {
			if next.sooner(p.penalty-sign*m, 1-sign*fitting[i]) {
				next.take, next.index, next.sign = (*path).setSign, i, sign
			}
		}
	}
}

func (p *path) enter(atom int, sign float64) {
	products := slices.Clone(p.gram.RawRowView(atom))
	for i, value := range p.Atom(atom) {
		if p.corrupt[i] != 0 {
			floats.AddScaled(products, -value, p.pixels.RawRowView(i))
		}
	}
	p.active = append(p.active, activeAtom{index: atom, sign: sign, products: products})
	p.barred[atom] = true
}

// leave takes the i-th atom in use out of the code, and lets it return later.
func (p *path) leave(i int, _ float64) {
	p.barred[p.active[i].index] = false
	p.x[p.active[i].index] = 0
	p.drop(i)
}

// drop stops moving the i-th atom in use.
func (p *path) drop(i int) { p.active = slices.Delete(p.active, i, i+1) }

// setSign sets the sign of a pixel's coefficient; zero takes the pixel out of the code.
func (p *path) setSign(pixel int, sign float64) {
	values, was := p.pixels.RawRowView(pixel), p.corrupt[pixel]
	floats.AddScaled(p.pull, sign-was, values)
	for _, a := range p.active {
		floats.AddScaled(a.products, (math.Abs(was)-math.Abs(sign))*values[a.index], values)
	}
	p.corrupt[pixel] = sign
}
