// Package gradient turns a face into a map of normalised gradients, and searches such maps block by block.
package gradient

import (
	"image"
	"math"
	"sync"

	"facegate/face"
)

const (
	// Width and Height are a Map's size in pixels. It covers a face from brow to chin.
	Width, Height = 42, 48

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

type workspace struct {
	sampled        [sampledHeight * sampledWidth]uint16
	smooth, sloped [sampledHeight][2 * Width]float32
	gx, gy, length [2 * Height][2 * Width]float32
	around, spare  [Height][Width]float32
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

// Extract fills m from the face that pose maps the canonical frame to.
func (m *Map) Extract(img *image.Gray, pose face.Affine) {
	w := workspaces.Get().(*workspace)
	defer workspaces.Put(w)
	toSource := ToCanonical.Then(pose)
	face.SampleFine(w.sampled[:], sampledWidth, img, face.Shift(-margin, -margin).Then(face.Resize(0.5, 0.5)).Then(toSource))
	w.differentiate()
	w.spread()
	// Outside the picture there is only the streaked border, which matches nothing.
	right, bottom := float64(img.Rect.Dx())-0.5, float64(img.Rect.Dy())-0.5
	for y := range Height {
		p := toSource.Apply(face.Point{Y: float64(y)})
		for x := range Width {
			var gx, gy float32
			if p.X > -0.5 && p.Y > -0.5 && p.X < right && p.Y < bottom {
				gx, gy = w.normalised(x, y)
			}
			m[2*(y*Width+x)], m[2*(y*Width+x)+1] = quantise(gx), quantise(gy)
			p.X, p.Y = p.X+toSource.XX, p.Y+toSource.YX
		}
	}
}

// quantise rounds a component whose magnitude is at most 1.
func quantise(v float32) int8 { return int8(int32(v*radius+128.5) - 128) }

// differentiate is a Sobel filter on the slightly blurred logarithm, as two separable passes.
func (w *workspace) differentiate() {
	smooth := func(a, b, c, d, e float32) float32 { return a + e + 4*(b+d) + 6*c }
	slope := func(a, b, d, e float32) float32 { return e - a + 2*(d-b) }
	table := logGrey()
	for y := range sampledHeight {
		row := (*[sampledWidth]uint16)(w.sampled[y*sampledWidth:])
		a, b, c, d := table[row[0]/logStep], table[row[1]/logStep], table[row[2]/logStep], table[row[3]/logStep]
		smoothed, sloped := &w.smooth[y], &w.sloped[y]
		for x := range 2 * Width {
			e := table[row[x+4]/logStep]
			smoothed[x], sloped[x] = smooth(a, b, c, d, e), slope(a, b, d, e)
			a, b, c, d = b, c, d, e
		}
	}
	for y := range 2 * Height {
		h, v := (*[5][2 * Width]float32)(w.sloped[y:]), (*[5][2 * Width]float32)(w.smooth[y:])
		gx, gy, length := &w.gx[y], &w.gy[y], &w.length[y]
		for x := range 2 * Width {
			dx, dy := smooth(h[0][x], h[1][x], h[2][x], h[3][x], h[4][x]), slope(v[0][x], v[1][x], v[3][x], v[4][x])
			gx[x], gy[x], length[x] = dx, dy, float32(math.Sqrt(float64(dx*dx+dy*dy)))
		}
	}
}

// spread finds the mean gradient length around each pixel of the map.
func (w *workspace) spread() {
	for y := range Height {
		upper, lower := &w.length[2*y], &w.length[2*y+1]
		var row [Width + 4]float32
		for x := range Width {
			row[x+2] = upper[2*x] + upper[2*x+1] + lower[2*x] + lower[2*x+1]
		}
		row[0], row[1], row[Width+2], row[Width+3] = row[2], row[2], row[Width+1], row[Width+1]
		for x := range Width {
			w.spare[y][x] = row[x] + row[x+1] + row[x+2] + row[x+3] + row[x+4]
		}
	}
	for y := range Height {
		a, b, c := &w.spare[max(y-2, 0)], &w.spare[max(y-1, 0)], &w.spare[y]
		d, e := &w.spare[min(y+1, Height-1)], &w.spare[min(y+2, Height-1)]
		for x := range Width {
			w.around[y][x] = (a[x] + b[x] + c[x] + d[x] + e[x]) * (1.0 / (4 * 5 * 5))
		}
	}
}

// normalised averages the four gradients of one pixel of the map, each scaled to a length below 1.
func (w *workspace) normalised(x, y int) (gx, gy float32) {
	floor := w.around[y][x]/2 + 1e-3
	for row := 2 * y; row < 2*y+2; row++ {
		left, right := 0.25/(w.length[row][2*x]+floor), 0.25/(w.length[row][2*x+1]+floor)
		gx += w.gx[row][2*x]*left + w.gx[row][2*x+1]*right
		gy += w.gy[row][2*x]*left + w.gy[row][2*x+1]*right
	}
	return gx, gy
}

// Mirror fills m with the map of src's face flipped left to right.
func (m *Map) Mirror(src *Map) {
	for y := range Height {
		to, from := (*[2 * Width]int8)(m[2*y*Width:]), (*[2 * Width]int8)(src[2*y*Width:])
		for x := range Width {
			to[2*x], to[2*x+1] = -from[2*(Width-1-x)], from[2*(Width-1-x)+1]
		}
	}
}

// Average fills m with the mean of the maps, scaled up to use its whole range.
func (m *Map) Average(maps ...*Map) {
	var sums [len(m)]int32
	for _, other := range maps {
		for i, v := range other {
			sums[i] += int32(v)
		}
	}
	stretch(m[:], sums[:])
}
