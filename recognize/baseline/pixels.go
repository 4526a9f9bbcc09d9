package baseline

import (
	"image"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"facegate/internal/face"
	"facegate/internal/face/distort"
)

const width, height = 28, 32

// pixels show a face from brow to chin, row by row.
type pixels [width * height]uint8

var wholeFace = image.Rect(0, 0, width, height)

func cut(crop face.Crop) *pixels {
	p := new(pixels)
	frame := p.image()
	toSource := face.Resize(float64(crop.Image.Rect.Dx())/width, float64(crop.Image.Rect.Dy())/height)
	if !crop.Assumed {
		toSource = face.Whole(frame).Pose().Inverse().Then(crop.Pose())
	}
	face.Sample(frame, crop.Image, toSource)
	return p
}

func (p *pixels) image() *image.Gray { return &image.Gray{Pix: p[:], Stride: width, Rect: wholeFace} }

// A warp stretches and turns a face about its middle.
type warp struct{ ScaleX, ScaleY, Degrees float64 }

func (p *pixels) warped(w warp) pixels {
	img := p.image()
	return pixels(distort.Warp(img, face.About(distort.Centre(img), w.ScaleX, w.ScaleY, w.Degrees)).Pix)
}

// offset is the index of a pixel. Beyond the border it is that of the nearest one.
func offset(x, y int) int { return min(max(y, 0), height-1)*width + min(max(x, 0), width-1) }

func (p *pixels) at(x, y int) float64 { return float64(p[offset(x, y)]) }

func (p *pixels) appendGreys(dst []float64, part image.Rectangle) []float64 {
	dst = slices.Grow(dst, part.Dx()*part.Dy())
	for y := part.Min.Y; y < part.Max.Y; y++ {
		row := p[offset(0, y):][:width]
		for x := part.Min.X; x < part.Max.X; x++ {
			dst = append(dst, float64(row[min(max(x, 0), width-1)]))
		}
	}
	return dst
}

// vector is a part of the face, scaled to unit length unless it is black.
func (p *pixels) vector(part image.Rectangle) []float64 { return unit(p.appendGreys(nil, part)) }

// unit scales v to unit length in place, unless it is zero.
func unit(v []float64) []float64 {
	if length := math.Sqrt(floats.Dot(v, v)); length > 0 {
		floats.Scale(1/length, v)
	}
	return v
}

// vectors has a row for the same part of each face.
func vectors(faces []pixels, part image.Rectangle) *mat.Dense {
	rows := mat.NewDense(len(faces), part.Dx()*part.Dy(), nil)
	for i := range faces {
		rows.SetRow(i, faces[i].vector(part))
	}
	return rows
}
