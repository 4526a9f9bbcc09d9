package network

import (
	"fmt"
	"image"
	"math"

	"facegate/recognize/kernel"
)

type (
	floatStep = step[float32]
	floatMap  = featureMap[float32]
)

// Compile prepares a graph to run with floating-point activations. Convolutions with quantised
// weights are multiplied in 8 bits, and a network of only those gives the same bits on every processor.
func (g *Graph) Compile() (*Net[float32], error) { return compile(g, floatSteps) }

func floatSteps(l *layer, from *floatStep) ([]floatStep, error) {
	s := floatStep{channels: l.channels, pixel: roundUp(l.channels, kernel.Lanes), window: 1}
	switch {
	case l.rectifySum || from.pixel%kernel.Lanes != 0 && (l.window != 3 || l.depthwise):
		return nil, fmt.Errorf("%s layer: %w", l.operator, errShape)
	case l.depthwise && l.window == 3:
		floatDepthwise(&s, l)
	case l.depthwise:
		floatWeightedSum(&s, l)
	case l.window == 3:
		gather := patches(from, l.stride)
		err := floatPointwise(&s, l, &gather)
		return []floatStep{gather, s}, err
	case l.window == 1:
		err := floatPointwise(&s, l, from)
		return []floatStep{s}, err
	default:
		if !floatOperator(&s, l) {
			return nil, fmt.Errorf("the operator %s is not supported there", l.operator)
		}
	}
	return []floatStep{s}, nil
}

func roundUp(n, multiple int) int { return (n + multiple - 1) / multiple * multiple }

// patches puts each 3x3 window's values side by side, which makes a full convolution a pointwise one.
func patches(from *floatStep, stride int) floatStep {
	run, pixel := 3*from.pixel, roundUp(9*from.pixel, kernel.Lanes)
	return floatStep{
		channels: 3 * run, pixel: pixel, window: 3, resize: strided(stride),
		compute: func(dst []float32, y int, to *floatMap) {
			clear(dst[:to.size.X*pixel])
			for i, row := range to.from.around(y * stride) {
				gather(dst[i*run:], row, to.size.X, pixel, stride*run/3, run)
			}
		},
	}
}

// gather copies count runs of values, which lie at given distances.
func gather(dst, src []float32, count, dstStep, srcStep, run int) {
	for i := range count {
		to, from := dst[i*dstStep:], src[i*srcStep:]
		if run != 9 {
			copy(to, from[:run])
			continue
		}
		// For three colours, these moves take a fifth of the time of a call.
		to[8] = from[8]
		*(*[4]float32)(to) = [4]float32(from)
		*(*[4]float32)(to[4:]) = [4]float32(from[4:])
	}
}

func floatDepthwise(s *floatStep, l *layer) {
	filter := &kernel.Depthwise{Activation: l.activation(), Weights: l.floatWeights(1, 9), Stride: l.stride}
	s.window, s.resize = 3, strided(l.stride)
	s.compute = func(dst []float32, y int, to *floatMap) {
		rows := to.from.around(y * filter.Stride)
		filter.Apply(dst, &rows, to.size.X)
	}
}

func floatPointwise(s *floatStep, l *layer, from *floatStep) error {
	var apply func(dst, src, skip []float32, pixels int)
	if weights := l.constants[0]; weights.Bytes != nil {
		filter, err := NewByteFilter(weights, l.activation(), from.channels)
		if err != nil {
			return err
		}
		apply = filter.Apply
	} else {
		inputs := roundUp(from.channels, 4)
		apply = (&kernel.Pointwise{
			Activation: l.activation(), Inputs: inputs, SrcPixel: from.pixel,
			Weights: l.floatWeights(from.channels/(l.window*l.window), inputs),
		}).Apply
	}
	s.compute = func(dst []float32, y int, to *floatMap) {
		var skip []float32
		if to.other != nil {
			skip = to.other.row(y)
		}
		apply(dst, to.from.row(y), skip, to.size.X)
	}
	return nil
}

// NewByteFilter makes an 8-bit pointwise filter of quantised weights. It pads the inputs to a whole group.
func NewByteFilter(weights Tensor, activation kernel.Activation, inputs int) (*kernel.BytePointwise, error) {
	outputs, padded := len(activation.Bias), roundUp(inputs, kernel.Lanes)
	if outputs%kernel.ByteOutputs != 0 || padded > kernel.MaxByteInputs || len(weights.Bytes) != inputs*outputs {
		return nil, fmt.Errorf("an 8-bit layer of %d inputs and %d outputs: %w", inputs, outputs, errShape)
	}
	grouped := make([][kernel.Lanes]int8, outputs/kernel.Lanes*padded)
	for group := range outputs / kernel.Lanes {
		for i := range inputs {
			grouped[group*padded+i] = [kernel.Lanes]int8(weights.Bytes[(group*inputs+i)*kernel.Lanes:])
		}
	}
	return kernel.NewBytePointwise(activation, grouped, padded, weights.Scale), nil
}

// activation pads the layer's biases and slopes to whole groups.
func (l *layer) activation() kernel.Activation {
	padded := roundUp(l.channels, kernel.Lanes)
	a := kernel.Activation{Bias: make([]float32, padded), Slope: make([]float32, padded)}
	if len(l.constants) > 1 {
		copy(a.Bias, l.constants[1].Floats)
	}
	for i := copy(a.Slope, l.slopes); i < padded; i++ {
		a.Slope[i] = 1
	}
	return a
}

// floatWeights puts the weights in the kernels' order. Each tap has a given number of channels,
// and each group a given number of inputs.
func (l *layer) floatWeights(channels, inputs int) [][kernel.Lanes]float32 {
	// Pruned channels have weights so small that their products would be denormal, which is slow.
	const negligible = 1e-15
	stored, taps := l.constants[0], l.window*l.window
	weights := make([][kernel.Lanes]float32, roundUp(l.channels, kernel.Lanes)/kernel.Lanes*inputs)
	for i, v := range stored.Bytes {
		weights[i/kernel.Lanes][i%kernel.Lanes] = float32(v) * stored.Scale
	}
	if stored.Bytes != nil {
		return weights
	}
	ins := l.inputs[0].channels
	if l.depthwise {
		ins = 1
	}
	outStep, inStep := ins*taps, taps
	if l.operator == "MatMul" {
		outStep, inStep = 1, l.channels
	}
	for out := range l.channels {
		group := weights[out/kernel.Lanes*inputs:]
		for tap := range taps {
			for in := range ins {
				if v := stored.Floats[out*outStep+in*inStep+tap]; math.Abs(float64(v)) > negligible {
					group[tap*channels+in][out%kernel.Lanes] = v
				}
			}
		}
	}
	return weights
}

func onePixel(image.Point) image.Point { return image.Pt(1, 1) }

// floatWeightedSum is a depthwise convolution whose window is the whole map.
func floatWeightedSum(s *floatStep, l *layer) {
	side := l.window
	weights, activation := l.floatWeights(1, side*side), l.activation()
	s.resize = onePixel
	s.compute = func(dst []float32, _ int, to *floatMap) {
		if to.from.size != image.Pt(side, side) {
			panic("network: the input is not of the size that the network was made for")
		}
		dst = dst[:copy(dst, activation.Bias)]
		for tap := range side * side {
			for i, v := range to.from.row(tap / side)[tap%side*len(dst):][:len(dst)] {
				dst[i] += v * weights[i/kernel.Lanes*side*side+tap][i%kernel.Lanes]
			}
		}
		for i, v := range dst {
			dst[i] = max(v, 0) + min(v, 0)*activation.Slope[i]
		}
	}
}
