package kernel

import "testing"

func TestConvolveWithoutVNNI(t *testing.T) {
	if !hasVNNI {
		t.Skip("this processor has no VNNI, so TestConvolve covers it")
	}
	hasVNNI = false
	t.Cleanup(func() { hasVNNI = true })
	TestConvolve(t)
}
