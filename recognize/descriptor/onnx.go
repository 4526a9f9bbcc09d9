package descriptor

import (
	"encoding/binary"
	"math"

	"google.golang.org/protobuf/proto"

	"facegate/recognize/network/onnxpb"
)

// A tensor is little-endian float32 values, left where the file has them.
type tensor []byte

func (t tensor) len() int { return len(t) / 4 }

func (t tensor) at(i int) float32 { return math.Float32frombits(binary.LittleEndian.Uint32(t[4*i:])) }

// largest is the greatest magnitude of count values.
func (t tensor) largest(first, count int) float32 {
	var bits uint32 // without its sign, a float orders as its bits do
	for i := range count {
		bits = max(bits, math.Float32bits(t.at(first+i))&^(1<<31))
	}
	return math.Float32frombits(bits)
}

// parameters gives, for each kind of operator, the stored inputs of each such node in the graph's order.
func parameters(onnx []byte) map[string][][]tensor {
	var model onnxpb.Model
	if proto.Unmarshal(onnx, &model) != nil {
		return nil
	}
	stored := map[string]tensor{}
	for _, initializer := range model.GetGraph().GetInitializers() {
		stored[initializer.Name] = initializer.RawData
	}
	byOperator := map[string][][]tensor{}
	for _, node := range model.GetGraph().GetNodes() {
		var inputs []tensor
		for _, name := range node.Inputs {
			if t, ok := stored[name]; ok {
				inputs = append(inputs, t)
			}
		}
		byOperator[node.Operator] = append(byOperator[node.Operator], inputs)
	}
	return byOperator
}
