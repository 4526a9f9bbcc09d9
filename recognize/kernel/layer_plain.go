package kernel

import "math"

// A conversion of a product to float32 keeps the compiler from fusing it with an addition.

func (a *Activation) store(dst, skip []float32, i, channel int, value float32) {
	if value < 0 {
		value = float32(value * a.Slope[channel])
	}
	if skip != nil {
		value += skip[i]
	}
	dst[i] = value
}

func pointwisePlain(dst, src, skip []float32, f *Pointwise) {
	const quad = 4 // sums that stay in registers
	for pixel := range TilePixels {
		inputs := src[pixel*f.SrcPixel:][:f.Inputs]
		for channel := 0; channel < len(f.Bias); channel += quad {
			weights := f.Weights[channel/Lanes*f.Inputs:][:len(inputs)]
			lane := channel & (Lanes - quad)
			a, b, c, d := f.Bias[channel], f.Bias[channel+1], f.Bias[channel+2], f.Bias[channel+3]
			for i, input := range inputs {
				w := (*[quad]float32)(weights[i][lane:])
				a, b, c, d = a+input*w[0], b+input*w[1], c+input*w[2], d+input*w[3]
			}
			for i, sum := range [quad]float32{a, b, c, d} {
				f.store(dst, skip, pixel*len(f.Bias)+channel+i, channel+i, sum)
			}
		}
	}
}

// quantise writes the levels of inputs, which lie within radius of centre.
func quantise(levels []int32, inputs []float32) (centre, radius float32) {
	low, high := inputs[0], inputs[0]
	for _, v := range inputs {
		low, high = min(low, v), max(high, v)
	}
	centre = float32((low + high) * 0.5)
	radius = max(high-centre, centre-low, minRange)
	gain := maxLevel / radius
	for i, v := range inputs {
		levels[i] = int32(math.RoundToEven(float64(float32((v - centre) * gain))))
	}
	return centre, radius
}

func bytePointwisePlain(dst, src, skip []float32, f *BytePointwise) {
	var levels [MaxByteInputs]int32
	for pixel := range bytePixels {
		centre, radius := quantise(levels[:], src[pixel*f.inputs:][:f.inputs])
		step := radius * f.step
		for channel, bias := range f.Bias {
			var sum int32
			weights := f.weights[channel/Lanes*f.inputs/4:][:f.inputs/4]
			for i := range weights {
				w, in := &weights[i][channel&(Lanes-1)], (*[4]int32)(levels[4*i:])
				sum += in[0]*int32(w[0]) + in[1]*int32(w[1]) + in[2]*int32(w[2]) + in[3]*int32(w[3])
			}
			value := float32(float32(sum)*step) + (float32(centre*f.sums[channel]) + bias)
			f.store(dst, skip, pixel*len(f.Bias)+channel, channel, value)
		}
	}
}

func depthwisePlain(dst []float32, rows *[3][]float32, f *Depthwise, pixels int) {
	channels := len(f.Bias)
	for pixel := range pixels {
		for first := 0; first < channels; first += Lanes {
			sums := [Lanes]float32(f.Bias[first:])
			for tap := range 9 {
				inputs := (*[Lanes]float32)(rows[tap/3][(pixel*f.Stride+tap%3)*channels+first:])
				for lane, weight := range &f.Weights[first/Lanes*9+tap] {
					sums[lane] += float32(weight * inputs[lane])
				}
			}
			for lane, sum := range sums {
				f.store(dst, nil, pixel*channels+first+lane, first+lane, sum)
			}
		}
	}
}

func maxPoolPlain(dst, upper, lower []float32, channels int) {
	for first := 0; first < len(dst); first += channels {
		for i := 2 * first; i < 2*first+channels; i++ {
			dst[i-first] = max(upper[i], upper[i+channels], lower[i], lower[i+channels])
		}
	}
}
