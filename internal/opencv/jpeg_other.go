//go:build !amd64

package opencv

import (
	"image"

	"gocv.io/x/gocv"
)

// DecodePlainJPEG is a short cut that exists only on amd64, so that a cross build needs OpenCV's headers alone.
func DecodePlainJPEG([]byte, image.Point) (img gocv.Mat, ok bool) { return gocv.Mat{}, false }
