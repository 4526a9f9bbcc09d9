// Package video binds OpenCV's VideoCapture and imdecode. Unlike gocv's binding it can
// grab a frame without converting it, and it survives OpenCV's exceptions.
package video

/*
#cgo pkg-config: opencv4
#cgo CXXFLAGS: -std=c++14
#include <stdlib.h>
#include "video.h"
*/
import "C"

import (
	"unsafe"

	"gocv.io/x/gocv"

	_ "facegate/internal/opencv" // It keeps OpenCV to one thread.
)

// Capture is a camera that stays open until the process ends. It is not for concurrent use.
type Capture struct{ handle unsafe.Pointer }

// HasBackend reports whether this OpenCV has the back end.
func HasBackend(backend gocv.VideoCaptureAPI) bool { return bool(C.video_has_backend(C.int(backend))) }

// Open opens the address with one back end. OpenCV tells why it failed only on stdout and stderr.
func Open(address string, backend gocv.VideoCaptureAPI) (capture *Capture, ok bool) {
	text := C.CString(address)
	defer C.free(unsafe.Pointer(text))
	handle := C.video_open(text, C.int(backend))
	if handle == nil {
		return nil, false
	}
	return &Capture{handle: handle}, true
}

// The FOURCC codes under which cameras offer JPEG frames.
const (
	MJPEG = 'M' | 'J'<<8 | 'P'<<16 | 'G'<<24
	JPEG  = 'J' | 'P'<<8 | 'E'<<16 | 'G'<<24
)

// Grab moves on to the next frame. It is false at the end and on failure.
func (c *Capture) Grab() bool { return bool(C.video_grab(c.handle)) }

// Retrieve converts the frame last grabbed.
func (c *Capture) Retrieve(into *gocv.Mat) bool {
	return bool(C.video_retrieve(c.handle, unsafe.Pointer(into.Ptr())))
}

// Get reads a property; one that the back end lacks is 0 or -1.
func (c *Capture) Get(property gocv.VideoCaptureProperties) float64 {
	return float64(C.video_get(c.handle, C.int(property)))
}

// Set asks for a property, and reports whether the back end took it.
func (c *Capture) Set(property gocv.VideoCaptureProperties, value float64) bool {
	return bool(C.video_set(c.handle, C.int(property), C.double(value)))
}

// DecodeImage decodes a JPEG or another still picture to BGR, and is false if it cannot.
func DecodeImage(data []byte, into *gocv.Mat) bool {
	start := unsafe.Pointer(unsafe.SliceData(data))
	return len(data) > 0 && bool(C.video_decode_image(start, C.int(len(data)), unsafe.Pointer(into.Ptr())))
}
