// Package descriptor runs the project's small face network in 16-bit fixed point.
package descriptor

import (
	"image"
	"math"
	"slices"
	"sync"

	"facegate/internal/face"
	"facegate/recognize/kernel"
)

const (
	// Side is the width and height of the network's input, which is the canonical frame.
	Side = 64
	// Size is the length of its output.
	Size = 192

	one        = 1 << 10 // an activation of 1
	headPixels = 4 * 4
	features   = headPixels * 128
)

// A Vector is a face's embedding. Faces compare by the cosine of their vectors.
type Vector [Size]float32

// A plane is a square of activations, channels last, with a border of zeros, somewhere in a workspace.
type plane struct{ start, side, channels int }

func (p plane) row() int { return (p.side + 2) * p.channels }

func (p plane) at(x, y int) int { return p.start + (y+1)*p.row() + (x+1)*p.channels }

type layer struct {
	from, to plane
	filters  []kernel.Filter
}

// A Net is the loaded network. It is safe for concurrent use.
type Net struct {
	layers              []layer
	input, output       plane
	memory              int
	head                []int8
	headScale, headBias Vector
	workspaces          sync.Pool
}

// Describe runs the network on the face that pose maps the canonical frame to.
func (n *Net) Describe(img *image.Gray, pose face.Affine) Vector {
	workspace, _ := n.workspaces.Get().(*[]int16)
	if workspace == nil {
		workspace = new(make([]int16, n.memory))
	}
	defer n.workspaces.Put(workspace)
	memory := *workspace
	clear(memory)
	n.standardise(memory, img, pose)
	for _, l := range n.layers {
		stride := l.from.side / l.to.side
		for i := range l.filters {
			for y := range l.to.side {
				for x := 0; x < l.to.side; x += kernel.ConvPixels {
					src := memory[l.from.at(x*stride-1, y*stride-1):]
					kernel.Convolve(memory[l.to.at(x, y)+i*kernel.Lanes:], src, &l.filters[i])
				}
			}
		}
	}
	return n.project(memory)
}

func (n *Net) standardise(memory []int16, img *image.Gray, pose face.Affine) {
	const white, floor = 255 * face.FineLevels, 0.02
	var pixels [Side * Side]uint16
	face.SampleFine(pixels[:], Side, img, pose)
	var sum, squares int
	for _, v := range &pixels {
		sum, squares = sum+int(v), squares+int(v)*int(v)
	}
	mean := sum / len(pixels)
	gain := int(one << 16 / (math.Sqrt(float64(squares*len(pixels)-sum*sum))/float64(len(pixels)) + floor*white))
	for y := range Side {
		row := memory[n.input.at(0, y):][:Side]
		for x, v := range pixels[y*Side:][:Side] {
			row[x] = int16(min((int(v)-mean)*gain>>16, math.MaxInt16))
		}
	}
}

func (n *Net) project(memory []int16) (vector Vector) {
	most := max(1, int(slices.Max(memory[n.output.start:n.output.at(0, n.output.side)])))
	var inputs [features]int8
	width, gain := n.output.side*n.output.channels, math.MaxInt8<<16/most
	for y := range n.output.side {
		for i, v := range memory[n.output.at(0, y):][:width] {
			inputs[y*width+i] = int8((int(v)*gain + 1<<15) >> 16)
		}
	}
	var sums [Size]int32
	kernel.Dots(sums[:], n.head, inputs[:])
	step := float32(most) / (math.MaxInt8 * one)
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
