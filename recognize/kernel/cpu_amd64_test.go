package kernel

import "testing"

func TestWithFewerInstructionSets(t *testing.T) {
	defer func(simd, vnni bool) { hasSIMD, hasVNNI = simd, vnni }(hasSIMD, hasVNNI)
	for _, feature := range []*bool{&hasVNNI, &hasSIMD} {
		if !*feature {
			continue // the run before has covered what is left
		}
		*feature = false
		for name, test := range map[string]func(*testing.T){
			"Dots": TestDots, "Convolve": TestConvolve, "Pointwise": TestPointwise,
			"BytePointwise": TestBytePointwise, "Depthwise": TestDepthwise, "MaxPool": TestMaxPool,
		} {
			t.Run(Name()+"/"+name, test)
		}
	}
}
