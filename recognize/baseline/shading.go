package baseline

import (
	"image"
	"math"

	"gonum.org/v1/gonum/floats"
)

// appendContrast appends what a block has beyond smooth shading, scaled to unit length unless that is nothing.
// It is as if the shading's atoms were in every dictionary, and belonged to every class.
func (p *pixels) appendContrast(dst []float64, block image.Rectangle, shading [][]float64) []float64 {
	start := len(dst)
	dst = p.appendGreys(dst, block)
	greys := dst[start:]
	project(greys, shading)
	if floats.Dot(greys, greys) < 1e-12 {
		clear(greys)
	}
	unit(greys)
	return dst
}

// project takes out of v what lies along orthonormal axes.
func project(v []float64, axes [][]float64) {
	for _, axis := range axes {
		floats.AddScaled(v, -floats.Dot(v, axis), axis)
	}
}

// polynomials are an orthonormal basis of those up to a degree, over a block's pixels.
func polynomials(size image.Point, degree int) (basis [][]float64) {
	for across := range degree + 1 {
		for down := range degree + 1 - across {
			term := make([]float64, size.X*size.Y)
			for i := range term {
				term[i] = math.Pow(float64(i%size.X), float64(across)) * math.Pow(float64(i/size.X), float64(down))
			}
			project(term, basis)
			basis = append(basis, unit(term))
		}
	}
	return basis
}
