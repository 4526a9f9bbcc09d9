package network

import (
	"encoding/binary"
	"image"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"facegate/internal/testkit/check"
	"facegate/recognize/network/onnxpb"
)

// A volume is a named output of a model, computed the slow and obvious way.
type volume struct {
	name     string
	size     image.Point
	channels int
	values   []float32
}

func (v volume) at(x, y, channel int) float32 {
	if !image.Pt(x, y).In(image.Rectangle{Max: v.size}) {
		return 0
	}
	return v.values[(y*v.size.X+x)*v.channels+channel]
}

// A model is a random ONNX graph, and what it gives for one input.
type model struct {
	onnxpb.Graph
	rng *rand.Rand
}

func (m *model) normals(count int, deviation float64) []float32 {
	values := make([]float32, count)
	for i := range values {
		values[i] = float32(m.rng.NormFloat64() * deviation)
	}
	return values
}

func (m *model) constant(values []float32, dims ...int64) string {
	name := "constant" + strconv.Itoa(len(m.Initializers))
	raw := check.Value(binary.Append(nil, binary.LittleEndian, values))
	m.Initializers = append(m.Initializers, &onnxpb.Tensor{Name: name, Dims: dims, RawData: raw})
	return name
}

func (m *model) node(operator string, shape volume, value func(x, y, c int) float32, inputs ...string) volume {
	out := volume{name: strconv.Itoa(len(m.Nodes)), size: shape.size, channels: shape.channels}
	for i := range out.size.X * out.size.Y * out.channels {
		out.values = append(out.values, value(i/out.channels%out.size.X, i/out.channels/out.size.X, i%out.channels))
	}
	m.Nodes = append(m.Nodes, &onnxpb.Node{Operator: operator, Inputs: inputs, Outputs: []string{out.name}})
	return out
}

func (m *model) set(attribute string, value int) {
	last := m.Nodes[len(m.Nodes)-1]
	last.Attributes = append(last.Attributes, &onnxpb.Attribute{Name: attribute, Integers: []int64{int64(value)}})
}

func (m *model) conv(in volume, channels, window, stride, groups int) volume {
	inputs, taps := in.channels/groups, window*window
	weights := m.normals(channels*inputs*taps, 1/math.Sqrt(float64(inputs*taps)))
	bias := m.normals(channels, 1)
	shape := volume{size: image.Pt((in.size.X-1)/stride+1, (in.size.Y-1)/stride+1), channels: channels}
	out := m.node("Conv", shape, func(x, y, c int) float32 {
		sum := bias[c]
		for i, weight := range weights[c*inputs*taps:][:inputs*taps] {
			sum += weight * in.at(x*stride+i%window-window/2, y*stride+i%taps/window-window/2, c%groups+i/taps)
		}
		return sum
	}, in.name, m.constant(weights, int64(channels), int64(inputs), int64(window), int64(window)), m.constant(bias))
	m.set("strides", stride)
	m.set("pads", window/2)
	m.set("group", groups)
	return out
}

func (m *model) prelu(in volume) volume {
	slopes := m.normals(in.channels, 1)
	return m.node("PRelu", in, func(x, y, c int) float32 {
		return max(in.at(x, y, c), 0) + slopes[c]*min(in.at(x, y, c), 0)
	}, in.name, m.constant(slopes))
}

func (m *model) add(a, b volume) volume {
	return m.node("Add", a, func(x, y, c int) float32 { return a.at(x, y, c) + b.at(x, y, c) }, a.name, b.name)
}

func (m *model) maxPool(in volume) volume {
	out := m.node("MaxPool", volume{size: in.size.Div(2), channels: in.channels}, func(x, y, c int) float32 {
		return max(in.at(2*x, 2*y, c), in.at(2*x+1, 2*y, c), in.at(2*x, 2*y+1, c), in.at(2*x+1, 2*y+1, c))
	}, in.name)
	m.set("strides", 2)
	m.set("kernel_shape", 2)
	return out
}

func (m *model) block(in volume) volume {
	width, stride := 2+m.rng.IntN(40), 1+m.rng.IntN(2)
	switch m.rng.IntN(5) {
	case 0:
		expanded := m.prelu(m.conv(in, width, 1, 1, 1))
		return m.add(in, m.conv(m.prelu(m.conv(expanded, width, 3, 1, width)), in.channels, 1, 1, 1))
	case 1:
		return m.add(m.conv(in, in.channels, 3, 1, in.channels), in)
	case 2:
		return m.conv(in, in.channels, 3, stride, in.channels)
	case 3:
		if min(in.size.X, in.size.Y) > 1 {
			return m.maxPool(in)
		}
	}
	return m.prelu(m.conv(in, width, 3, stride, 1))
}

// randomModel has the same weights for every size of input.
func randomModel(seed uint64, size image.Point) (m *model, input volume, outputs []volume) {
	m = &model{rng: rand.New(rand.NewPCG(seed, 1))}
	input = volume{name: "input", size: size, channels: 3, values: m.normals(3*size.X*size.Y, 1)}
	m.rng = rand.New(rand.NewPCG(seed, 2))
	out := m.conv(input, 2+m.rng.IntN(20), 3, 1, 1)
	for i := range 4 {
		out = m.block(out)
		if i == 2 || m.rng.IntN(3) == 0 {
			outputs = append(outputs, out)
			m.Outputs = append(m.Outputs, &onnxpb.Value{Name: out.name})
		}
	}
	return m, input, outputs
}

func (m *model) load() (*Net[float32], error) {
	return LoadONNX(check.Value(proto.Marshal(&onnxpb.Model{Graph: &m.Graph})))
}

func TestRandomNetworksMatchTheirDefinitionAtEverySize(t *testing.T) {
	for seed := range uint64(40) {
		var net *Net[float32]
		var got [][]float32
		for _, size := range []image.Point{{X: 23, Y: 16}, {X: 16, Y: 19}} {
			m, input, outputs := randomModel(seed, size)
			if net == nil {
				net = check.Value(m.load())
			}
			got = net.Run(got, Input[float32]{Size: size, Row: func(row []float32, y int) {
				copy(row, input.values[y*len(row):])
			}})
			for i, want := range outputs {
				if len(got[i]) != len(want.values) {
					t.Fatalf("seed %d, %v: got %d values, want %d", seed, size, len(got[i]), len(want.values))
				}
				for j, v := range want.values {
					if !(math.Abs(float64(got[i][j]-v)) < 1e-3) {
						t.Fatalf("seed %d, %v: output %d has %g at %d, want %g", seed, size, i, got[i][j], j, v)
					}
				}
			}
		}
	}
}

func TestUnsupportedNetworksAreRefused(t *testing.T) {
	for want, change := range map[string]func(m *model){
		"starts with a convolution": func(m *model) { m.Nodes = nil },
		"no output":                 func(m *model) { m.Outputs[0].Name = "absent" },
		"nothing gives":             func(m *model) { m.Nodes[1].Inputs[0] = "absent" },
		"Softmax is not supported":  func(m *model) { m.Nodes[1].Operator = "Softmax" },
		"shape":                     func(m *model) { m.Initializers[0].RawData = nil },
	} {
		m := &model{rng: rand.New(rand.NewPCG(1, 1))}
		out := m.prelu(m.conv(volume{name: "input", channels: 3}, 4, 3, 1, 1))
		m.Outputs = []*onnxpb.Value{{Name: out.name}}
		change(m)
		if _, err := m.load(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
