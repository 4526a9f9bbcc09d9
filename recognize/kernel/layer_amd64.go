package kernel

import "unsafe"

func pointwise(dst, src, skip []float32, f *Pointwise) {
	switch {
	case hasVNNI:
		pointwiseAVX512(&dst[0], &src[0], unsafe.SliceData(skip), f)
	case hasSIMD:
		pointwiseAVX2(&dst[0], &src[0], unsafe.SliceData(skip), f)
	default:
		pointwisePlain(dst, src, skip, f)
	}
}

func bytePointwise(dst, src, skip []float32, f *BytePointwise) {
	switch {
	case hasVNNI:
		bytePointwiseAVX512(&dst[0], &src[0], unsafe.SliceData(skip), f)
	case hasSIMD:
		bytePointwiseAVX2(&dst[0], &src[0], unsafe.SliceData(skip), f)
	default:
		bytePointwisePlain(dst, src, skip, f)
	}
}

func depthwise(dst []float32, rows *[3][]float32, f *Depthwise, pixels int) {
	switch {
	case hasVNNI:
		depthwiseAVX512(&dst[0], rows, f, pixels)
	case hasSIMD:
		depthwiseAVX2(&dst[0], rows, f, pixels)
	default:
		depthwisePlain(dst, rows, f, pixels)
	}
}

func maxPool(dst, upper, lower []float32, channels int) {
	switch {
	case hasVNNI:
		maxPoolAVX512(&dst[0], &upper[0], &lower[0], len(dst), channels)
	case hasSIMD:
		maxPoolAVX2(&dst[0], &upper[0], &lower[0], len(dst), channels)
	default:
		maxPoolPlain(dst, upper, lower, channels)
	}
}

//go:noescape
func pointwiseAVX2(dst, src, skip *float32, f *Pointwise)

//go:noescape
func bytePointwiseAVX2(dst, src, skip *float32, f *BytePointwise)

//go:noescape
func depthwiseAVX2(dst *float32, rows *[3][]float32, f *Depthwise, pixels int)

//go:noescape
func maxPoolAVX2(dst, upper, lower *float32, length, channels int)

//go:noescape
func pointwiseAVX512(dst, src, skip *float32, f *Pointwise)

//go:noescape
func bytePointwiseAVX512(dst, src, skip *float32, f *BytePointwise)

//go:noescape
func depthwiseAVX512(dst *float32, rows *[3][]float32, f *Depthwise, pixels int)

//go:noescape
func maxPoolAVX512(dst, upper, lower *float32, length, channels int)
