package kernel

import "math"

func dotsPlain(dst []int32, rows, v []int8) {
	for r := range dst {
		var sum int32
		for i, value := range rows[r*len(v):][:len(v)] {
			sum += int32(value) * int32(v[i])
		}
		dst[r] = sum
	}
}

func saturate(v int32) int32 { return min(max(v, math.MinInt16), math.MaxInt16) }

func convolvePlain(dst []int16, rows *[3][]int16, start int, f *Filter, pairs int) {
	for pixel := range convPixels {
		sums := f.Bias
		for i := range 3 * pairs {
			in := rows[i/pairs][start+pixel*f.SrcPixel+i%pairs*2:]
			for lane, w := range &f.Weights[i] {
				sums[lane] += int32(w[0])*int32(in[0]) + int32(w[1])*int32(in[1])
			}
		}
		out := dst[pixel*f.DstPixel:]
		for lane, sum := range sums {
			out[lane] = int16(max(0, saturate(saturate(sum>>f.Shift)+int32(out[lane]))))
		}
	}
}

func correlatePlain(dst []Vector, probe []int8, stack []Stacked, start int16, w *Window) {
	for shift := range w.Shifts * w.Shifts {
		var sums Vector
		for y := range w.Cell {
			for x := range w.Cell {
				p := probe[2*(y*w.ProbeRow+x):]
				for lane, s := range &stack[(y+shift/w.Shifts)*w.StackRow+x+shift%w.Shifts] {
					sums[lane] += int16(s[0])*int16(p[0]) + int16(s[1])*int16(p[1])
				}
			}
		}
		for lane, sum := range sums {
			dst[shift][lane] = (sum + start) >> 2
		}
	}
}

func findPeakPlain(dst *Peak, upper, lower []Vector, shifts int) {
	for lane := range Lanes {
		dst.Value[lane], dst.Index[lane] = math.MinInt16, 0
		for i := range shifts {
			sum := upper[i][lane] + upper[shifts+i][lane] + lower[i][lane] + lower[shifts+i][lane]
			if sum > dst.Value[lane] {
				dst.Value[lane], dst.Index[lane] = sum, int16(i)
			}
		}
	}
}
