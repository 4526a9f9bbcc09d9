// Package descriptor runs the project's small face network in 16-bit fixed point.
package descriptor

import (
	"errors"
	"image"
	"math"
	"slices"
	"sync"

	"facegate/internal/face"
	"facegate/recognize/kernel"
	"facegate/recognize/network"
)

const (
	// Side is the width and height of the network's input, which is the canonical frame.
	Side = 64
	// Size is the length of its output.
	Size = 192

	headPixels   = 4 * 4
	headChannels = 128
	features     = headPixels * headChannels
)

// A Vector is a face's embedding. Faces compare by the cosine of their vectors.
type Vector [Size]float32

// A Net is the loaded network. It is safe for concurrent use.
type Net struct {
	body                *network.Net[int16]
	head                []int8
	headScale, headBias Vector
	scratch             sync.Pool
}

type scratch struct {
	pixels   [Side * Side]uint16
	features [][]int16
}

// Load quantises the network in an ONNX file as the project's trainer exports it.
func Load(onnx []byte) (*Net, error) {
	graph, err := network.ParseONNX(onnx)
	if err != nil {
		return nil, err
	}
	if !network.HasLengths(graph.Head, Size*features, Size, Size, Size, Size, Size) {
		return nil, errors.New("the file does not hold the descriptor's network")
	}
	n := &Net{scratch: sync.Pool{New: func() any { return new(scratch) }}}
	if n.body, err = graph.CompileFixed(); err != nil {
		return nil, err
	}
	n.quantiseHead(graph.Head[:2], graph.Head[2:])
	return n, nil
}

// quantiseHead folds the batch norm into the linear layer, whose inputs it reorders to channels last.
func (n *Net) quantiseHead(linear, norm []network.Tensor) {
	const epsilon = 1e-5
	n.head = make([]int8, Size*features)
	for out := range Size {
		weights, row := (*[features]float32)(linear[0].Floats[out*features:]), (*[features]int8)(n.head[out*features:])
		step := network.Largest(weights[:]) / math.MaxInt8
		for i, weight := range weights {
			row[i%headPixels*headChannels+i/headPixels] = int8(network.Round(weight / step))
		}
		gain := norm[0].Floats[out] / float32(math.Sqrt(float64(norm[3].Floats[out]+epsilon)))
		n.headScale[out] = step * gain
		n.headBias[out] = (linear[1].Floats[out]-norm[2].Floats[out])*gain + norm[1].Floats[out]
	}
}

// Describe runs the network on the face that pose maps the canonical frame to.
func (n *Net) Describe(img *image.Gray, pose face.Affine) Vector {
	s := n.scratch.Get().(*scratch)
	defer n.scratch.Put(s)
	face.SampleFine(s.pixels[:], Side, img, pose)
	mean, gain := standardisation(&s.pixels)
	s.features = n.body.Run(s.features, network.Input[int16]{Size: image.Pt(Side, Side), Row: func(row []int16, y int) {
		for x, v := range s.pixels[y*Side:][:len(row)] {
			row[x] = int16(min((int(v)-mean)*gain>>16, math.MaxInt16))
		}
	}})
	return n.project((*[features]int16)(s.features[0]))
}

// standardisation gives the pixels' mean, and 2^16 times the gain that makes their deviation about one.
func standardisation(pixels *[Side * Side]uint16) (mean, gain int) {
	const white, floor = 255 * face.FineLevels, 0.02
	var sum, squares int
	for _, v := range pixels {
		sum += int(v)
		squares += int(v) * int(v)
	}
	deviation := math.Sqrt(float64(squares*len(pixels)-sum*sum)) / float64(len(pixels))
	return sum / len(pixels), int(network.FixedOne << 16 / (deviation + floor*white))
}

func (n *Net) project(activations *[features]int16) (vector Vector) {
	most := max(1, int(slices.Max(activations[:])))
	gain := math.MaxInt8 << 16 / most
	var inputs [features]int8
	for i, v := range activations {
		inputs[i] = int8((int(v)*gain + 1<<15) >> 16)
	}
	var sums [Size]int32
	kernel.Dots(sums[:], n.head, inputs[:])
	step := float32(most) / (math.MaxInt8 * network.FixedOne)
	for i, sum := range sums {
		vector[i] = float32(sum)*step*n.headScale[i] + n.headBias[i]
	}
	return vector
}

// Length is the vector's Euclidean length. It is shorter for a picture of poor quality.
func (v *Vector) Length() float32 {
	var sum float32
	for _, x := range v {
		sum += x * x
	}
	return float32(math.Sqrt(float64(sum)))
}
