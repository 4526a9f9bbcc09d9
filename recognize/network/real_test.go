package network_test

import (
	"fmt"
	"image"
	"os"
	"testing"

	"facegate/internal/testkit/check"
	"facegate/internal/testkit/fixture"
	"facegate/recognize/network"
)

type realNetwork struct {
	file    string
	size    image.Point
	scale   float64 // of the pixels
	outputs []string
}

func realNetworks() []realNetwork {
	networks := []realNetwork{
		{file: "models/MiniFASNetV2.onnx", size: image.Pt(80, 80), scale: 1, outputs: []string{"output"}},
		{file: "models/MiniFASNetV1SE.onnx", size: image.Pt(80, 80), scale: 1, outputs: []string{"output"}},
		{file: "embedding/mbf.onnx", size: image.Pt(112, 112), scale: 1.0 / 255, outputs: []string{"embedding"}},
	}
	var outputs []string
	for _, stride := range []int{8, 16, 32} {
		for _, kind := range []string{"cls", "obj", "bbox", "kps"} {
			outputs = append(outputs, fmt.Sprintf("%s_%d", kind, stride))
		}
	}
	for _, size := range []image.Point{{X: 64, Y: 64}, {X: 160, Y: 128}, {X: 320, Y: 256}, {X: 32, Y: 96}} {
		const file = "models/face_detection_yunet_2023mar.onnx"
		networks = append(networks, realNetwork{file: file, size: size, scale: 1, outputs: outputs})
	}
	return networks
}

func (n realNetwork) String() string { return fmt.Sprintf("%s/%dx%d", n.file, n.size.X, n.size.Y) }

func BenchmarkRun(b *testing.B) {
	for _, n := range realNetworks() {
		b.Run(n.String(), func(b *testing.B) {
			net := check.Value(network.LoadONNX(check.Value(os.ReadFile(fixture.Data(b, n.file))), n.outputs...))
			input := network.Picture(make([]uint8, 3*n.size.X*n.size.Y), n.size)
			var outputs [][]float32
			for b.Loop() {
				outputs = net.Run(outputs, input)
			}
		})
	}
}
