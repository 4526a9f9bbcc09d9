// Package network runs small convolutional networks on the project's own kernels.
//
// A file is parsed into a Graph, which Compile or CompileFixed turns into a Net. Only the operators
// of the networks that facegate uses are known. Anything else is an error.
package network

import (
	"errors"
	"fmt"
	"slices"
)

// A Tensor is a constant of a network.
type Tensor struct {
	Dims   []int // in ONNX's order
	Floats []float32
	// Quantised weights have Bytes in place of Floats. These are in the kernels' order, and count in units of Scale.
	Bytes []int8
	Scale float32
}

// A node is an operator as a file has it.
type node struct {
	operator   string
	inputs     []string
	output     string
	attributes map[string][]int
	epsilon    float32
}

// A layer is a node, with the activation and the residual addition that follow it if it is a convolution.
type layer struct {
	operator  string
	index     int
	output    string
	inputs    []*layer // a convolution's second input is added to its result
	constants []Tensor
	epsilon   float32
	channels  int

	window, stride int
	depthwise      bool
	slopes         []float32 // of the activation, before the addition; nil if there is none
	rectifySum     bool      // a ReLU follows the addition
}

// A Graph is a parsed network.
type Graph struct {
	layers  []*layer // each after its inputs; the first is the network's input
	outputs []*layer
	// Head holds the constants of a final Gemm and of the nodes after it, in order. These nodes are
	// left to the caller: the graph's output is then the Gemm's input, channels last.
	Head []Tensor
}

var errShape = errors.New("its shape is not supported")

type builder struct {
	Graph
	constants map[string]Tensor
	layerOf   map[string]*layer
	uses      map[string]int
}

func newGraph(nodes []node, constants map[string]Tensor, outputs []string) (*Graph, error) {
	if len(nodes) == 0 || len(nodes[0].inputs) < 2 || len(constants[nodes[0].inputs[1]].Dims) != 4 {
		return nil, errors.New("the file holds no network that starts with a convolution")
	}
	b := builder{constants: constants, layerOf: map[string]*layer{}, uses: map[string]int{}}
	for _, n := range nodes {
		for _, name := range n.inputs {
			b.uses[name]++
		}
	}
	for _, name := range outputs {
		b.uses[name]++
	}
	b.append(&layer{operator: "Input", channels: constants[nodes[0].inputs[1]].Dims[1]}, nodes[0].inputs[0])
	for _, n := range nodes {
		if err := b.add(n); err != nil {
			return nil, fmt.Errorf("%s node %q: %w", n.operator, n.output, err)
		}
	}
	for _, name := range outputs {
		if b.layerOf[name] == nil {
			return nil, fmt.Errorf("the network has no output %q", name)
		}
		b.outputs = append(b.outputs, b.layerOf[name])
	}
	return &b.Graph, nil
}

func (b *builder) append(l *layer, output string) {
	l.index = len(b.layers)
	l.output = output
	b.layers = append(b.layers, l)
	b.layerOf[output] = l
}

func (b *builder) add(n node) error {
	l := &layer{operator: n.operator, epsilon: n.epsilon, stride: first(n.attributes["strides"], 1)}
	for _, name := range n.inputs {
		if constant, ok := b.constants[name]; ok {
			l.constants = append(l.constants, constant)
		} else if input := b.layerOf[name]; input != nil {
			l.inputs = append(l.inputs, input)
		} else {
			return fmt.Errorf("nothing gives its input %q", name)
		}
	}
	if len(l.inputs) == 0 {
		return errShape
	}
	from := l.inputs[0]
	l.channels = from.channels
	switch {
	case n.operator == "Gemm" || b.Head != nil:
		b.Head = append(b.Head, l.constants...)
		b.layerOf[n.output] = from
	case slices.Contains([]string{"Flatten", "Reshape", "Transpose"}, n.operator):
		// The networks use these only to put channels last, as they are here throughout.
		b.layerOf[n.output] = from
	case b.fuse(n, l):
	default:
		b.append(l, n.output)
		return l.shape(n.attributes)
	}
	return nil
}

// fuse makes an activation or an addition part of the convolution before it, if nothing else uses that.
func (b *builder) fuse(n node, l *layer) bool {
	into := slices.MaxFunc(l.inputs, func(x, y *layer) int { return x.index - y.index })
	which := slices.Index(l.inputs, into)
	if into.operator != "Conv" || into.output != n.inputs[which] || b.uses[into.output] != 1 || into.rectifySum {
		return false
	}
	added := len(into.inputs) > 1
	bare := !added && into.slopes == nil
	switch {
	case n.operator == "Relu" && added:
		into.rectifySum = true
	case n.operator == "Relu" && bare:
		into.slopes = make([]float32, into.channels)
	case n.operator == "PRelu" && bare && HasLengths(l.constants, into.channels):
		into.slopes = l.constants[0].Floats
	case n.operator == "Add" && !added && !into.depthwise && l.binary():
		into.inputs = append(into.inputs, l.inputs[1-which])
	default:
		return false
	}
	into.output = n.output
	b.layerOf[n.output] = into
	return true
}

// HasLengths reports whether tensors have these numbers of values.
func HasLengths(tensors []Tensor, lengths ...int) bool {
	return slices.EqualFunc(tensors, lengths, func(t Tensor, length int) bool {
		return len(t.Floats)+len(t.Bytes) == length
	})
}

func (l *layer) binary() bool {
	return len(l.inputs) == 2 && l.inputs[0].channels == l.inputs[1].channels
}

// shape checks a layer, and sets its channels and its window.
func (l *layer) shape(attributes map[string][]int) error {
	var dims []int
	if len(l.constants) > 0 {
		dims = l.constants[0].Dims
	}
	ok := len(l.inputs) == 1
	switch inputs := l.channels; l.operator {
	case "Conv":
		if !ok || len(dims) != 4 {
			return errShape
		}
		l.channels, l.window = dims[0], dims[2]
		l.depthwise = dims[1] == 1 && l.channels == inputs && first(attributes["group"], 1) == inputs
		if l.depthwise {
			inputs = 1
		}
		padding := first(attributes["pads"], 0)
		switch l.window {
		case 1:
			ok = padding == 0 && l.stride == 1 && !l.depthwise
		case 3:
			ok = padding == 1 && l.stride > 0
		default:
			ok = padding == 0 && l.depthwise
		}
		ok = ok && l.channels > 0 && HasLengths(l.constants, l.channels*inputs*l.window*l.window, l.channels)
	case "MatMul":
		if ok = ok && len(dims) == 2 && dims[1] > 0 && HasLengths(l.constants, inputs*dims[1]); ok {
			l.channels, l.window = dims[1], 1
		}
	case "BatchNormalization":
		ok = ok && HasLengths(l.constants, inputs, inputs, inputs, inputs)
	case "MaxPool":
		ok = ok && l.stride == 2 && first(attributes["kernel_shape"], 0) == 2
	case "Resize":
		ok = ok && len(dims) > 0 && slices.Equal(l.constants[len(l.constants)-1].Floats, []float32{1, 1, 2, 2})
	case "Add", "Mul":
		ok = l.binary()
	}
	if !ok {
		return errShape
	}
	return nil
}

func first(values []int, otherwise int) int {
	if len(values) == 0 {
		return otherwise
	}
	return values[0]
}
