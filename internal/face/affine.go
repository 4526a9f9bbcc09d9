package face

import (
	"math"
	"math/cmplx"
)

// An Affine maps (x, y) to (XX x + XY y + X, YX x + YY y + Y).
type Affine struct{ XX, XY, X, YX, YY, Y float64 }

// Identity leaves every point in place.
var Identity = Affine{XX: 1, YY: 1}

// Apply maps one point.
func (a Affine) Apply(p Point) Point {
	return Point{X: a.XX*p.X + a.XY*p.Y + a.X, Y: a.YX*p.X + a.YY*p.Y + a.Y}
}

// Landmarks maps all five landmarks.
func (a Affine) Landmarks(points Landmarks) Landmarks {
	for i, p := range points {
		points[i] = a.Apply(p)
	}
	return points
}

// Then is a followed by b.
func (a Affine) Then(b Affine) Affine {
	origin := b.Apply(Point{X: a.X, Y: a.Y})
	return Affine{
		XX: b.XX*a.XX + b.XY*a.YX, XY: b.XX*a.XY + b.XY*a.YY, X: origin.X,
		YX: b.YX*a.XX + b.YY*a.YX, YY: b.YX*a.XY + b.YY*a.YY, Y: origin.Y,
	}
}

// Inverse undoes a.
func (a Affine) Inverse() Affine {
	det := a.XX*a.YY - a.XY*a.YX
	inverse := Affine{XX: a.YY / det, XY: -a.XY / det, YX: -a.YX / det, YY: a.XX / det}
	origin := inverse.Apply(Point{X: a.X, Y: a.Y})
	inverse.X, inverse.Y = -origin.X, -origin.Y
	return inverse
}

// Scale is the factor by which a lengthens distances, averaged over directions.
func (a Affine) Scale() float64 { return math.Sqrt(math.Abs(a.XX*a.YY - a.XY*a.YX)) }

// Shift moves every point.
func Shift(x, y float64) Affine { return Affine{XX: 1, X: x, YY: 1, Y: y} }

// About stretches each axis and then turns clockwise, keeping centre in place.
func About(centre Point, scaleX, scaleY, degrees float64) Affine {
	sin, cos := math.Sincos(degrees * math.Pi / 180)
	linear := Affine{XX: cos * scaleX, XY: -sin * scaleY, YX: sin * scaleX, YY: cos * scaleY}
	return Shift(-centre.X, -centre.Y).Then(linear).Then(Shift(centre.X, centre.Y))
}

// Resize maps the pixels of one picture to those of another whose sides are longer by the given factors.
func Resize(factorX, factorY float64) Affine {
	return About(Point{X: -0.5, Y: -0.5}, factorX, factorY, 0)
}

// Similarity is the turn, scaling and shift that brings from nearest to to, by least squares.
func Similarity(from, to Landmarks) Affine {
	var meanFrom, meanTo, product, spread complex128
	for i := range from {
		meanFrom += complex(from[i].X, from[i].Y) / complex(float64(len(from)), 0)
		meanTo += complex(to[i].X, to[i].Y) / complex(float64(len(to)), 0)
	}
	for i := range from {
		f := complex(from[i].X, from[i].Y) - meanFrom
		product += cmplx.Conj(f) * (complex(to[i].X, to[i].Y) - meanTo)
		spread += cmplx.Conj(f) * f
	}
	z := product / spread
	origin := meanTo - z*meanFrom
	return Affine{XX: real(z), XY: -imag(z), X: real(origin), YX: imag(z), YY: real(z), Y: imag(origin)}
}
