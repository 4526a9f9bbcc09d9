// Package gradient turns a face into a map of normalised gradients, and searches such maps block by block.
package gradient

import (
	"image"
	"math"
	"sync"

	"facegate/internal/face"
)

// A Map's size in pixels. It covers a face from brow to chin.
const (
	Width  = 42
	Height = 48
)

const (
	// radius bounds a pixel's length, so that the products of a cell's 36 pixels fit 16 bits.
	radius = 30

	// Gradients are taken at twice the map's resolution, with a margin for the filters.
	margin                      = 2
	sampledWidth, sampledHeight = 2*Width + 2*margin, 2*Height + 2*margin
)

// A Map holds the horizontal and vertical gradient of each pixel, row by row.
type Map [Height * Width * 2]int8

// ToCanonical maps the pixels of a Map to the canonical frame.
var ToCanonical = face.Resize(2, 2).Then(face.Tight(2*Width, 2*Height))

const logStep = 16

// logGrey makes gradients independent of brightness. The 4 keeps the noise of black areas down.
var logGrey = sync.OnceValue(func() *[1 << 16 / logStep]float32 {
	var table [1 << 16 / logStep]float32
	for i := range table {
		table[i] = float32(math.Log(float64(i*logStep)/face.FineLevels + 4))
	}
	return &table
})

type plane [Height][Width]float32

type workspace struct {
	sampled                       [sampledHeight * sampledWidth]uint16
	smooth, sloped                [sampledHeight][Width]float32
	gx, gy, length, around, spare plane
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

// Extract fills m from the face that pose maps the canonical frame to.
func (m *Map) Extract(img *image.Gray, pose face.Affine) {
	w := workspaces.Get().(*workspace)
	defer workspaces.Put(w)
	toSource := ToCanonical.Then(pose)
	toMap := face.Shift(-margin, -margin).Then(face.Resize(0.5, 0.5))
	face.SampleFine(w.sampled[:], sampledWidth, img, toMap.Then(toSource))
	w.differentiate()
	w.sharpen(&w.gx)
	w.sharpen(&w.gy)
	w.normalise()
	// Outside the picture there is only the streaked border, which matches nothing.
	right, bottom := float64(img.Rect.Dx())-0.5, float64(img.Rect.Dy())-0.5
	clear(m[:])
	for y := range Height {
		p := toSource.Apply(face.Point{Y: float64(y)})
		for x := range Width {
			if p.X > -0.5 && p.Y > -0.5 && p.X < right && p.Y < bottom {
				m[2*(y*Width+x)], m[2*(y*Width+x)+1] = quantise(w.gx[y][x]), quantise(w.gy[y][x])
			}
			p.X, p.Y = p.X+toSource.XX, p.Y+toSource.YX
		}
	}
}

// quantise rounds a component whose magnitude is at most 1.
func quantise(v float32) int8 { return int8(int32(v*radius+128.5) - 128) }

// differentiate takes the gradient of the logarithm, blurred and reduced to the map's size, in two passes.
func (w *workspace) differentiate() {
	smooth := func(a, b, c, d, e, f float32) float32 { return a + f + 9*(b+e) + 22*(c+d) }
	slope := func(a, b, c, d, e, f float32) float32 { return f - a + 7*(e-b) + 6*(d-c) }
	table := logGrey()
	for y := range sampledHeight {
		row := (*[sampledWidth]uint16)(w.sampled[y*sampledWidth:])
		a, b, c, d := table[row[0]/logStep], table[row[1]/logStep], table[row[2]/logStep], table[row[3]/logStep]
		smoothed, sloped := &w.smooth[y], &w.sloped[y]
		for x := range Width {
			e, f := table[row[2*x+4]/logStep], table[row[2*x+5]/logStep]
			smoothed[x], sloped[x] = smooth(a, b, c, d, e, f), slope(a, b, c, d, e, f)
			a, b, c, d = c, d, e, f
		}
	}
	for y := range Height {
		h, v := (*[6][Width]float32)(w.sloped[2*y:]), (*[6][Width]float32)(w.smooth[2*y:])
		for x := range Width {
			w.gx[y][x] = smooth(h[0][x], h[1][x], h[2][x], h[3][x], h[4][x], h[5][x])
			w.gy[y][x] = slope(v[0][x], v[1][x], v[2][x], v[3][x], v[4][x], v[5][x])
		}
	}
}

// blur sets dst to the mean of each 3x3 square of src.
func (w *workspace) blur(dst, src *plane) {
	for y := range Height {
		to, from := &w.spare[y], &src[y]
		to[0], to[Width-1] = 2*from[0]+from[1], from[Width-2]+2*from[Width-1]
		for x := 1; x < Width-1; x++ {
			to[x] = from[x-1] + from[x] + from[x+1]
		}
	}
	for y := range Height {
		to, above, level, below := &dst[y], &w.spare[max(y-1, 0)], &w.spare[y], &w.spare[min(y+1, Height-1)]
		for x := range Width {
			to[x] = (above[x] + level[x] + below[x]) * (1.0 / 9)
		}
	}
}

// sharpen removes the smooth part of a component. That part is shading, and the shape that all faces share.
func (w *workspace) sharpen(component *plane) {
	w.blur(&w.around, component)
	for y := range Height {
		for x, mean := range &w.around[y] {
			component[y][x] -= mean
		}
	}
}

// normalise scales each gradient to a length below 1, by its own length and those around it.
func (w *workspace) normalise() {
	for y := range Height {
		for x := range Width {
			w.length[y][x] = float32(math.Sqrt(float64(w.gx[y][x]*w.gx[y][x] + w.gy[y][x]*w.gy[y][x])))
		}
	}
	w.blur(&w.around, &w.length)
	for y := range Height {
		for x := range Width {
			scale := 1 / (w.length[y][x] + w.around[y][x]/2 + 0.01)
			w.gx[y][x] *= scale
			w.gy[y][x] *= scale
		}
	}
}
