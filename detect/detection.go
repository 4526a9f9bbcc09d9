package detect

import (
	"cmp"
	"image"
	"math"

	"facegate/internal/face"
)

// A detection is where a face is, or may be.
type detection struct {
	centre        face.Point
	width, height float64
	landmarks     face.Landmarks
	score         float64
	yaw           float64 // see yawOf; from the finder's own landmarks, as the regressor's understate it
	// covered is set where YuNet sees a face and the regressor no bare, frontal one.
	covered bool
	tracked bool // the place is a track's prediction
}

func (s detection) area() float64 { return s.width * s.height }

func (s detection) size() float64 { return math.Sqrt(s.area()) }

func (s detection) box() image.Rectangle {
	edge := func(v float64) int { return int(math.Round(v + 0.5)) }
	return image.Rect(edge(s.centre.X-s.width/2), edge(s.centre.Y-s.height/2),
		edge(s.centre.X+s.width/2), edge(s.centre.Y+s.height/2))
}

// within reports whether the middle of the detection is in area.
func (s detection) within(area image.Rectangle) bool {
	return image.Pt(int(s.centre.X), int(s.centre.Y)).In(area) && s.box().Overlaps(area)
}

// mapped is the detection in another picture's coordinates. Its box stays upright.
func (s detection) mapped(to face.Affine) detection {
	s.centre = to.Apply(s.centre)
	s.width, s.height = s.width*to.Scale(), s.height*to.Scale()
	s.landmarks = to.Landmarks(s.landmarks)
	return s
}

// shared is the area that two detections both cover.
func (s detection) shared(o detection) float64 {
	along := func(a, sizeA, b, sizeB float64) float64 {
		return max(0, min(a+sizeA/2, b+sizeB/2)-max(a-sizeA/2, b-sizeB/2))
	}
	return along(s.centre.X, s.width, o.centre.X, o.width) * along(s.centre.Y, s.height, o.centre.Y, o.height)
}

// overlap is the intersection over the union.
func (s detection) overlap(o detection) float64 {
	shared := s.shared(o)
	return shared / (s.area() + o.area() - shared)
}

// sameFace reports whether two detections in one picture are too close to be two faces.
func (s detection) sameFace(o detection) bool {
	return s.overlap(o) > 0.35 || s.shared(o) > 0.7*min(s.area(), o.area())
}

// hasOnTorso reports whether another detection lies where the chest or belly of this face's owner would be.
func (s detection) hasOnTorso(o detection) bool {
	aside := math.Abs(o.centre.X-s.centre.X) / s.size()
	below := (o.centre.Y - s.centre.Y) / s.size()
	return aside < 1.3 && below > 0.8 && below < 4 && o.size() < 2.5*s.size()
}

// roll is how far the face is turned clockwise, in degrees.
func (s detection) roll() float64 {
	pose := face.Similarity(face.Canonical, s.landmarks)
	return math.Atan2(pose.YX, pose.XX) * 180 / math.Pi
}

// view maps a square of the given side to the picture, showing the face centred, upright and size pixels large.
func (s detection) view(side int, size float64) face.Affine {
	middle := float64(side-1) / 2
	zoom := s.size() / size
	return face.Shift(s.centre.X-middle, s.centre.Y-middle).Then(face.About(s.centre, zoom, zoom, s.roll()))
}

// blend moves the detection towards another by a share of the way. It keeps its score.
func (s detection) blend(o detection, share float64) detection {
	mix := func(a, b float64) float64 { return a + share*(b-a) }
	point := func(a, b face.Point) face.Point { return face.Point{X: mix(a.X, b.X), Y: mix(a.Y, b.Y)} }
	s.centre = point(s.centre, o.centre)
	s.width, s.height = mix(s.width, o.width), mix(s.height, o.height)
	for i := range s.landmarks {
		s.landmarks[i] = point(s.landmarks[i], o.landmarks[i])
	}
	return s
}

func distance(a, b face.Point) float64 { return math.Hypot(a.X-b.X, a.Y-b.Y) }

func meanDistance(a, b face.Landmarks) (mean float64) {
	for i := range a {
		mean += distance(a[i], b[i]) / float64(len(a))
	}
	return mean
}

func largestFirst(a, b detection) int { return cmp.Compare(b.area(), a.area()) }

// detectionAt puts around some landmarks the box that YuNet would, on average.
func detectionAt(landmarks face.Landmarks, score float64) detection {
	pose := face.Similarity(face.Canonical, landmarks)
	return detection{
		centre: pose.Apply(face.Point{X: 31.8, Y: 36.4}), width: 53.5 * pose.Scale(), height: 70.4 * pose.Scale(),
		landmarks: landmarks, score: score, yaw: yawOf(landmarks),
	}
}
