//go:build amd64 || arm64

package kernel

// These are branches and not function values, which would make every argument escape to the heap.

func dots(dst []int32, rows, v []int8) {
	if hasSIMD {
		dotsSIMD(&dst[0], &rows[0], &v[0], len(dst), len(v))
	} else {
		dotsPlain(dst, rows, v)
	}
}

func convolve(dst []int16, rows *[3][]int16, start int, f *Filter, pairs int) {
	convolveSIMD(&dst[0], &rows[0][start], &rows[1][start], &rows[2][start], f, pairs)
}

func correlate(dst []Vector, probe []int8, stack []Stacked, start int16, w *Window) {
	if hasSIMD {
		correlateSIMD(&dst[0], &probe[0], &stack[0], int(start), w)
	} else {
		correlatePlain(dst, probe, stack, start, w)
	}
}

func findPeak(dst *Peak, upper, lower []Vector, shifts int) {
	if hasSIMD {
		findPeakSIMD(dst, &upper[0], &lower[0], shifts)
	} else {
		findPeakPlain(dst, upper, lower, shifts)
	}
}

//go:noescape
func dotsSIMD(dst *int32, rows, v *int8, count, length int)

//go:noescape
func convolveSIMD(dst, top, middle, bottom *int16, f *Filter, pairs int)

//go:noescape
func correlateSIMD(dst *Vector, probe *int8, stack *Stacked, start int, w *Window)

//go:noescape
func findPeakSIMD(dst *Peak, upper, lower *Vector, shifts int)
