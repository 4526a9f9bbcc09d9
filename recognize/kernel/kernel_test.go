package kernel

import (
	"math/rand/v2"
	"slices"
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
			Shift: rng.IntN(16), SrcPixel: 1 + rng.IntN(9), SrcRow: rng.IntN(99), DstPixel: Lanes + rng.IntN(9),
		}
		for i := range Lanes * len(f.Weights) {
			f.Weights[i/Lanes][i%Lanes] = [2]int16(values[int16](rng, 2, -most, most))
		}
		src, got := values[int16](rng, 300, -most, most), values[int16](rng, 120, -most, most)
		want := slices.Clone(got)
		Convolve(got, src, &f)
		convolvePlain(want, src, &f, pairs)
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
	for name, call := range map[string]func(){
		"Dots":      func() { Dots(make([]int32, 2), make([]int8, 63), make([]int8, 32)) },
		"Convolve":  func() { Convolve(make([]int16, Lanes), make([]int16, 1), filter) },
		"Correlate": func() { Correlate(make([]Vector, 25), make([]int8, 8), make([]Stacked, 35), 0, window) },
		"FindPeak":  func() { FindPeak(&Peak{}, make([]Vector, 4), make([]Vector, 3)) },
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
