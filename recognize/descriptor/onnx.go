package descriptor

import (
	"encoding/binary"
	"math"

	"google.golang.org/protobuf/encoding/protowire"

	"facegate/internal/wire"
)

// Field numbers of the ONNX messages.
const (
	modelGraph       = 7
	graphNode        = 1
	graphInitializer = 5
	nodeInput        = 1
	nodeOperator     = 4
	tensorName       = 8
	tensorRawData    = 9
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

// fields lists the fields of a message that have the given number.
func fields(message []byte, wanted protowire.Number) (values [][]byte) {
	_ = wire.Each(message, func(f wire.Field) error { // Load reports whatever damage leaves out
		if f.Number == wanted {
			values = append(values, f.Bytes)
		}
		return nil
	})
	return values
}

func field(message []byte, wanted protowire.Number) []byte {
	if values := fields(message, wanted); values != nil {
		return values[0]
	}
	return nil
}

// parameters gives, for each kind of operator, the stored inputs of each such node in the graph's order.
func parameters(onnx []byte) map[string][][]tensor {
	graph, stored := field(onnx, modelGraph), map[string]tensor{}
	for _, initializer := range fields(graph, graphInitializer) {
		stored[string(field(initializer, tensorName))] = field(initializer, tensorRawData)
	}
	byOperator := map[string][][]tensor{}
	for _, node := range fields(graph, graphNode) {
		var inputs []tensor
		for _, name := range fields(node, nodeInput) {
			if t, ok := stored[string(name)]; ok {
				inputs = append(inputs, t)
			}
		}
		operator := string(field(node, nodeOperator))
		byOperator[operator] = append(byOperator[operator], inputs)
	}
	return byOperator
}
