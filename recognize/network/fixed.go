package network

import (
	"fmt"
	"math"

	"facegate/recognize/kernel"
)

// FixedOne is an activation of 1 in fixed point.
const FixedOne = 1 << 10

// CompileFixed prepares a graph to run in 16-bit fixed point. All its layers must be full 3x3 convolutions
// that end in a ReLU. Stored templates hold the results, so the rounding here must not change.
func (g *Graph) CompileFixed() (*Net[int16], error) { return compile(g, fixedSteps) }

func fixedSteps(l *layer, from *step[int16]) ([]step[int16], error) {
	rectified := l.rectifySum && l.slopes == nil || len(l.inputs) == 1 && l.slopes != nil && Largest(l.slopes) == 0
	if l.window != 3 || l.depthwise || !rectified || l.channels%kernel.Lanes != 0 || l.constants[0].Floats == nil {
		return nil, fmt.Errorf("%s layer: %w", l.operator, errShape)
	}
	filters, stride := fixedFilters(l, from.channels), l.stride
	return []step[int16]{{
		channels: l.channels, pixel: l.channels, window: 3, resize: strided(stride),
		compute: func(dst []int16, y int, to *featureMap[int16]) {
			// The kernel adds to what dst holds.
			if to.other != nil {
				copy(dst[:to.values()], to.other.row(y))
			} else {
				clear(dst[:to.values()])
			}
			rows := to.from.around(y * stride)
			for i := range filters {
				kernel.Convolve(dst[i*kernel.Lanes:], &rows, &filters[i], to.size.X)
			}
		},
	}}, nil
}

func fixedFilters(l *layer, inputs int) []kernel.Filter {
	const maxShift = 14 // leaves the 32-bit sums room for any output that 16 bits can hold
	weights, bias := l.constants[0].Floats, l.constants[1].Floats
	_, exponent := math.Frexp(float64(Largest(weights)) * 1.001)
	shift := min(max(15-exponent, 1), maxShift)
	scale := float32(int(1) << shift)
	pairs := (3*inputs + 1) / 2
	filters := make([]kernel.Filter, l.channels/kernel.Lanes)
	for i := range filters {
		filter := &filters[i]
		*filter = kernel.Filter{
			Weights: make([][kernel.Lanes][2]int16, 3*pairs), Shift: shift,
			SrcPixel: l.stride * inputs, DstPixel: l.channels,
		}
		for lane := range kernel.Lanes {
			out := i*kernel.Lanes + lane
			filter.Bias[lane] = int32(math.RoundToEven(float64(bias[out]*scale*FixedOne))) + 1<<(shift-1)
			for tap := range 9 {
				row, own := filter.Weights[tap/3*pairs:], weights[out*inputs*9+tap:]
				first := uint(tap % 3 * inputs)
				for in := range uint(inputs) {
					row[(first+in)/2][lane][(first+in)%2] = Round(own[9*in] * scale)
				}
			}
		}
	}
	return filters
}

// Round gives the nearest integer, or of two the even one.
func Round(v float32) int16 {
	// Floats near 1.5 * 2^23 have steps of 1. This is several times faster than math.RoundToEven.
	return int16(math.Float32bits(float32(v) + 3<<22))
}

// Largest is the greatest magnitude among values.
func Largest(values []float32) float32 {
	var bits uint32 // without its sign, a float orders as its bits do
	for _, v := range values {
		bits = max(bits, math.Float32bits(v)&^(1<<31))
	}
	return math.Float32frombits(bits)
}
