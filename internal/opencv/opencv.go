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
	"strings"
	"unsafe"

	"gocv.io/x/gocv"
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

func address(data []byte) unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(data)) }

// failure takes over a message from the shim.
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
