package landmarks

import (
	"image"
	"math"

	"facegate/internal/face"
)

const (
	cells       = 4 // along each side of a patch
	cellSide    = 4 // samples
	patchSide   = cells * cellSide
	directions  = 8
	patchValues = cells * cells * directions

	// Features is the length of a description: a patch at each landmark, one of the whole face, and a constant.
	Features = (len(face.Landmarks{})+1)*patchValues + 1
)

// A Description is the feature vector of one stage.
type Description [Features]float32

// Describe fills d with histograms of the gradient's direction, in windows of the given side, in canonical pixels,
// around each landmark. It returns the pose in which they were taken.
func (d *Description) Describe(img *image.Gray, points face.Landmarks, window float64) face.Affine {
	const wholeWindow = 56
	pose := face.Similarity(face.Canonical, points)
	for i, point := range points {
		describePatch(d[i*patchValues:][:patchValues], img, pose, point, window)
	}
	describePatch(d[len(points)*patchValues:][:patchValues], img, pose,
		pose.Apply(face.Point{X: 32, Y: 39}), wholeWindow)
	d[Features-1] = 1
	return pose
}

func describePatch(out []float32, img *image.Gray, pose face.Affine, centre face.Point, window float64) {
	const side, middle = patchSide + 2, (patchSide + 1) / 2.0
	step := window / patchSide
	toImage := face.Shift(-middle, -middle).Then(face.Affine{
		XX: pose.XX * step, XY: pose.XY * step, X: centre.X, YX: pose.YX * step, YY: pose.YY * step, Y: centre.Y,
	})
	var pix [side * side]uint8
	face.Sample(&image.Gray{Pix: pix[:], Stride: side, Rect: image.Rect(0, 0, side, side)}, img, toImage)

	// Each gradient is shared between the four nearest cells, so that a description changes smoothly with its place.
	var sums [cells + 2][cells + 2][directions]float32
	for y := range patchSide {
		row, down := (y+cellSide/2)/cellSide, (float32((y+cellSide/2)%cellSide)+0.5)/cellSide
		for x := range patchSide {
			column, right := (x+cellSide/2)/cellSide, (float32((x+cellSide/2)%cellSide)+0.5)/cellSide
			at := (y+1)*side + x + 1
			axis, along, diagonal, across := split(int(pix[at+1])-int(pix[at-1]), int(pix[at+side])-int(pix[at-side]))
			add := func(cell *[directions]float32, share float32) {
				cell[axis%directions] += along * share
				cell[diagonal%directions] += across * share
			}
			add(&sums[row][column], (1-down)*(1-right))
			add(&sums[row][column+1], (1-down)*right)
			add(&sums[row+1][column], down*(1-right))
			add(&sums[row+1][column+1], down*right)
		}
	}
	total := float32(patchSide * patchSide / 2) // keeps the noise of a flat patch from counting
	for i := range cells * cells {
		for j, v := range sums[1+i/cells][1+i%cells] {
			out[i*directions+j] = v
			total += v
		}
	}
	for i, v := range out {
		out[i] = float32(math.Sqrt(float64(v / total)))
	}
}

// split writes a gradient as the sum of one part along an axis and one along the diagonal beside it.
func split(dx, dy int) (axis uint, along float32, diagonal uint, across float32) {
	left, up := uint(dx)>>63, uint(dy)>>63
	dx, dy = max(dx, -dx), max(dy, -dy)
	axis = left
	if dy > dx {
		axis = 2 + up
	}
	return axis, float32(max(dx-dy, dy-dx)), 4 + 2*up + left, math.Sqrt2 * float32(min(dx, dy))
}
