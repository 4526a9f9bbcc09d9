//go:build cgo

package network_test

import (
	"fmt"
	"image"
	"math"
	"os"
	"testing"

	"gocv.io/x/gocv"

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

// applyHead multiplies features, which have channels last, by a Gemm that takes them channels first.
func applyHead(head []network.Tensor, features []float32, channels int) []float32 {
	result := head[1].Floats
	for out := range result {
		for i, v := range features {
			result[out] += v * head[0].Floats[out*len(features)+i%channels*(len(features)/channels)+i/channels]
		}
	}
	return result
}

func TestRealNetworksAgreeWithOpenCV(t *testing.T) {
	photo := check.Closing(t, gocv.IMRead(fixture.Data(t, "data", "gt_db", "s01", "01.jpg"), gocv.IMReadColor))
	for _, n := range realNetworks() {
		t.Run(n.String(), func(t *testing.T) {
			path := fixture.Data(t, n.file)
			small, floats := check.Closing(t, gocv.NewMat()), gocv.NewMat()
			defer floats.Close()
			gocv.Resize(photo, &small, n.size, 0, 0, gocv.InterpolationArea)
			small.ConvertToWithParams(&floats, gocv.MatTypeCV32FC3, float32(n.scale), 0)
			pixels := check.Value(floats.DataPtrFloat32())

			graph := check.Value(network.ParseONNX(check.Value(os.ReadFile(path)), n.outputs...))
			got := check.Value(graph.Compile()).Run(nil, network.Input[float32]{
				Size: n.size, Row: func(row []float32, y int) { copy(row, pixels[y*len(row):]) },
			})
			if graph.Head != nil {
				got[0] = applyHead(graph.Head, got[0], 64)
			}

			peer := check.Closing(t, gocv.ReadNet(path, ""))
			peer.SetInput(check.Closing(t, gocv.BlobFromImage(floats, 1, n.size, gocv.Scalar{}, false, false)), "")
			for i, output := range peer.ForwardLayers(n.outputs) {
				want := check.Value(new(check.Closing(t, output)).DataPtrFloat32())
				if len(got[i]) != len(want) {
					t.Fatalf("%s has %d values, want %d", n.outputs[i], len(got[i]), len(want))
				}
				for j := range want {
					if !(math.Abs(float64(got[i][j]-want[j])) < 1e-3) {
						t.Fatalf("%s[%d] is %g, want %g", n.outputs[i], j, got[i][j], want[j])
					}
				}
			}
		})
	}
}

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
