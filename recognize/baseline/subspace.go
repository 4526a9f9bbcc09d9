package baseline

import (
	"cmp"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// openNearestSubspace scores a class by the cosine between the face and the span of that class's faces.
func openNearestSubspace(s *state) (scorer, error) {
	if !s.hasAxes() {
		return nil, errDamaged
	}
	features := s.features()
	_, size := features.Dims()
	spans := make([]*mat.Dense, len(s.Persons))
	for class, members := range s.members() {
		own := mat.NewDense(len(members), size, nil)
		for row, i := range members {
			own.SetRow(row, features.RawRowView(i))
		}
		// A span that filled the space would hold every face. Black pictures span nothing, and are never nearest.
		spans[class], _ = principalAxes(own, min(cmp.Or(s.Span, size), max(1, size*3/4)))
	}
	return func(p *pixels) (int, float64) {
		probe := unit(along(s.Axes, p.vector(wholeFace)))
		cosines := make([]float64, len(spans))
		for class, span := range spans {
			if span != nil {
				cosines[class] = floats.Norm(along(span, probe), 2)
			}
		}
		return highest(cosines)
	}, nil
}

func openProjectedSVM(s *state) (scorer, error) {
	if !s.hasAxes() || !s.SVM.Fits(s.Axes.RawMatrix().Rows, len(s.Persons)) {
		return nil, errDamaged
	}
	return func(p *pixels) (int, float64) {
		return highest(s.SVM.Decide(along(s.Axes, p.vector(wholeFace))))
	}, nil
}
