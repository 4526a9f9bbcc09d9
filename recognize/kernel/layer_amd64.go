package kernel

import "unsafe"

func pointwise(dst, src, skip []float32, f *Pointwise) {
	switch {
	case hasVNNI:
		pointwiseAVX512(&dst[0], &src[0], unsafe.SliceData(skip), f)
	case hasSIMD:
		pointwiseAVX2(&dst[0], &src[0], unsafe.SliceData(skip), f)
	default:
		pointwiseSSE2(&dst[0], &src[0], unsafe.SliceData(skip), f)
	}
}

// countParts prepares for AVX2, which adds four products of an unsigned input and a weight in 16 bits.
// That is exact unless the weights of one sign come to more than 128, which few do. Each block of
// eight outputs and eight inputs that has such weights is marked, to be multiplied in four parts.
func (f *BytePointwise) countParts() {
	if hasVNNI || !hasSIMD {
		return
	}
	const block = 8
	blocks := f.inputs / block
	f.parts = make([]uint8, len(f.Bias)/block*blocks)
	for first := 0; first < len(f.Bias); first += block {
		weights, parts := f.weights[first/Lanes*2*blocks:], f.parts[first/block*blocks:][:blocks]
		for i := range parts {
			near, far := weights[2*i][first%Lanes:][:block], weights[2*i+1][first%Lanes:][:block]
			for lane := range block {
				a, b := &near[lane], &far[lane]
				if max(signedTotal(a[0], a[1], b[0], b[1]), signedTotal(a[2], a[3], b[2], b[3])) > 128 {
					parts[i] = 4
				}
			}
		}
	}
}

// signedTotal is the greater in magnitude of the sum of the positive weights and the sum of the negative ones.
func signedTotal(a, b, c, d int8) int {
	positive := max(int(a), 0) + max(int(b), 0) + max(int(c), 0) + max(int(d), 0)
	return max(positive, positive-int(a)-int(b)-int(c)-int(d))
}

func bytePointwise(dst, src, skip []float32, f *BytePointwise) {
	switch {
	case hasVNNI:
		bytePointwiseAVX512(&dst[0], &src[0], unsafe.SliceData(skip), f)
	case hasSIMD:
		bytePointwiseAVX2(&dst[0], &src[0], unsafe.SliceData(skip), f)
	default:
		bytePointwiseSSE2(&dst[0], &src[0], unsafe.SliceData(skip), f)
	}
}

func depthwise(dst []float32, rows *[3][]float32, f *Depthwise, pixels int) {
	switch {
	case hasVNNI:
		depthwiseAVX512(&dst[0], rows, f, pixels)
	case hasSIMD:
		depthwiseAVX2(&dst[0], rows, f, pixels)
	default:
		depthwiseSSE2(&dst[0], rows, f, pixels)
	}
}

func maxPool(dst, upper, lower []float32, channels int) {
	switch {
	case hasVNNI:
		maxPoolAVX512(&dst[0], &upper[0], &lower[0], len(dst), channels)
	case hasSIMD:
		maxPoolAVX2(&dst[0], &upper[0], &lower[0], len(dst), channels)
	default:
		maxPoolSSE2(&dst[0], &upper[0], &lower[0], len(dst), channels)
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

//go:noescape
func pointwiseSSE2(dst, src, skip *float32, f *Pointwise)

//go:noescape
func bytePointwiseSSE2(dst, src, skip *float32, f *BytePointwise)

//go:noescape
func depthwiseSSE2(dst *float32, rows *[3][]float32, f *Depthwise, pixels int)

//go:noescape
func maxPoolSSE2(dst, upper, lower *float32, length, channels int)
