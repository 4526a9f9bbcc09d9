package descriptor

import (
	"errors"
	"math"

	"facegate/recognize/kernel"
)

// stages lists, for each halving of the picture, its channels and the residual blocks that follow.
var stages = [...]struct{ channels, blocks int }{{16, 0}, {32, 1}, {64, 2}, {128, 1}}

var errShape = errors.New("the file does not hold the descriptor's network")

// Load quantises the network in an ONNX file as the project's trainer exports it.
func Load(onnx []byte) (*Net, error) {
	nodes, net := parameters(onnx), &Net{}
	convs, ok := nodes["Conv"], true
	add := func(from, to plane) plane {
		if ok = ok && len(convs) > 0 && shaped(convs[0], to.channels*from.channels*9, to.channels); ok {
			net.layers, convs = append(net.layers, quantiseLayer(convs[0][0], convs[0][1], from, to)), convs[1:]
		}
		return to
	}
	net.input = net.newPlane(Side, 1)
	out := net.input
	for _, stage := range stages {
		out = add(out, net.newPlane(out.side/2, stage.channels))
		for range stage.blocks {
			// The block's second layer adds to the block's input in place.
			add(add(out, net.newPlane(out.side, out.channels)), out)
		}
	}
	net.output = out
	linear, norm := nodes["Gemm"], nodes["BatchNormalization"]
	if !ok || len(convs) > 0 || len(linear) != 1 || len(norm) != 1 ||
		!shaped(linear[0], Size*features, Size) || !shaped(norm[0], Size, Size, Size, Size) {
		return nil, errShape
	}
	net.quantiseHead(linear[0], norm[0])
	return net, nil
}

func (n *Net) newPlane(side, channels int) plane {
	p := plane{n.memory, side, channels}
	n.memory += (side + 2) * p.row()
	return p
}

func shaped(tensors []tensor, lengths ...int) bool {
	for i, length := range lengths {
		if len(tensors) != len(lengths) || tensors[i].len() != length {
			return false
		}
	}
	return true
}

func round(v float32) int32 { return int32(math.RoundToEven(float64(v))) }

func quantiseLayer(weights, bias tensor, from, to plane) layer {
	const maxShift = 14 // leaves the 32-bit sums room for any output that 16 bits can hold
	_, exponent := math.Frexp(float64(weights.largest(0, weights.len())) * 1.001)
	shift, pairs := min(15-exponent, maxShift), (3*from.channels+1)/2
	scale := float32(int(1) << shift)
	l := layer{from, to, make([]kernel.Filter, to.channels/kernel.Lanes)}
	for i := range l.filters {
		l.filters[i] = kernel.Filter{
			Weights: make([][kernel.Lanes][2]int16, 3*pairs), Shift: shift,
			SrcPixel: from.side / to.side * from.channels, SrcRow: from.row(), DstPixel: to.channels,
		}
	}
	for out := range to.channels {
		filter, lane := &l.filters[out/kernel.Lanes], out%kernel.Lanes
		filter.Bias[lane] = round(bias.at(out)*scale*one) + 1<<(shift-1)
		for in := range from.channels {
			for tap := range 9 {
				inRow := tap%3*from.channels + in
				weight := weights.at((out*from.channels+in)*9 + tap)
				filter.Weights[tap/3*pairs+inRow/2][lane][inRow%2] = int16(round(weight * scale))
			}
		}
	}
	return l
}

// quantiseHead folds the batch norm into the linear layer, whose inputs it reorders to channels last.
func (n *Net) quantiseHead(linear, norm []tensor) {
	const epsilon = 1e-5
	channels := n.output.channels
	n.head = make([]int8, Size*features)
	for out := range Size {
		step := linear[0].largest(out*features, features) / math.MaxInt8
		for i := range features {
			weight := linear[0].at(out*features + i)
			n.head[out*features+i%headPixels*channels+i/headPixels] = int8(round(weight / step))
		}
		gain := norm[0].at(out) / float32(math.Sqrt(float64(norm[3].at(out)+epsilon)))
		n.headScale[out] = step * gain
		n.headBias[out] = (linear[1].at(out)-norm[2].at(out))*gain + norm[1].at(out)
	}
}
