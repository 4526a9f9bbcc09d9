package opencv

// #include <stdlib.h>
// #include "shim.h"
import "C"

import (
	"image"
	"unsafe"

	"gocv.io/x/gocv"
)

// A Cascade is a Viola-Jones detector. It is not for concurrent use.
type Cascade struct {
	cascade unsafe.Pointer
	hits    [256]C.shim_hit
}

// A Hit is an object that a cascade found, with the number of overlapping windows that agreed.
type Hit struct {
	Box        image.Rectangle
	Neighbours int
}

// LoadCascade reads a cascade's XML file.
func LoadCascade(path string) (*Cascade, error) {
	name := C.CString(path)
	defer C.free(unsafe.Pointer(name))
	var cascade unsafe.Pointer
	if err := failure(C.shim_cascade_load(name, &cascade)); err != nil {
		return nil, err
	}
	return &Cascade{cascade: cascade}, nil
}

// Run searches with windows that grow by the factor step.
// It keeps the objects on which at least two windows agree.
func (c *Cascade) Run(img gocv.Mat, step float64) ([]Hit, error) {
	count := C.int(len(c.hits))
	err := failure(C.shim_cascade_run(c.cascade, unsafe.Pointer(img.Ptr()), C.double(step), &c.hits[0], &count))
	if err != nil {
		return nil, err
	}
	hits := make([]Hit, count)
	for i, h := range c.hits[:count] {
		box := image.Rect(int(h.x), int(h.y), int(h.x+h.width), int(h.y+h.height))
		hits[i] = Hit{Box: box, Neighbours: int(h.neighbours)}
	}
	return hits, nil
}

// Close frees the cascade.
func (c *Cascade) Close() {
	C.shim_cascade_free(c.cascade)
	c.cascade = nil
}
