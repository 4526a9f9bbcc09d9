// Package kernel holds the loops that detection and recognition spend their time in.
//
// Each has a plain Go twin, and assembly for AVX2 and NEON that gives the same bits. Most also use
// AVX-512 VNNI or NEON's dot product. The networks' layers also have SSE2.
// The exported functions check the bounds that the assembly relies on.
package kernel

// Lanes is how many pictures or channels the kernels work on side by side.
const Lanes = 16

// A Vector holds one value for each lane.
type Vector [Lanes]int16

// Name says which instructions this processor runs the kernels on.
func Name() string { return name() }

// DotMultiple divides the length of every vector that Dots takes.
const DotMultiple = 32

// Dots writes to dst the inner product of v with each of len(dst) consecutive rows. No value may be -128.
func Dots(dst []int32, rows, v []int8) {
	if len(v) == 0 || len(v)%DotMultiple != 0 || len(rows) < len(dst)*len(v) {
		panic("kernel: Dots needs whole rows whose length is a multiple of 32")
	}
	if len(dst) > 0 {
		dots(dst, rows, v)
	}
}

// Dot is the inner product of two vectors that Dots accepts.
func Dot(a, b []int8) int32 {
	var product [1]int32
	Dots(product[:], a, b)
	return product[0]
}

// convPixels is how many pixels of a row Convolve computes at once.
const convPixels = 4

// A Filter is Lanes output channels of a convolution over three rows.
type Filter struct {
	// Weights holds, for each row in turn and each pair of consecutive inputs in it, every lane's two weights.
	Weights [][Lanes][2]int16
	Bias    [Lanes]int32
	Shift   int // of the sums, to the right
	// The distances, in values, between the inputs of neighbouring pixels, and between their outputs.
	SrcPixel, DstPixel int
}

// Convolve adds the filter's response to pixels of dst, saturating, and clamps them at zero.
// It rounds pixels up by less than TilePixels.
func Convolve(dst []int16, rows *[3][]int16, f *Filter, pixels int) {
	pairs := len(f.Weights) / 3
	last := (pixels - 1) | (convPixels - 1)
	_ = f.Weights[2]
	_ = dst[last*f.DstPixel+Lanes-1]
	for _, row := range rows {
		_ = row[last*f.SrcPixel+2*pairs-1]
	}
	for x := 0; x < pixels; x += convPixels {
		convolve(dst[x*f.DstPixel:], rows, x*f.SrcPixel, f, pairs)
	}
}

// Offset is added to each component of a Stacked pixel, as AVX2 multiplies unsigned by signed bytes.
const Offset = 32

// A Stacked pixel holds the two components, plus Offset, of the same pixel of Lanes pictures.
type Stacked [Lanes][2]uint8

// A Window says how a square cell of a probe is searched for in a stack of pictures.
type Window struct {
	Cell               int // side in pixels
	Shifts             int // along each axis: 5 or 7
	ProbeRow, StackRow int // row lengths in pixels
}

// Correlate writes to dst, for each shift row by row, a quarter of the sum of start and the cell's inner
// product with each lane. The sum wraps at 16 bits, so that start can cancel Offset.
func Correlate(dst []Vector, probe []int8, stack []Stacked, start int16, w *Window) {
	if w.Cell < 1 || (w.Shifts != 5 && w.Shifts != 7) {
		panic("kernel: Correlate needs a cell and 5 or 7 shifts")
	}
	_ = dst[w.Shifts*w.Shifts-1]
	_ = probe[2*(w.Cell-1)*(w.ProbeRow+1)+1]
	_ = stack[(w.Cell+w.Shifts-2)*(w.StackRow+1)]
	correlate(dst, probe, stack, start, w)
}

// A Peak is each lane's greatest value and the first index at which it occurs.
type Peak struct{ Value, Index Vector }

// FindPeak sums four cells shift by shift. Each half holds the shifts of two cells, one after the other.
func FindPeak(dst *Peak, upper, lower []Vector) {
	_, _ = upper[1], lower[len(upper)-1]
	findPeak(dst, upper, lower, len(upper)/2)
}
