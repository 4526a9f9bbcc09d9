package kernel

import "testing"

func TestWithoutAVX512(t *testing.T) {
	if !hasVNNI {
		t.Skip("this processor has no AVX-512 VNNI, so the other tests cover AVX2")
	}
	hasVNNI = false
	t.Cleanup(func() { hasVNNI = true })
	for name, test := range map[string]func(*testing.T){
		"Dots": TestDots, "Convolve": TestConvolve, "Pointwise": TestPointwise,
		"BytePointwise": TestBytePointwise, "Depthwise": TestDepthwise, "MaxPool": TestMaxPool,
	} {
		t.Run(name, test)
	}
}
