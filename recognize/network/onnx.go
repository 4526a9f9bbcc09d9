package network

import (
	"fmt"
	"unsafe"

	"google.golang.org/protobuf/proto"

	"facegate/recognize/network/onnxpb"
)

// ParseONNX reads an ONNX file of float32 weights. The graph's outputs are those named, or else the file's.
func ParseONNX(file []byte, outputs ...string) (*Graph, error) {
	var model onnxpb.Model
	if err := proto.Unmarshal(file, &model); err != nil {
		return nil, fmt.Errorf("not an ONNX file: %w", err)
	}
	graph := model.GetGraph()
	constants := map[string]Tensor{}
	for _, t := range graph.GetInitializers() {
		// The file is little-endian, as is every processor that facegate runs on.
		floats := unsafe.Slice((*float32)(unsafe.Pointer(unsafe.SliceData(t.RawData))), len(t.RawData)/4)
		constants[t.Name] = Tensor{Dims: toInts(t.Dims), Floats: floats}
	}
	var nodes []node
	for _, n := range graph.GetNodes() {
		if len(n.Outputs) != 1 {
			return nil, fmt.Errorf("a %s node has %d outputs", n.Operator, len(n.Outputs))
		}
		parsed := node{operator: n.Operator, inputs: n.Inputs, output: n.Outputs[0], attributes: map[string][]int{}}
		for _, a := range n.Attributes {
			switch {
			case a.Name == "epsilon":
				parsed.epsilon = a.Real
			case a.Integers != nil:
				parsed.attributes[a.Name] = toInts(a.Integers)
			default:
				parsed.attributes[a.Name] = []int{int(a.Integer)}
			}
		}
		nodes = append(nodes, parsed)
	}
	if outputs == nil {
		for _, output := range graph.GetOutputs() {
			outputs = append(outputs, output.Name)
		}
	}
	return newGraph(nodes, constants, outputs)
}

func toInts(values []int64) []int {
	ints := make([]int, len(values))
	for i, v := range values {
		ints[i] = int(v)
	}
	return ints
}

// LoadONNX parses and compiles an ONNX file.
func LoadONNX(file []byte, outputs ...string) (*Net[float32], error) {
	graph, err := ParseONNX(file, outputs...)
	if err != nil {
		return nil, err
	}
	return graph.Compile()
}
