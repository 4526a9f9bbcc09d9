// Package picture holds a decoded frame, and makes it upright with square pixels.
package picture

import (
	"errors"
	"fmt"
	"image"
	"math"

	"gocv.io/x/gocv"

	"facegate/internal/opencv"
)

// The limits of a frame's size; 4K video has half as many pixels.
const (
	MaxSide   = 4096
	MaxPixels = MaxSide * MaxSide
)

// A declared pixel shape beyond maxAspect is taken for a mistake. One within minAspect is not worth a resampling.
const (
	minAspect = 1.02
	maxAspect = 3
)

// A Picture is a frame as the camera coded it.
type Picture struct {
	Pixels gocv.Mat
	// Aspect is a pixel's width over its height, or 0 if the source does not say.
	Aspect    float64
	stretched gocv.Mat
}

// New returns an empty Picture, which must be closed.
func New() *Picture { return &Picture{Pixels: gocv.NewMat(), stretched: gocv.NewMat()} }

// Close frees the pixels.
func (p *Picture) Close() error { return errors.Join(p.Pixels.Close(), p.stretched.Close()) }

// Square returns the picture with square pixels, stretching one side so that no detail is lost.
// The result is valid until the Picture changes.
func (p *Picture) Square() gocv.Mat {
	size := Size(p.Pixels)
	switch factor := max(p.Aspect, 1/p.Aspect); {
	case !(p.Aspect > 0 && factor >= minAspect && factor <= maxAspect):
		return p.Pixels
	case p.Aspect > 1:
		size.X = int(math.Round(float64(size.X) * factor))
	default:
		size.Y = int(math.Round(float64(size.Y) * factor))
	}
	gocv.Resize(p.Pixels, &p.stretched, size, 0, 0, gocv.InterpolationLinear)
	return p.stretched
}

// Size returns a Mat's width and height.
func Size(pixels gocv.Mat) image.Point { return image.Pt(pixels.Cols(), pixels.Rows()) }

// CheckSize refuses a frame of more than MaxPixels.
func CheckSize(size image.Point) error {
	if size.X*size.Y > MaxPixels {
		return fmt.Errorf("frames of %dx%d are over the limit of %d pixels", size.X, size.Y, MaxPixels)
	}
	return nil
}

// RotatedSize returns the size of what Rotate makes.
func RotatedSize(size image.Point, degrees int) image.Point {
	if degrees%180 != 0 {
		return image.Pt(size.Y, size.X)
	}
	return size
}

// Rotate copies pixels, turned clockwise.
func Rotate(from gocv.Mat, to *gocv.Mat, degrees int) {
	if degrees == 0 {
		from.CopyTo(to)
	}
	opencv.Rotate(from, to, degrees)
}
