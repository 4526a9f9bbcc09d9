//go:build !amd64 && !arm64

package kernel

var (
	pointwise     = pointwisePlain
	bytePointwise = bytePointwisePlain
	depthwise     = depthwisePlain
	maxPool       = maxPoolPlain
)

func (*BytePointwise) countParts() {}
