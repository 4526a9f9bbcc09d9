package gradient

import (
	"math"

	"facegate/face"
)

const coarseWidth, coarseHeight = Width / 2, Height / 2

// A Coarse map has half the resolution, and costs a fifth to search.
type Coarse [coarseHeight * coarseWidth * 2]int8

// Average fills c with the mean of the maps, scaled up to use its whole range.
func (c *Coarse) Average(maps ...*Map) {
	var sums [len(c)]int32
	for _, m := range maps {
		for y := range coarseHeight {
			row, from := (*[2 * coarseWidth]int32)(sums[2*y*coarseWidth:]), (*[4 * Width]int8)(m[4*y*Width:])
			for x := range coarseWidth {
				row[2*x] += int32(from[4*x] + from[4*x+2] + from[2*Width+4*x] + from[2*Width+4*x+2])
				row[2*x+1] += int32(from[4*x+1] + from[4*x+3] + from[2*Width+4*x+1] + from[2*Width+4*x+3])
			}
		}
	}
	stretch(c[:], sums[:])
}

// stretch scales summed maps so that the longest pixel just fits.
func stretch(dst []int8, sums []int32) {
	longest := 1
	for i := 0; i < len(sums); i += 2 {
		longest = max(longest, int(sums[i])*int(sums[i])+int(sums[i+1])*int(sums[i+1]))
	}
	scale := float32(1 / math.Sqrt(float64(longest)))
	for i, sum := range sums {
		dst[i] = quantise(float32(sum) * scale)
	}
}

// Warp fills c with src as seen through toSource, which maps pixels of a Map to those of src.
// That is far cheaper than extracting another map, and near enough to compare guesses at a pose.
func (c *Coarse) Warp(src *Map, toSource face.Affine) {
	// The mean of the four pixels around a point stands in for interpolation.
	scale := 0.25 / radius / toSource.Scale()
	xx, xy, yx, yy := float32(toSource.XX*scale), float32(toSource.XY*scale), float32(toSource.YX*scale), float32(toSource.YY*scale)
	toSource = face.Resize(2, 2).Then(toSource)
	clear(c[:])
	for y := range coarseHeight {
		p := toSource.Apply(face.Point{Y: float64(y)})
		for x := range coarseWidth {
			if p.X >= 0 && p.Y >= 0 && p.X < Width-1 && p.Y < Height-1 {
				s := (*[2*Width + 4]int8)(src[2*(int(p.Y)*Width+int(p.X)):])
				gx, gy := float32(s[0]+s[2]+s[2*Width]+s[2*Width+2]), float32(s[1]+s[3]+s[2*Width+1]+s[2*Width+3])
				c[2*(y*coarseWidth+x)], c[2*(y*coarseWidth+x)+1] = quantise(gx*xx+gy*yx), quantise(gx*xy+gy*yy)
			}
			p.X, p.Y = p.X+toSource.XX, p.Y+toSource.YX
		}
	}
}
