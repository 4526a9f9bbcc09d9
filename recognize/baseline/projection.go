package baseline

import (
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// fisherRidge is added to the variance within people, as a share of the mean variance along an eigenface.
const fisherRidge = 0.01

var errAlike = errors.New("the faces are all the same")

// eigenfaces has up to most rows, the weakest first.
func eigenfaces(s *state, most int) (*mat.Dense, error) {
	faces := vectors(s.Faces, wholeFace)
	centre(faces, everyRow(faces))
	return principalAxes(faces, most)
}

// A projection replaces a state's axes, which are eigenfaces, with those of a method.
type projection func(*state) error

func eigenAxes(*state) error { return nil }

// fisherAxes finds the directions among the eigenfaces that best separate people for how much each varies.
func fisherAxes(s *state) error {
	features := s.features()
	_, size := features.Dims()
	centre(features, everyRow(features))
	ridge := fisherRidge * math.Pow(mat.Norm(features, 2), 2) / float64(size)
	means := mat.NewDense(len(s.Persons), size, nil)
	for class, members := range s.members() {
		floats.ScaleTo(means.RawRowView(class), math.Sqrt(float64(len(members))/float64(len(s.Faces))),
			centre(features, members))
	}

	// With the scatter within people as L Lᵀ, the inverse of L whitens it, and what is left is a principal component
	// analysis.
	var within mat.SymDense
	within.SymOuterK(1, features.T())
	for i := range size {
		within.SetSym(i, i, within.At(i, i)+ridge)
	}
	var factors mat.Cholesky
	if !factors.Factorize(&within) {
		return errAlike
	}
	var whiten mat.TriDense
	factors.LTo(&whiten)
	if err := whiten.InverseTri(&whiten); err != nil {
		return err
	}
	between, err := principalAxes(product(means, whiten.T()), len(s.Persons)-1)
	if err != nil {
		return err
	}
	s.Axes = product(between, &whiten, s.Axes)
	return nil
}

// principalAxes has up to most orthonormal rows, which span as much of the rows of data as any can.
func principalAxes(data *mat.Dense, most int) (*mat.Dense, error) {
	// Decomposing the smaller of the two Gram matrices is several times faster than gonum's SVD.
	rows, columns := data.Dims()
	var gram mat.SymDense
	if rows < columns {
		gram.SymOuterK(1, data)
	} else {
		gram.SymOuterK(1, data.T())
	}
	var eigen mat.EigenSym
	if !eigen.Factorize(&gram, true) {
		return nil, errors.New("the eigenvalues did not converge")
	}
	values := eigen.Values(nil) // ascending
	size := len(values)
	rank := floats.Count(func(v float64) bool { return v > 1e-12*max(1, values[size-1]) }, values)
	if rank == 0 {
		return nil, errAlike
	}
	var all mat.Dense
	eigen.VectorsTo(&all)
	axes := mat.DenseCopyOf(all.Slice(0, size, size-min(most, rank), size).T())
	if rows < columns {
		axes = product(axes, data)
		for _, i := range everyRow(axes) {
			unit(axes.RawRowView(i))
		}
	}
	return axes, nil
}

// centre subtracts their mean from some rows, and returns it.
func centre(data *mat.Dense, rows []int) []float64 {
	mean := make([]float64, data.RawMatrix().Cols)
	for _, i := range rows {
		floats.AddScaled(mean, 1/float64(len(rows)), data.RawRowView(i))
	}
	for _, i := range rows {
		floats.Sub(data.RawRowView(i), mean)
	}
	return mean
}

func everyRow(data *mat.Dense) []int { return count(0, data.RawMatrix().Rows) }

// count lists n consecutive numbers.
func count(first, n int) []int {
	numbers := make([]int, n)
	for i := range numbers {
		numbers[i] = first + i
	}
	return numbers
}

func product(factors ...mat.Matrix) *mat.Dense {
	var result mat.Dense
	result.Product(factors...)
	return &result
}

// features has a row for each training face, projected on the axes.
func (s *state) features() *mat.Dense { return product(vectors(s.Faces, wholeFace), s.Axes.T()) }

func (s *state) hasAxes() bool { return s.Axes != nil && s.Axes.RawMatrix().Cols == width*height }

// along gives the coordinates of v on axes.
func along(axes *mat.Dense, v []float64) []float64 {
	var coordinates mat.VecDense
	coordinates.MulVec(axes, mat.NewVecDense(len(v), v))
	return coordinates.RawVector().Data
}
