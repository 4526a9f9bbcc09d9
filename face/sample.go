package face

import (
	"image"
	"math"
)

// Sample fills dst with the picture src as seen through toSource, which maps pixels of dst to src.
// The border of src is replicated. A reduction is anti-aliased by averaging several samples per pixel.
func Sample(dst, src *image.Gray, toSource Affine) {
	width, height := dst.Rect.Dx(), dst.Rect.Dy()
	across := max(1, int(math.Round(toSource.Scale())))
	if across == 1 {
		for y := range height {
			sampleRow(dst.Pix[y*dst.Stride:][:width], src, toSource, y)
		}
		return
	}
	fine := Resize(1/float64(across), 1/float64(across)).Then(toSource)
	row, sums := make([]uint8, width*across), make([]int, width)
	for y := range height {
		clear(sums)
		for line := range across {
			sampleRow(row, src, fine, y*across+line)
			for x := range sums {
				for _, v := range row[x*across:][:across] {
					sums[x] += int(v)
				}
			}
		}
		for x, sum := range sums {
			dst.Pix[y*dst.Stride+x] = uint8((sum + across*across/2) / (across * across))
		}
	}
}

// sampleRow interpolates row y of the destination bilinearly, in 16.16 fixed point.
func sampleRow(row []uint8, src *image.Gray, toSource Affine, y int) {
	const one = 1 << 16
	start := toSource.Apply(Point{0, float64(y)})
	u, v := int64(math.Round(start.X*one)), int64(math.Round(start.Y*one))
	du, dv := int64(math.Round(toSource.XX*one)), int64(math.Round(toSource.YX*one))
	lastU, lastV := int64(src.Rect.Dx()-1)*one, int64(src.Rect.Dy()-1)*one
	pix, stride := src.Pix, int64(src.Stride)
	for x := range row {
		cu, cv, right, below := u, v, int64(1), stride
		if uint64(u) >= uint64(lastU) {
			cu, right = min(max(u, 0), lastU), 0
		}
		if uint64(v) >= uint64(lastV) {
			cv, below = min(max(v, 0), lastV), 0
		}
		at, fu, fv := cv>>16*stride+cu>>16, cu&(one-1), cv&(one-1)
		a, b, c, d := int64(pix[at]), int64(pix[at+right]), int64(pix[at+below]), int64(pix[at+below+right])
		top, bottom := a<<16+(b-a)*fu, c<<16+(d-c)*fu
		row[x] = uint8((top<<16 + (bottom-top)*fv + one*one/2) >> 32)
		u, v = u+du, v+dv
	}
}
