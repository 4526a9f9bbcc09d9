package face

import (
	"image"
	"math"
)

// FineLevels is how many values SampleFine has for each grey level.
const FineLevels = 256

// Sample fills dst with the picture src as seen through toSource, which maps pixels of dst to src.
// The border of src is replicated. A reduction is anti-aliased by averaging several samples per pixel.
func Sample(dst, src *image.Gray, toSource Affine) {
	width := dst.Rect.Dx()
	fine := make([]uint16, width*dst.Rect.Dy())
	SampleFine(fine, width, src, toSource)
	for i, v := range fine {
		dst.Pix[i/width*dst.Stride+i%width] = uint8((v + FineLevels/2) / FineLevels)
	}
}

// SampleFine is Sample without rounding to whole grey levels, of which a dark face has few.
// dst holds rows of the given width.
func SampleFine(dst []uint16, width int, src *image.Gray, toSource Affine) {
	const maxAcross = 16
	across := min(max(1, int(math.Round(toSource.Scale()))), maxAcross)
	fine := Resize(1/float64(across), 1/float64(across)).Then(toSource)
	step := Point{X: toSource.XX, Y: toSource.YX}
	clear(dst)
	for y := 0; y*width < len(dst); y++ {
		for i := range across * across {
			start := fine.Apply(Point{X: float64(i % across), Y: float64(y*across + i/across)})
			addRow(dst[y*width:][:width], src, start, step, int64(1<<16/(across*across)))
		}
	}
}

// addRow adds a share, in 1/65536, of bilinear samples along a line. Positions are in 16.16 fixed point.
func addRow(row []uint16, src *image.Gray, start, step Point, share int64) {
	const one = 1 << 16
	u, v := int64(math.Round(start.X*one)), int64(math.Round(start.Y*one))
	du, dv := int64(math.Round(step.X*one)), int64(math.Round(step.Y*one))
	lastU, lastV := int64(src.Rect.Dx()-1)*one, int64(src.Rect.Dy()-1)*one
	pix := src.Pix
	stride := int64(src.Stride)
	for x := range row {
		var a, b, c, d uint8
		if uint64(u) < uint64(lastU) && uint64(v) < uint64(lastV) {
			at := v>>16*stride + u>>16
			a, b, c, d = pix[at], pix[at+1], pix[at+stride], pix[at+stride+1]
		} else {
			left, right := min(max(u, 0), lastU)>>16, min(max(u+one, 0), lastU)>>16
			above, below := min(max(v, 0), lastV)>>16*stride, min(max(v+one, 0), lastV)>>16*stride
			a, b, c, d = pix[above+left], pix[above+right], pix[below+left], pix[below+right]
		}
		top := int64(a)<<16 + (int64(b)-int64(a))*(u&(one-1))
		bottom := int64(c)<<16 + (int64(d)-int64(c))*(u&(one-1))
		row[x] += uint16((top<<16 + (bottom-top)*(v&(one-1))) * share >> 40)
		u, v = u+du, v+dv
	}
}
