package opencv

// #cgo pkg-config: libjpeg
// #include "shim.h"
import "C"

import (
	"image"

	"gocv.io/x/gocv"
)

// DecodePlainJPEG is a short cut for Decode on a sound colour JPEG of known size with no EXIF, as cameras send.
// It gives the same pixels. It asks libjpeg for BGR, where OpenCV asks for RGB and then takes longer to swap
// the bytes than to decode them.
func DecodePlainJPEG(data []byte, size image.Point) (img gocv.Mat, ok bool) {
	img = gocv.NewMatWithSize(size.Y, size.X, gocv.MatTypeCV8UC3)
	pixels, err := img.DataPtrUint8()
	if err != nil || C.shim_plain_jpeg(address(data), C.size_t(len(data)), address(pixels), C.uint(size.X), C.uint(size.Y)) == 0 {
		img.Close()
		return gocv.Mat{}, false
	}
	return img, true
}
