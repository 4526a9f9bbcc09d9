package opencv

// #include <stdlib.h>
// #include "shim.h"
import "C"

import (
	"unsafe"

	"gocv.io/x/gocv"
)

// A Net is a neural network that takes one picture. It is not for concurrent use.
// A change of the picture's size costs several runs' time, so keep one Net per size.
type Net struct {
	net     unsafe.Pointer
	raw     []C.shim_output
	outputs [][]float32
}

// LoadNet parses an ONNX file's contents. With no outputs named, the network's first is used.
func LoadNet(model []byte, outputs ...string) (*Net, error) {
	var net unsafe.Pointer
	if err := failure(C.shim_net_load(address(model), C.size_t(len(model)), &net)); err != nil {
		return nil, err
	}
	for _, output := range outputs {
		name := C.CString(output)
		C.shim_net_add_output(net, name)
		C.free(unsafe.Pointer(name))
	}
	count := max(len(outputs), 1)
	return &Net{net: net, raw: make([]C.shim_output, count), outputs: make([][]float32, count)}, nil
}

// Run feeds the picture's values unscaled, one plane per channel. The result is valid until the next call.
func (n *Net) Run(img gocv.Mat) ([][]float32, error) {
	if err := failure(C.shim_net_run(n.net, unsafe.Pointer(img.Ptr()), &n.raw[0])); err != nil {
		return nil, err
	}
	for i, output := range n.raw {
		n.outputs[i] = unsafe.Slice((*float32)(output.values), output.count)
	}
	return n.outputs, nil
}

// Close frees the network.
func (n *Net) Close() {
	C.shim_net_free(n.net)
	n.net = nil
}
