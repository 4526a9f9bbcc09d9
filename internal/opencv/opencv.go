// Package opencv wraps the OpenCV calls that users' files reach, so that a C++ exception is an error
// and not an abort, as it is in gocv. Importing it keeps OpenCV to the calling thread, because
// OpenCV's idle workers spin.
package opencv

// #cgo pkg-config: opencv4
// #include <stdlib.h>
// #include "shim.h"
import "C"

import (
	"errors"
	"image"
	"image/color"
	"strings"
	"unsafe"

	"gocv.io/x/gocv"

	"facegate/internal/face"
)

func init() { C.shim_single_thread() }

// Decode decodes a picture file's contents. On an error there is no Mat to close.
func Decode(data []byte, flags gocv.IMReadFlag) (gocv.Mat, error) {
	img := gocv.NewMat()
	err := failure(C.shim_decode(address(data), C.size_t(len(data)), C.int(flags), unsafe.Pointer(img.Ptr())))
	if err == nil && img.Empty() {
		err = errors.New("OpenCV cannot decode it")
	}
	if err != nil {
		Free(&img)
		return gocv.Mat{}, err
	}
	return img, nil
}

// Warp fills dst with src as seen through toSource. Each side of src must be under 32,767 pixels.
func Warp(src gocv.Mat, dst *gocv.Mat, size image.Point, toSource face.Affine, border gocv.BorderType) {
	const inverseMap = 16 // cv::WARP_INVERSE_MAP, which gocv lacks
	matrix := gocv.NewMatWithSize(2, 3, gocv.MatTypeCV64F)
	defer matrix.Close()
	for i, v := range [...]float64{toSource.XX, toSource.XY, toSource.X, toSource.YX, toSource.YY, toSource.Y} {
		matrix.SetDoubleAt(i/3, i%3, v)
	}
	gocv.WarpAffineWithParams(src, dst, matrix, size, gocv.InterpolationLinear|inverseMap, border, color.RGBA{})
}

// Rotate turns a picture clockwise by 90, 180 or 270 degrees into dst, which may be src. At 0 it does nothing.
func Rotate(src gocv.Mat, dst *gocv.Mat, clockwise int) {
	if clockwise != 0 {
		gocv.Rotate(src, dst, gocv.Rotate90Clockwise+gocv.RotateFlag(clockwise/90-1))
	}
}

func address(data []byte) unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(data)) }

// failure converts a message from the shim to an error, and frees it.
func failure(message *C.char) error {
	if message == nil {
		return nil
	}
	defer C.free(unsafe.Pointer(message))
	return errors.New(strings.TrimSpace(C.GoString(message)))
}

// Free closes several Mats.
func Free(mats ...*gocv.Mat) {
	for _, m := range mats {
		m.Close()
	}
}
