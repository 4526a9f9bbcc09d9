package liveness

import (
	"image"
	"math"

	"gocv.io/x/gocv"

	"facegate/detect/picture"
)

// sceneSide is the longer side of a scene.
const sceneSide = 240

// A scene is a whole frame, reduced.
type scene struct {
	frame image.Rectangle
	zoom  float64 // from the frame to the scene
	size  image.Point
	bgr   []byte
	// brightness is each pixel's largest channel. black and highlight are quantiles of it.
	brightness       []byte
	black, highlight int
	// rim marks the black border of a fisheye lens or a letterbox. It is nil if there is none.
	rim    []bool
	blocks []block
}

func newScene(img gocv.Mat) *scene {
	s := &scene{frame: picture.Bounds(img)}
	s.zoom = sceneSide / float64(max(s.frame.Dx(), s.frame.Dy()))
	s.size = s.reduce(s.frame.Max)
	s.size = image.Pt(max(s.size.X, 1), max(s.size.Y, 1))
	s.bgr = resize(img, s.frame, s.size)
	s.brightness = make([]byte, len(s.bgr)/3)
	var counts histogram
	for i := range s.brightness {
		s.brightness[i] = max(s.bgr[3*i], s.bgr[3*i+1], s.bgr[3*i+2])
		counts[s.brightness[i]]++
	}
	s.black = counts.quantile(blackShare)
	s.highlight = counts.quantile(highlightShare)
	s.findRim()
	s.blocks = s.measureBlocks()
	return s
}

func (s *scene) reduce(p image.Point) image.Point {
	return image.Pt(int(float64(p.X)*s.zoom), int(float64(p.Y)*s.zoom))
}

// shows reports whether a point of the scene has picture content.
func (s *scene) shows(x, y int) bool {
	return x >= 0 && y >= 0 && x < s.size.X && y < s.size.Y && (s.rim == nil || !s.rim[y*s.size.X+x])
}

// findRim marks the black that is reached in a straight line from the frame's border. That is a rim only if it
// takes in all four corners and leaves most of the width or height: a small screen in the dark has no rim.
func (s *scene) findRim() {
	const maxLevel, minSpan, blur = 20, 0.7, 2
	level := byte(min(maxLevel, s.highlight/8))
	width, last := s.size.X, len(s.brightness)-1
	if max(s.brightness[0], s.brightness[width-1], s.brightness[last-width+1], s.brightness[last]) > level {
		return
	}
	rim := make([]bool, len(s.brightness))
	mark := func(start, step, limit int) (length int) {
		for length < limit && s.brightness[start+length*step] <= level {
			length++
		}
		for i := 0; length > 0 && i < min(length+blur, limit); i++ {
			rim[start+i*step] = true
		}
		return length
	}
	span := 0.0
	for y := range s.size.Y {
		black := mark(y*width, 1, width) + mark(y*width+width-1, -1, width)
		span = max(span, 1-float64(black)/float64(width))
	}
	for x := range width {
		black := mark(x, width, s.size.Y) + mark(last-x, -width, s.size.Y)
		span = max(span, 1-float64(black)/float64(s.size.Y))
	}
	if span >= minSpan {
		s.rim = rim
	}
}

// cropArea is a square of scale times a face's size. It is moved and shrunk to stay within the frame,
// and off the rim, which the networks would take for a screen's bezel.
func (s *scene) cropArea(face image.Rectangle, scale float64) image.Rectangle {
	const minScale, shrink, shifts = 1.3, 0.92, 6
	size := math.Sqrt(float64(face.Dx() * face.Dy()))
	inwards := centre(s.frame).Sub(centre(face))
	// The crop holds the whole head if it can, and else most of the face.
	for _, held := range []float64{1.3, 0.8} {
		for k := scale; k >= minScale && s.rim != nil; k *= shrink {
			reach := int((k - held) * size / 2)
			shift := image.Pt(min(max(inwards.X, -reach), reach), min(max(inwards.Y, -reach), reach))
			for step := range shifts + 1 {
				if area := s.square(centre(face).Add(shift.Mul(step).Div(shifts)), k*size); s.showsCorners(area) {
					return area
				}
			}
		}
	}
	return s.square(centre(face), scale*size)
}

func (s *scene) showsCorners(area image.Rectangle) bool {
	near := s.reduce(area.Min)
	far := s.reduce(area.Max.Sub(image.Pt(1, 1)))
	return s.shows(near.X, near.Y) && s.shows(far.X, near.Y) && s.shows(near.X, far.Y) && s.shows(far.X, far.Y)
}

// square is the square within the frame that is nearest to the given one.
func (s *scene) square(middle image.Point, side float64) image.Rectangle {
	n := min(int(side), s.frame.Dx(), s.frame.Dy())
	x := min(max(middle.X-n/2, 0), s.frame.Dx()-n)
	y := min(max(middle.Y-n/2, 0), s.frame.Dy()-n)
	return image.Rect(x, y, x+n, y+n)
}

func centre(r image.Rectangle) image.Point { return r.Min.Add(r.Max).Div(2) }
