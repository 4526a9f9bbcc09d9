package kernel

import "unsafe"

func pointwise(dst, src, skip []float32, f *Pointwise) {
	pointwiseNEON(&dst[0], &src[0], unsafe.SliceData(skip), f)
}

func (*BytePointwise) countParts() {}

func bytePointwise(dst, src, skip []float32, f *BytePointwise) {
	bytePointwiseNEON(&dst[0], &src[0], unsafe.SliceData(skip), f)
}

func depthwise(dst []float32, rows *[3][]float32, f *Depthwise, pixels int) {
	depthwiseNEON(&dst[0], rows, f, pixels)
}

func maxPool(dst, upper, lower []float32, channels int) {
	maxPoolNEON(&dst[0], &upper[0], &lower[0], len(dst), channels)
}

//go:noescape
func pointwiseNEON(dst, src, skip *float32, f *Pointwise)

//go:noescape
func bytePointwiseNEON(dst, src, skip *float32, f *BytePointwise)

//go:noescape
func depthwiseNEON(dst *float32, rows *[3][]float32, f *Depthwise, pixels int)

//go:noescape
func maxPoolNEON(dst, upper, lower *float32, length, channels int)
