package kernel

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func normals(rng *rand.Rand, n int) []float32 {
	drawn := make([]float32, n)
	for i := range drawn {
		drawn[i] = float32(rng.NormFloat64())
	}
	return drawn
}

// integers are small enough for their products and sums to be exact, fused or not.
func integers(rng *rand.Rand, n int) []float32 {
	drawn := make([]float32, n)
	for i := range drawn {
		drawn[i] = float32(rng.IntN(201) - 100)
	}
	return drawn
}

func grouped[T any](weights []T) (groups [][Lanes]T) {
	for group := range slices.Chunk(weights, Lanes) {
		groups = append(groups, [Lanes]T(group))
	}
	return groups
}

func maybe(rng *rand.Rand, skip []float32) []float32 {
	if rng.IntN(2) == 0 {
		return nil
	}
	return skip
}

// agree reports whether two kernels write the same n values, and nothing after them.
func agree(n int, kernel, twin func(dst []float32)) bool {
	got, want := make([]float32, n+Lanes), make([]float32, n+Lanes)
	kernel(got[:n])
	twin(want[:n])
	return slices.Equal(got, want)
}

func TestPointwise(t *testing.T) {
	forSeeds(t, func(rng *rand.Rand) bool {
		inputs, outputs := 4*(1+rng.IntN(12)), Lanes*(1+rng.IntN(4))
		f := &Pointwise{
			Activation: Activation{Bias: integers(rng, outputs), Slope: normals(rng, outputs)},
			Weights:    grouped(integers(rng, inputs*outputs)), Inputs: inputs, SrcPixel: inputs + rng.IntN(9),
		}
		src, skip := integers(rng, TilePixels*f.SrcPixel), maybe(rng, normals(rng, TilePixels*outputs))
		return agree(TilePixels*outputs,
			func(dst []float32) { f.Apply(dst, src, skip, TilePixels) },
			func(dst []float32) { pointwisePlain(dst, src, skip, f) })
	})
}

func TestBytePointwise(t *testing.T) {
	forSeeds(t, func(rng *rand.Rand) bool {
		inputs, outputs := Lanes*(1+rng.IntN(MaxByteInputs/Lanes)), ByteOutputs*(1+rng.IntN(2))
		activation := Activation{Bias: normals(rng, outputs), Slope: normals(rng, outputs)}
		largest := []int{10, 32, 33, 43, 64, 128}[rng.IntN(6)] // AVX2 treats large weights apart
		weights := values[int8](rng, inputs*outputs, -largest, min(largest, 127))
		f := NewBytePointwise(activation, grouped(weights), inputs, 0.01)
		src, skip := normals(rng, bytePixels*inputs), maybe(rng, normals(rng, bytePixels*outputs))
		// One pixel is flat, one nearly so, and one has the extreme levels that would saturate 16-bit sums.
		for i, level := range values[int8](rng, inputs, -127, 127) {
			src[i] = 3
			src[inputs+i] = 1 + float32(level&1)/(1<<23)
			src[2*inputs+i] = float32(level)
		}
		return agree(bytePixels*outputs,
			func(dst []float32) { f.Apply(dst, src, skip, bytePixels) },
			func(dst []float32) { bytePointwisePlain(dst, src, skip, f) })
	})
}

func TestDepthwise(t *testing.T) {
	forSeeds(t, func(rng *rand.Rand) bool {
		channels, pixels := Lanes*(1+rng.IntN(4)), 1+rng.IntN(9)
		f := &Depthwise{
			Activation: Activation{Bias: normals(rng, channels), Slope: normals(rng, channels)},
			Weights:    grouped(normals(rng, 9*channels)), Stride: 1 + rng.IntN(2),
		}
		var rows [3][]float32
		for i := range rows {
			rows[i] = normals(rng, ((pixels-1)*f.Stride+3)*channels)
		}
		return agree(pixels*channels,
			func(dst []float32) { f.Apply(dst, &rows, pixels) },
			func(dst []float32) { depthwisePlain(dst, &rows, f, pixels) })
	})
}

func TestMaxPool(t *testing.T) {
	forSeeds(t, func(rng *rand.Rand) bool {
		channels, pixels := Lanes*(1+rng.IntN(4)), 1+rng.IntN(9)
		upper, lower := normals(rng, 2*pixels*channels), normals(rng, 2*pixels*channels)
		return agree(pixels*channels,
			func(dst []float32) { MaxPool(dst, upper, lower, channels) },
			func(dst []float32) { maxPoolPlain(dst, upper, lower, channels) })
	})
}
