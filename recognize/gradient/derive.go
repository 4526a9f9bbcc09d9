package gradient

import (
	"encoding/binary"
	"math"
	"math/bits"
	"unsafe"

	"facegate/internal/face"
)

// A quad is four pixels of a row in one word. Rows are handled in quads, the last overlapping its neighbour.
const quad = 4

func (m *Map) row(y int) *[2 * Width]byte { return (*[2 * Width]byte)(unsafe.Pointer(&m[2*y*Width])) }

// Mirror fills m with the map of src's face flipped left to right.
func (m *Map) Mirror(src *Map) {
	const low, carry = 0x00ff00ff00ff00ff, 0x0100010001000100
	for y := range Height {
		to, from := m.row(y), src.row(y)
		for x := 0; x < Width; x += quad {
			x := min(x, Width-quad)
			v := bits.ReverseBytes64(binary.LittleEndian.Uint64(from[2*(Width-quad-x):]))
			binary.LittleEndian.PutUint64(to[2*x:], (carry-v>>8&low)&low|v&low<<8)
		}
	}
}

// Average fills m with the mean of the maps, scaled up so that its longest pixel just fits.
func (m *Map) Average(maps ...*Map) {
	var sums [len(m)]int32
	for _, other := range maps {
		for i, v := range other {
			sums[i] += int32(v)
		}
	}
	longest := 1
	for i := 0; i < len(sums); i += 2 {
		longest = max(longest, int(sums[i])*int(sums[i])+int(sums[i+1])*int(sums[i+1]))
	}
	scale := float32(1 / math.Sqrt(float64(longest)))
	for i, sum := range &sums {
		m[i] = quantise(float32(sum) * scale)
	}
}

// Warp fills m with src as seen through toSource, which maps pixels of m to those of src.
// That is far cheaper than extracting another map, and near enough to compare guesses at a pose.
func (m *Map) Warp(src *Map, toSource face.Affine) {
	const one = 1 << 16
	fixed := func(v float64) int32 { return int32(v * one) }
	// Gradients turn with the picture.
	scale := 1 / max(math.Hypot(toSource.XX, toSource.YX), math.Hypot(toSource.XY, toSource.YY))
	xx, xy := fixed(toSource.XX*scale), fixed(toSource.XY*scale)
	yx, yy := fixed(toSource.YX*scale), fixed(toSource.YY*scale)
	du, dv := fixed(toSource.XX), fixed(toSource.YX)
	clear(m[:])
	for y := range Height {
		start := toSource.Apply(face.Point{Y: float64(y)})
		row := (*[2 * Width]int8)(m[2*y*Width:])
		u, v := fixed(start.X), fixed(start.Y)
		for x := range Width {
			if uint32(u) < (Width-1)*one && uint32(v) < (Height-1)*one {
				around := (*[2*Width + 4]int8)(src[2*(v>>16*Width+u>>16):])
				right, down := u>>12&15, v>>12&15
				across := func(i int) int32 { return int32(around[i])*(16-right) + int32(around[i+2])*right }
				gx := across(0)*(16-down) + across(2*Width)*down
				gy := across(1)*(16-down) + across(2*Width+1)*down
				row[2*x], row[2*x+1] = int8((gx*xx+gy*yx+1<<23)>>24), int8((gx*xy+gy*yy+1<<23)>>24)
			}
			u, v = u+du, v+dv
		}
	}
}
