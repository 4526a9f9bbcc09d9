// Package heif reads HEIC pictures with the system's libheif.
//
// Debian's OpenCV depends on libheif through GDAL, so it is installed and loaded already. It is bound at run time,
// so that neither building nor starting needs it.
package heif

// #cgo LDFLAGS: -ldl
// #include "heif.h"
import "C"

import (
	"errors"
	"image"
	"sync"
	"unsafe"
)

// ErrUnavailable means that libheif, or its HEVC decoder, is not installed.
var ErrUnavailable = errors.New("libheif with an HEVC decoder is not installed")

var available = sync.OnceValue(func() bool { return C.heif_bind() != 0 })

// Size is that of a file's main picture, once it is upright.
func Size(data []byte) (image.Point, error) {
	var size image.Point
	err := read(data, &size, nil)
	return size, err
}

// Decode fills rgb with the upright main picture, whose Size is given.
func Decode(data []byte, size image.Point, rgb []byte) error {
	if len(rgb) != 3*size.X*size.Y || len(rgb) == 0 {
		return errors.New("it has no pixels")
	}
	return read(data, &size, rgb)
}

func read(data []byte, size *image.Point, rgb []byte) error {
	if !available() {
		return ErrUnavailable
	}
	width, height := C.int(size.X), C.int(size.Y)
	var message [200]C.char
	failed := C.heif_read(unsafe.Pointer(unsafe.SliceData(data)), C.size_t(len(data)), &width, &height,
		(*C.uchar)(unsafe.SliceData(rgb)), &message[0], C.size_t(len(message)))
	if failed != 0 {
		return errors.New(C.GoString(&message[0]))
	}
	*size = image.Pt(int(width), int(height))
	return nil
}
