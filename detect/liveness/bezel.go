package liveness

import (
	"image"
	"math"
)

// A screen that is much larger than the face on it has its edge outside the networks' crops. So the whole scene is
// searched for a bezel: a straight edge, dark on its outer side, in each of the four directions from the face.

var (
	up    = image.Pt(0, -1)
	down  = image.Pt(0, 1)
	left  = image.Pt(-1, 0)
	right = image.Pt(1, 0)
)

const (
	maxSlope     = 0.3
	slopeStep    = 0.03
	distanceStep = 2
	// edgeWidth is the distance in pixels between the dark sample and the bright one.
	edgeWidth = 3

	// These are shares of the scene's range of brightness.
	darkLevel   = 0.28
	minContrast = 0.12

	// Of the samples along a line, so many must show an edge, and at most so many may be bright on the outer side.
	// The rest are dark on both sides, or outside the picture.
	lineSamples      = 32
	minEdgeSamples   = 15
	maxBrightSamples = 5
	// An edge crosses the body if so many of the middle half of its samples show it.
	minCrossingSamples = 11

	// These are in face sizes from the face's centre. A doorway's sill is further down than maxDepth.
	minDistance = 0.6
	maxDepth    = 5
)

// bezel counts the long dark edges above and beside a face, and one that crosses the body below it, which a door frame
// or a shelf behind a person cannot do. With that one, short edges on the other sides are enough to enclose the face.
func (s *scene) bezel(face image.Rectangle) (edges int, enclosed bool) {
	middle := s.reduce(centre(face))
	size := s.zoom * math.Sqrt(float64(face.Dx()*face.Dy()))
	edges = s.countSides(middle, size, 0.7)
	for distance := int(minDistance * size); float64(distance) < maxDepth*size; distance += distanceStep {
		through := middle.Add(down.Mul(distance))
		reach := max(1.2*size, 0.5*float64(distance))
		// Dark clothes hide a bezel's inner edge, and not its outer one.
		if s.hasEdge(through, down, reach, minCrossingSamples) || s.hasEdge(through, up, reach, minCrossingSamples) {
			return edges + 1, edges == 3 || s.countSides(middle, size, 0) == 3
		}
	}
	return edges, false
}

// countSides looks above and to either side of a face for edges whose reach is at least the face's size,
// and that share of their distance.
func (s *scene) countSides(middle image.Point, size, share float64) (sides int) {
	for _, outwards := range []image.Point{up, left, right} {
		for distance := int(minDistance * size); distance < sceneSide; distance += distanceStep {
			reach := max(size, share*float64(distance))
			through := middle.Add(outwards.Mul(distance))
			if outwards != up {
				through.Y += int(reach - size) // a face is usually near the top of its picture
			}
			if s.hasEdge(through, outwards, reach, 0) {
				sides++
				break
			}
		}
	}
	return sides
}

// hasEdge tries the lines through a point that lie roughly across outwards, and extend for reach to either side.
func (s *scene) hasEdge(through, outwards image.Point, reach float64, minMiddle int) bool {
	if !s.shows(through.X, through.Y) {
		return false
	}
	dark := s.black + int(darkLevel*float64(s.highlight-s.black))
	contrast := max(1, int(minContrast*float64(s.highlight-s.black)))
	inwards := outwards.Mul(-edgeWidth)
	step := 2 * reach / (lineSamples - 1)
	for slope := -maxSlope; slope <= maxSlope; slope += slopeStep {
		dx := step * (float64(outwards.Y) + slope*float64(outwards.X))
		dy := step * (float64(outwards.X) + slope*float64(outwards.Y))
		edges, middle, bright := 0, 0, 0
		for i := 0; i < lineSamples && bright <= maxBrightSamples && i-edges <= lineSamples-minEdgeSamples; i++ {
			along := float64(i) - (lineSamples-1)/2.0
			x := int(float64(through.X) + along*dx + 0.5)
			y := int(float64(through.Y) + along*dy + 0.5)
			if !s.shows(x, y) || !s.shows(x+inwards.X, y+inwards.Y) {
				continue
			}
			outer := int(s.brightness[y*s.size.X+x])
			inner := int(s.brightness[(y+inwards.Y)*s.size.X+x+inwards.X])
			switch {
			case outer > dark:
				bright++
			case inner-outer < contrast:
			case math.Abs(along) < lineSamples/4:
				middle++
				edges++
			default:
				edges++
			}
		}
		if edges >= minEdgeSamples && middle >= minMiddle && bright <= maxBrightSamples {
			return true
		}
	}
	return false
}
