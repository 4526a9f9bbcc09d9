// Package video binds OpenCV's VideoCapture. Unlike gocv's binding it can grab
// a frame without converting it, and it survives OpenCV's exceptions.
package video

/*
#cgo pkg-config: opencv4
#cgo CXXFLAGS: -std=c++14
#include <stdlib.h>
#include "video.h"
*/
import "C"

import (
	"strings"
	"unsafe"

	"gocv.io/x/gocv"

	_ "facegate/internal/opencv" // It keeps OpenCV to one thread.
)

// Capture is an open video. It is not for concurrent use.
type Capture struct {
	handle  unsafe.Pointer
	rawJPEG bool
}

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

// Close releases the video.
func (c *Capture) Close() { C.video_close(c.handle) }

// DeferJPEG moves the decoding of an MJPEG stream from Grab to Retrieve, so
// that a skipped frame costs almost nothing. It is for FFmpeg, before the first Grab,
// and reports whether the stream is one.
func (c *Capture) DeferJPEG() bool {
	const undecoded = -1
	// OpenCV 4.6 spells an untagged codec with the first letters of its name.
	const untagged = 'm' | 'j'<<8 | 'p'<<16 | 'e'<<24
	codec := c.Get(gocv.VideoCaptureFOURCC)
	c.rawJPEG = (codec == MJPEG || codec == untagged) && c.Set(gocv.VideoCaptureFormat, undecoded)
	return c.rawJPEG
}

// TakeOverRotation stops OpenCV from turning frames as the file asks, and returns
// by how many degrees, clockwise, the caller is to turn them.
func (c *Capture) TakeOverRotation() int {
	const asked, automatic = 48, 49 // CAP_PROP_ORIENTATION_META and _AUTO, which gocv lacks.
	c.Set(automatic, 0)
	degrees := int(c.Get(asked))
	if strings.HasPrefix(gocv.OpenCVVersion(), "4.6.") {
		degrees = -degrees // That release has phones' videos upside down.
	}
	return (degrees%360 + 360) % 360
}

// MJPEG is that codec's FOURCC.
const MJPEG = 'M' | 'J'<<8 | 'P'<<16 | 'G'<<24

// Grab moves on to the next frame. It is false at the end and on failure.
func (c *Capture) Grab() bool { return bool(C.video_grab(c.handle)) }

// Retrieve converts the frame last grabbed.
func (c *Capture) Retrieve(into *gocv.Mat) bool {
	mat := unsafe.Pointer(into.Ptr())
	if c.rawJPEG {
		return bool(C.video_retrieve_jpeg(c.handle, mat))
	}
	return bool(C.video_retrieve(c.handle, mat))
}

// Get reads a property; one that the back end lacks is 0 or -1.
func (c *Capture) Get(property gocv.VideoCaptureProperties) float64 {
	return float64(C.video_get(c.handle, C.int(property)))
}

// Set asks for a property, and reports whether the back end took it.
func (c *Capture) Set(property gocv.VideoCaptureProperties, value float64) bool {
	return bool(C.video_set(c.handle, C.int(property), C.double(value)))
}

// UnbufferStdout makes FFmpeg's messages, which OpenCV prints on stdout, arrive even if the process is killed.
func UnbufferStdout() { C.video_unbuffer_stdout() }
