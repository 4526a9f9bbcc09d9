//go:build cgo

package network_test

import (
	"math"
	"os"
	"testing"

	"gocv.io/x/gocv"

	"facegate/internal/testkit/check"
	"facegate/internal/testkit/fixture"
	"facegate/recognize/network"
)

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
