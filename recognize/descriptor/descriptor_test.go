package descriptor

import (
	"encoding/binary"
	"image"
	"math"
	"os"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"google.golang.org/protobuf/proto"

	"facegate/internal/face"
	"facegate/internal/testkit/check"
	"facegate/internal/testkit/texture"
	"facegate/recognize/network/onnxpb"
)

func shipped() ([]byte, *Net) {
	onnx := check.Value(os.ReadFile("../../models/builtin/descriptor.onnx"))
	return onnx, check.Value(Load(onnx))
}

// parameters gives, for each kind of operator, the stored inputs of each such node in the graph's order.
func parameters(onnx []byte) map[string][][][]float32 {
	var model onnxpb.Model
	_ = proto.Unmarshal(onnx, &model) // Load has read it already
	stored := map[string][]float32{}
	for _, tensor := range model.Graph.Initializers {
		stored[tensor.Name] = make([]float32, len(tensor.RawData)/4)
		check.Value(binary.Decode(tensor.RawData, binary.LittleEndian, stored[tensor.Name]))
	}
	byOperator := map[string][][][]float32{}
	for _, node := range model.Graph.Nodes {
		var inputs [][]float32
		for _, name := range node.Inputs[1:] {
			inputs = append(inputs, stored[name])
		}
		byOperator[node.Operator] = append(byOperator[node.Operator], inputs)
	}
	return byOperator
}

// reference is the network in floating point, channels first, as the ONNX operators define it.
func reference(onnx []byte, img *image.Gray) []float64 {
	x := make([]float64, Side*Side)
	for i := range x {
		x[i] = float64(img.GrayAt(i%Side, i/Side).Y) / 255
	}
	mean, deviation := stat.PopMeanStdDev(x, nil)
	floats.AddConst(-mean, x)
	floats.Scale(1/(deviation+0.02), x)
	nodes := parameters(onnx)
	convs, side := nodes["Conv"], Side
	convolve := func(in, skip []float64, stride int) []float64 {
		weights, bias, from, channels := convs[0][0], convs[0][1], side, len(in)/side/side
		convs, side = convs[1:], side/stride
		out := make([]float64, len(bias)*side*side)
		copy(out, skip)
		for i := range out {
			o := i / side / side
			for tap := range 9 * channels {
				u, v := i%side*stride+tap%3-1, i/side%side*stride+tap/3%3-1
				if u >= 0 && v >= 0 && u < from && v < from {
					out[i] += float64(weights[o*9*channels+tap]) * in[(tap/9*from+v)*from+u]
				}
			}
			out[i] = max(0, out[i]+float64(bias[o]))
		}
		return out
	}
	for _, blocks := range []int{0, 1, 2, 1} {
		x = convolve(x, nil, 2)
		for range blocks {
			x = convolve(convolve(x, nil, 1), x, 1)
		}
	}
	linear, norm, out := nodes["Gemm"][0], nodes["BatchNormalization"][0], make([]float64, Size)
	for o := range out {
		sum := float64(linear[1][o] - norm[2][o])
		for i, v := range x {
			sum += v * float64(linear[0][o*features+i])
		}
		out[o] = sum*float64(norm[0][o])/math.Sqrt(float64(norm[3][o])+1e-5) + float64(norm[1][o])
	}
	return out
}

func TestFixedPointMatchesFloatingPoint(t *testing.T) {
	onnx, net := shipped()
	img := texture.Face(1)
	want, got := reference(onnx, img), make([]float64, Size)
	for i, v := range net.Describe(img, face.Identity) {
		got[i] = float64(v)
	}
	if off := floats.Distance(got, want, 2) / floats.Norm(want, 2); off > 0.04 {
		t.Errorf("the output is off by %.1f%% of its length", 100*off)
	}
}

func TestOtherFilesAreRefused(t *testing.T) {
	onnx, _ := shipped()
	for _, damaged := range [][]byte{nil, []byte("text"), onnx[:len(onnx)/2]} {
		if _, err := Load(damaged); err == nil {
			t.Errorf("%d bytes were loaded", len(damaged))
		}
	}
}

func BenchmarkDescribe(b *testing.B) {
	_, net := shipped()
	crop := face.Whole(texture.Face(1))
	for b.Loop() {
		net.Describe(crop.Image, crop.Pose())
	}
}

func BenchmarkLoad(b *testing.B) {
	onnx, _ := shipped()
	for b.Loop() {
		check.Value(Load(onnx))
	}
}
