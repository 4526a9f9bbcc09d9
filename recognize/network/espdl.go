package network

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"unsafe"

	flatbuffers "github.com/google/flatbuffers/go"
)

// Field numbers in the FlatBuffers schema of Espressif's ESP-DL, whose tables mirror ONNX's messages.
const (
	modelGraph = 7

	graphNodes, graphInitializers, graphOutputs           = 0, 2, 5
	nodeInputs, nodeOutputs, nodeOperator, nodeAttributes = 0, 1, 3, 5
	attributeName, attributeInteger, attributeIntegers    = 0, 5, 11
	tensorDims, tensorType, tensorName                    = 0, 1, 6
	tensorData, tensorExponents                           = 8, 13
	valueName                                             = 0
)

const (
	espdlHeader = 16 // bytes before the FlatBuffer
	espdlBlock  = 16 // bytes in each element of a tensor's data
	typeInt32   = 6
)

// ParseESPDL reads an ESP-DL file of 8-bit weights. The graph shares the file's memory.
func ParseESPDL(file []byte) (graph *Graph, err error) {
	if !bytes.HasPrefix(file, []byte("EDL2")) {
		return nil, errors.New("not an ESP-DL file")
	}
	defer func() {
		// The library does not check offsets.
		if cause := recover(); cause != nil {
			graph, err = nil, fmt.Errorf("the ESP-DL file is damaged: %v", cause)
		}
	}()
	body := file[espdlHeader:len(file):len(file)]
	model := table{flatbuffers.Table{Bytes: body}}.at(0)
	stored := model.at(model.field(modelGraph))

	constants := map[string]Tensor{}
	for _, t := range list(stored, graphInitializers, 4, stored.at) {
		constants[t.text(tensorName)] = t.tensor()
	}
	var nodes []node
	for _, n := range list(stored, graphNodes, 4, stored.at) {
		parsed := node{
			operator: n.text(nodeOperator), attributes: map[string][]int{},
			inputs: list(n, nodeInputs, 4, n.textAt), output: list(n, nodeOutputs, 4, n.textAt)[0],
		}
		for _, a := range list(n, nodeAttributes, 4, n.at) {
			values := list(a, attributeIntegers, 8, a.intAt)
			if at := a.field(attributeInteger); at != 0 && values == nil {
				values = []int{a.intAt(at)}
			}
			parsed.attributes[a.text(attributeName)] = values
		}
		if parsed.operator == "Conv" {
			weights := constants[parsed.inputs[1]]
			weights.Dims = onnxDims(weights.Dims, first(parsed.attributes["group"], 1))
			constants[parsed.inputs[1]] = weights
		}
		nodes = append(nodes, parsed)
	}
	return newGraph(nodes, constants, []string{list(stored, graphOutputs, 4, stored.at)[0].text(valueName)})
}

// onnxDims reorders a convolution's height, width, inputs and outputs. A depthwise one has the last two swapped.
func onnxDims(dims []int, groups int) []int {
	if groups > 1 {
		return []int{dims[2], dims[3], dims[0], dims[1]}
	}
	return []int{dims[3], dims[2], dims[0], dims[1]}
}

type table struct{ flatbuffers.Table }

type position = flatbuffers.UOffsetT

// field gives the position of a field, or 0 if it is absent.
func (t table) field(number int) position {
	if offset := t.Offset(flatbuffers.VOffsetT(4 + 2*number)); offset != 0 {
		return t.Pos + position(offset)
	}
	return 0
}

func (t table) at(p position) table {
	return table{flatbuffers.Table{Bytes: t.Bytes, Pos: t.Indirect(p)}}
}

func (t table) textAt(p position) string { return string(t.ByteVector(p)) }

func (t table) intAt(p position) int { return int(t.GetInt64(p)) }

func (t table) text(number int) string { return t.textAt(t.field(number)) }

// vector gives the position and the length in bytes of a vector whose elements have a given size.
func (t table) vector(number, size int) (start position, length int) {
	if t.field(number) == 0 {
		return 0, 0
	}
	offset := t.field(number) - t.Pos
	start = t.Vector(offset)
	return start, len(t.Bytes[start:][:t.VectorLen(offset)*size])
}

func list[T any](t table, number, size int, read func(position) T) (values []T) {
	start, length := t.vector(number, size)
	for i := 0; i < length; i += size {
		values = append(values, read(start+position(i)))
	}
	return values
}

// tensor leaves weights as bytes, and turns biases and slopes, which have one value a channel, into floats.
func (t table) tensor() Tensor {
	parsed := Tensor{Dims: list(t, tensorDims, 8, t.intAt)}
	parsed.Scale = float32(math.Ldexp(1, first(list(t, tensorExponents, 8, t.intAt), 0)))
	count := 1
	for _, dim := range parsed.Dims {
		count *= dim
	}
	start, length := t.vector(tensorData, espdlBlock)
	data := t.Bytes[start:][:length:length]
	switch {
	case t.GetInt32(t.field(tensorType)) == typeInt32:
		for i := range count {
			parsed.Floats = append(parsed.Floats, float32(flatbuffers.GetInt32(data[4*i:]))*parsed.Scale)
		}
	case count == first(parsed.Dims, 1):
		for _, v := range data[:count] {
			parsed.Floats = append(parsed.Floats, float32(int8(v))*parsed.Scale)
		}
	default:
		parsed.Bytes = unsafe.Slice((*int8)(unsafe.Pointer(&data[0])), len(data[:count]))
	}
	return parsed
}
