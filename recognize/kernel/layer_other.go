//go:build !amd64

package kernel

var (
	pointwise     = pointwisePlain
	bytePointwise = bytePointwisePlain
	depthwise     = depthwisePlain
	maxPool       = maxPoolPlain
)
