package detect

import (
	"cmp"
	"image"
	"math"

	"facegate/internal/face"
)

// A spot is where a face is, or may be.
type spot struct {
	centre        face.Point
	width, height float64
	marks         face.Landmarks
	score         float64
	turn          float64 // see turnOf; from the finder's own marks, as the regressor's understate it
}

func (s spot) area() float64 { return s.width * s.height }

func (s spot) size() float64 { return math.Sqrt(s.area()) }

func (s spot) box() image.Rectangle {
	edge := func(v float64) int { return int(math.Round(v + 0.5)) }
	return image.Rect(edge(s.centre.X-s.width/2), edge(s.centre.Y-s.height/2),
		edge(s.centre.X+s.width/2), edge(s.centre.Y+s.height/2))
}

// within reports whether the middle of the spot is in area.
func (s spot) within(area image.Rectangle) bool {
	return image.Pt(int(s.centre.X), int(s.centre.Y)).In(area) && s.box().Overlaps(area)
}

// mapped is the spot in another picture's coordinates. Its box stays upright.
func (s spot) mapped(to face.Affine) spot {
	s.centre, s.width, s.height, s.marks = to.Apply(s.centre), s.width*to.Scale(), s.height*to.Scale(), to.Landmarks(s.marks)
	return s
}

// shared is the area that two spots both cover.
func (s spot) shared(o spot) float64 {
	along := func(a, sizeA, b, sizeB float64) float64 {
		return max(0, min(a+sizeA/2, b+sizeB/2)-max(a-sizeA/2, b-sizeB/2))
	}
	return along(s.centre.X, s.width, o.centre.X, o.width) * along(s.centre.Y, s.height, o.centre.Y, o.height)
}

// overlap is the intersection over the union.
func (s spot) overlap(o spot) float64 {
	shared := s.shared(o)
	return shared / (s.area() + o.area() - shared)
}

// sameFace reports whether two spots in one picture are too close to be two faces.
func (s spot) sameFace(o spot) bool {
	return s.overlap(o) > 0.35 || s.shared(o) > 0.7*min(s.area(), o.area())
}

// roll is how far the face is turned clockwise, in degrees.
func (s spot) roll() float64 {
	pose := face.Similarity(face.Canonical, s.marks)
	return math.Atan2(pose.YX, pose.XX) * 180 / math.Pi
}

// view maps a square of the given side to the picture, so that it shows the face centred, upright and size pixels large.
func (s spot) view(side int, size float64) face.Affine {
	middle, zoom := float64(side-1)/2, s.size()/size
	return face.Shift(s.centre.X-middle, s.centre.Y-middle).Then(face.About(s.centre, zoom, zoom, s.roll()))
}

// blend moves the spot towards another by a share of the way. It keeps its score.
func (s spot) blend(o spot, share float64) spot {
	mix := func(a, b float64) float64 { return a + share*(b-a) }
	point := func(a, b face.Point) face.Point { return face.Point{X: mix(a.X, b.X), Y: mix(a.Y, b.Y)} }
	s.centre, s.width, s.height = point(s.centre, o.centre), mix(s.width, o.width), mix(s.height, o.height)
	for i := range s.marks {
		s.marks[i] = point(s.marks[i], o.marks[i])
	}
	return s
}

func distance(a, b face.Point) float64 { return math.Hypot(a.X-b.X, a.Y-b.Y) }

func largestFirst(a, b spot) int { return cmp.Compare(b.area(), a.area()) }

// spotAt puts around some marks the box that YuNet would, on average.
func spotAt(marks face.Landmarks, score float64) spot {
	pose := face.Similarity(face.Canonical, marks)
	return spot{pose.Apply(face.Point{X: 31.8, Y: 36.4}), 53.5 * pose.Scale(), 70.4 * pose.Scale(), marks, score, turnOf(marks)}
}
