package verifier

import (
	"archive/tar"
	"compress/gzip"
	"fmt"
	"image"
	"image/jpeg"
	"math"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"testing"

	"facegate/internal/testkit/check"
	"facegate/internal/testkit/fixture"
	"facegate/recognize/network"
)

func modelFile(t testing.TB) []byte {
	return check.Value(os.ReadFile(fixture.Data(t, "models", "human_face_feat_mbf_s8_v1.espdl")))
}

// faces reads the first aligned faces of the training data.
func faces(t testing.TB, count int) (inputs []*Input) {
	file := check.Value(os.Open(fixture.Data(t, "data", "unlabelled", "lfw-112.tar.gz")))
	defer file.Close()
	archive := tar.NewReader(check.Value(gzip.NewReader(file)))
	for len(inputs) < count {
		if check.Value(archive.Next()).Typeflag != tar.TypeReg {
			continue
		}
		img := check.Value(jpeg.Decode(archive))
		in := new(Input)
		for i := range Side * Side {
			r, g, b, _ := img.At(i%Side, i/Side).RGBA()
			copy(in[3*i:], []uint8{uint8(r >> 8), uint8(g >> 8), uint8(b >> 8)})
		}
		inputs = append(inputs, in)
	}
	return inputs
}

// floatOutput runs the same network, from an ONNX file of unquantised floats.
func floatOutput(graph *network.Graph, body *network.Net[float32], in *Input) (out Output) {
	picture := network.Picture(in[:], image.Pt(Side, Side))
	features := body.Run(nil, network.Input[float32]{Size: picture.Size, Row: func(row []float32, y int) {
		picture.Row(row, y)
		for i := range row {
			row[i] = row[i]/127.5 - 1
		}
	}})[0]
	out.Whole = Vector(graph.Head[1].Floats)
	for o := range Size {
		for i, v := range features {
			product := v * graph.Head[0].Floats[(o*mapChannels+i%mapChannels)*Rows*Rows+i/mapChannels]
			out.Whole[o] += product
			out.Rows[i/rowValues][o] += product
		}
	}
	return out
}

func cosine(a, b *Vector) float64 {
	var ab, aa, bb float64
	for i := range a {
		ab += float64(a[i] * b[i])
		aa += float64(a[i] * a[i])
		bb += float64(b[i] * b[i])
	}
	return ab / math.Sqrt(aa*bb)
}

func TestEightBitsMatchFloatingPoint(t *testing.T) {
	net := check.Value(Load(modelFile(t)))
	graph := check.Value(network.ParseONNX(check.Value(os.ReadFile(fixture.Data(t, "embedding", "mbf.onnx")))))
	body := check.Value(graph.Compile())
	for name, degrade := range map[string]func(i int, v uint8) uint8{
		"as it is":    func(_ int, v uint8) uint8 { return v },
		"dark":        func(_ int, v uint8) uint8 { return v / 12 },
		"overexposed": func(_ int, v uint8) uint8 { return uint8(min(2*int(v), 255)) },
		"half covered": func(i int, v uint8) uint8 {
			if i > len(Input{})*3/5 {
				return 230
			}
			return v
		},
	} {
		least, leastRow := 1.0, 1.0
		for _, in := range faces(t, 4) {
			for i, v := range in {
				in[i] = degrade(i, v)
			}
			var got Output
			net.Embed(in, &got)
			want := floatOutput(graph, body, in)
			least = min(least, cosine(&got.Whole, &want.Whole))
			for row := range Rows {
				leastRow = min(leastRow, cosine(&got.Rows[row], &want.Rows[row]))
			}
		}
		t.Logf("%s: cosines of at least %.4f, and %.4f for a row", name, least, leastRow)
		if !(least > 0.995 && leastRow > 0.99) {
			t.Errorf("%s: too far from floating point", name)
		}
	}
}

// Stored templates go stale when this value changes. It must be the same on every processor.
func TestFingerprint(t *testing.T) {
	const want = "f78264090e70b396d28da9c5b6bab34067195d6e4b259f74e4d6ee3745a255c0"
	if got := fmt.Sprintf("%x", check.Value(Load(modelFile(t))).Fingerprint()); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestFingerprintWithFewerInstructionSets(t *testing.T) {
	if runtime.GOARCH != "amd64" {
		t.Skip("make test-neon covers both kinds of arm64")
	}
	modelFile(t)
	for _, feature := range []string{"avx512dq", "avx2"} {
		test := exec.Command(os.Args[0], "-test.run=^TestFingerprint$")
		test.Env = append(os.Environ(), "GODEBUG=cpu."+feature+"=off")
		if output, err := test.CombinedOutput(); err != nil {
			t.Errorf("without %s: %v\n%s", feature, err, output)
		}
	}
}

func TestConcurrentRunsAgree(t *testing.T) {
	net := check.Value(Load(modelFile(t)))
	inputs := faces(t, 3)
	outputs := make([]Output, len(inputs))
	var group sync.WaitGroup
	for i, in := range inputs {
		group.Go(func() { net.Embed(in, &outputs[i]) })
	}
	group.Wait()
	for i, in := range inputs {
		var alone Output
		net.Embed(in, &alone)
		if alone != outputs[i] {
			t.Errorf("face %d has another embedding when run alone", i)
		}
	}
}

func TestOtherFilesAreRefused(t *testing.T) {
	refuse := func(file []byte) {
		if _, err := Load(file); err == nil {
			t.Errorf("%d bytes were loaded", len(file))
		}
	}
	for _, text := range []string{"", "text", "EDL2", "EDL2 and then a line of text"} {
		refuse([]byte(text))
	}
	file := modelFile(t)
	for _, length := range []int{20, 1000, len(file) / 2, len(file) - 100} {
		refuse(file[:length])
	}
}

func BenchmarkLoad(b *testing.B) {
	file := modelFile(b)
	for b.Loop() {
		check.Value(Load(file))
	}
}

func BenchmarkEmbed(b *testing.B) {
	net := check.Value(Load(modelFile(b)))
	in := faces(b, 1)[0]
	var out Output
	b.ReportAllocs()
	start := fixture.CPUTime()
	for b.Loop() {
		net.Embed(in, &out)
	}
	b.ReportMetric((fixture.CPUTime()-start).Seconds()*1000/float64(b.N), "cpu-ms/op")
}
