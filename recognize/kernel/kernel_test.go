package kernel

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
)

func forSeeds(t *testing.T, check func(rng *rand.Rand) bool) {
	t.Log("kernels:", Name())
	for seed := range uint64(200) {
		if !check(rand.New(rand.NewPCG(seed, 0))) {
			t.Fatalf("seed %d: the kernel and its plain twin disagree", seed)
		}
	}
}

// values draws n numbers from low to high, half of them at one of the two ends.
func values[T int8 | uint8 | int16 | int32](rng *rand.Rand, n, low, high int) []T {
	drawn := make([]T, n)
	for i := range drawn {
		drawn[i] = T([]int{low, high, low + rng.IntN(high-low), low + rng.IntN(high-low)}[rng.IntN(4)])
	}
	return drawn
}

func TestDots(t *testing.T) {
	forSeeds(t, func(rng *rand.Rand) bool {
		count, length := rng.IntN(9), DotMultiple*(1+rng.IntN(12))
		rows, v := values[int8](rng, count*length, -127, 127), values[int8](rng, length, -127, 127)
		got, want := make([]int32, count+1), make([]int32, count+1)
		Dots(got[:count], rows, v)
		dotsPlain(want[:count], rows, v)
		return slices.Equal(got, want)
	})
}

func TestConvolve(t *testing.T) {
	forSeeds(t, func(rng *rand.Rand) bool {
		pairs, most := 1+rng.IntN(20), 1<<(4+rng.IntN(12))-1
		f := Filter{
			Weights: make([][Lanes][2]int16, 3*pairs), Bias: [Lanes]int32(values[int32](rng, Lanes, -1e6, 1e6)),
			Shift: rng.IntN(16), SrcPixel: 1 + rng.IntN(9), DstPixel: Lanes + rng.IntN(9),
		}
		for i := range Lanes * len(f.Weights) {
			f.Weights[i/Lanes][i%Lanes] = [2]int16(values[int16](rng, 2, -most, most))
		}
		src, got := values[int16](rng, 300, -most, most), values[int16](rng, 120, -most, most)
		want := slices.Clone(got)
		rows := &[3][]int16{src, src[rng.IntN(99):], src[rng.IntN(99):]}
		Convolve(got, rows, &f, convPixels)
		convolvePlain(want, rows, 0, &f, pairs)
		return slices.Equal(got, want)
	})
}

func TestCorrelate(t *testing.T) {
	forSeeds(t, func(rng *rand.Rand) bool {
		w := Window{Cell: 1 + rng.IntN(6), Shifts: 5 + 2*rng.IntN(2), ProbeRow: 6 + rng.IntN(9), StackRow: 20}
		probe := values[int8](rng, 200, -31, 31)
		stack := make([]Stacked, 250)
		start := int16(rng.Int32())
		for i := range Lanes * len(stack) {
			stack[i/Lanes][i%Lanes] = [2]uint8(values[uint8](rng, 2, 0, 2*Offset-1))
		}
		got, want := make([]Vector, 50), make([]Vector, 50)
		Correlate(got, probe, stack, start, &w)
		correlatePlain(want, probe, stack, start, &w)
		return slices.Equal(got, want)
	})
}

func TestFindPeak(t *testing.T) {
	forSeeds(t, func(rng *rand.Rand) bool {
		shifts := 1 + rng.IntN(49)
		cells := make([]Vector, 4*shifts)
		for i := range cells {
			cells[i] = Vector(values[int16](rng, Lanes, -8192, 8191))
		}
		var got, want Peak
		FindPeak(&got, cells[:2*shifts], cells[2*shifts:])
		findPeakPlain(&want, cells[:2*shifts], cells[2*shifts:], shifts)
		return got == want
	})
}

func TestShortArgumentsPanicBeforeTheAssemblyRuns(t *testing.T) {
	window := &Window{Cell: 2, Shifts: 5, ProbeRow: 2, StackRow: 6}
	filter := &Filter{Weights: make([][Lanes][2]int16, 3)}
	floats := make([]float32, 999)
	activation := Activation{Bias: floats[:32], Slope: floats[:32]}
	pointwise := &Pointwise{Activation: activation, Weights: make([][Lanes]float32, 8), Inputs: 4, SrcPixel: 4}
	bytes := NewBytePointwise(activation, make([][Lanes]int8, 32), 16, 1)
	depthwise := &Depthwise{Activation: activation, Weights: make([][Lanes]float32, 18), Stride: 1}
	for name, call := range map[string]func(){
		"Dots":          func() { Dots(make([]int32, 2), make([]int8, 63), make([]int8, 32)) },
		"Convolve":      func() { Convolve(make([]int16, Lanes), &[3][]int16{}, filter, 1) },
		"Correlate":     func() { Correlate(make([]Vector, 25), make([]int8, 8), make([]Stacked, 35), 0, window) },
		"MaxPool":       func() { MaxPool(floats[:Lanes], floats[:2*Lanes], floats[:Lanes], Lanes) },
		"Pointwise":     func() { pointwise.Apply(floats[:Lanes], floats, nil, 1) },
		"BytePointwise": func() { bytes.Apply(floats, floats, floats[:Lanes], 1) },
		"Depthwise":     func() { depthwise.Apply(floats, &[3][]float32{floats, floats, floats[:Lanes]}, 1) },
		"FindPeak":      func() { FindPeak(&Peak{}, make([]Vector, 4), make([]Vector, 3)) },
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if recover() == nil {
					t.Error("no panic")
				}
			}()
			call()
		})
	}
}

func BenchmarkDots(b *testing.B) {
	for _, count := range []int{1, 100, 10_000} {
		sums, rows := make([]int32, count), values[int8](rand.New(rand.NewPCG(1, 1)), count*512, -127, 127)
		b.Run(strconv.Itoa(count), func(b *testing.B) {
			for b.Loop() {
				Dots(sums, rows, rows[:512])
			}
		})
	}
}
