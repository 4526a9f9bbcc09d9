package descriptor

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"image"
	"runtime"
	"testing"

	"facegate/internal/face"
	"facegate/internal/testkit/check"
)

// Stored templates hold these outputs. The last step rounds differently on arm64, which fuses multiply and add.
func TestOutputHasTheReleasedBits(t *testing.T) {
	want, ok := map[string]string{
		"amd64": "b53bda3566c36bbe9ad8308bcb6efd9b9e0c292e679883b2c42d7178ee1d4b1e",
		"arm64": "c49343fd946a7b978ad4bf080af4475f88f878a0a90fb3733ddc38c0d099daf7",
	}[runtime.GOARCH]
	if !ok {
		t.Skip("no release was built for", runtime.GOARCH)
	}
	_, net := shipped()
	hash := sha256.New()
	for seed := range 20 {
		img := image.NewGray(image.Rect(0, 0, Side, Side))
		for i := range img.Pix {
			x, y := i%Side, i/Side
			img.Pix[i] = uint8((x*x*seed/9 + y*y*(seed%5) + x*y/3) % (256 - 12*seed))
		}
		check.OK(t, binary.Write(hash, binary.LittleEndian, net.Describe(img, face.Identity)))
	}
	if got := fmt.Sprintf("%x", hash.Sum(nil)); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
