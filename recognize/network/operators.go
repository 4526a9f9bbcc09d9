package network

import (
	"image"
	"math"

	"facegate/recognize/kernel"
)

// floatOperator sets up a step for a layer that is no convolution, if its operator is known.
func floatOperator(s *floatStep, l *layer) bool {
	switch l.operator {
	case "MaxPool":
		s.window, s.compute = 2, maxPool
		s.resize = func(size image.Point) image.Point { return size.Div(2) }
	case "Resize":
		s.compute = upsample
		s.resize = func(size image.Point) image.Point { return size.Mul(2) }
	case "GlobalAveragePool":
		s.resize, s.compute = onePixel, average
	case "Add":
		s.compute = add
	case "Mul":
		s.compute = scaleChannels
	case "Sigmoid":
		s.compute = sigmoid
	case "BatchNormalization":
		s.compute = normalise(l)
	default:
		return false
	}
	return true
}

// values is the number of values in a row.
func (m *featureMap[T]) values() int { return m.size.X * m.pixel }

func maxPool(dst []float32, y int, to *floatMap) {
	kernel.MaxPool(dst[:to.values()], to.from.row(2*y), to.from.row(2*y+1), to.pixel)
}

// upsample repeats each pixel twice across and twice down.
func upsample(dst []float32, y int, to *floatMap) {
	src := to.from.row(y / 2)
	for x := range to.size.X {
		copy(dst[x*to.pixel:], src[x/2*to.pixel:][:to.pixel])
	}
}

func average(dst []float32, _ int, to *floatMap) {
	dst = dst[:to.pixel]
	clear(dst)
	size := to.from.size
	for y := range size.Y {
		row := to.from.row(y)
		for x := range size.X {
			for i, v := range row[x*len(dst):][:len(dst)] {
				dst[i] += v
			}
		}
	}
	for i := range dst {
		dst[i] /= float32(size.X * size.Y)
	}
}

func add(dst []float32, y int, to *floatMap) {
	if to.other.size != to.size {
		panic("network: the input's size gives an addition two maps of different sizes")
	}
	dst = dst[:to.values()]
	a, b := to.from.row(y)[:len(dst)], to.other.row(y)[:len(dst)]
	for i := range dst {
		dst[i] = a[i] + b[i]
	}
}

// scaleChannels multiplies every pixel by the one pixel of the second input.
func scaleChannels(dst []float32, y int, to *floatMap) {
	src, gains := to.from.row(y), to.other.row(0)[:to.pixel]
	for x := range to.size.X {
		in, out := src[x*len(gains):][:len(gains)], dst[x*len(gains):][:len(gains)]
		for i, gain := range gains {
			out[i] = in[i] * gain
		}
	}
}

// mapChannels applies a function to each channel of each pixel, and zeroes the padding.
func mapChannels(dst []float32, y int, to *floatMap, f func(channel int, v float32) float32) {
	clear(dst[:to.values()])
	src := to.from.row(y)
	for first := 0; first < to.values(); first += to.pixel {
		for channel, v := range src[first:][:to.channels] {
			dst[first+channel] = f(channel, v)
		}
	}
}

func sigmoid(dst []float32, y int, to *floatMap) {
	mapChannels(dst, y, to, func(_ int, v float32) float32 { return float32(1 / (1 + math.Exp(float64(-v)))) })
}

func normalise(l *layer) func([]float32, int, *floatMap) {
	gain, bias := l.constants[0].Floats, l.constants[1].Floats
	mean, variance := l.constants[2].Floats, l.constants[3].Floats
	epsilon := l.epsilon
	return func(dst []float32, y int, to *floatMap) {
		mapChannels(dst, y, to, func(c int, v float32) float32 {
			return (v-mean[c])*gain[c]/float32(math.Sqrt(float64(variance[c]+epsilon))) + bias[c]
		})
	}
}
