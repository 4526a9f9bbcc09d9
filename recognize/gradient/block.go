package gradient

import (
	"encoding/binary"
	"image"
	"math"
	"unsafe"

	"facegate/recognize/kernel"
)

// A map is a grid of cells. Each block is 2x2 cells, so neighbours overlap by half and share their sums.
const (
	BlocksAcross = 6
	BlocksDown   = 7
	Blocks       = BlocksAcross * BlocksDown

	cellsAcross, cellsDown = BlocksAcross + 1, BlocksDown + 1
	cellSide               = Width / cellsAcross
	blockSide              = 2 * cellSide

	// AtomSize is the number of values in a block.
	AtomSize = blockSide * blockSide * 2
)

// BlockRect is where a block lies in a Map.
func BlockRect(block int) image.Rectangle {
	corner := image.Pt(block%BlocksAcross, block/BlocksAcross).Mul(cellSide)
	return image.Rectangle{Min: corner, Max: corner.Add(image.Pt(blockSide, blockSide))}
}

// Atom copies a block of m, moved by shift, to dst. It is zero where it leaves the map.
func (m *Map) Atom(dst *[AtomSize]int8, block int, shift image.Point) {
	const row = 2 * blockSide
	rect := BlockRect(block).Add(shift)
	inside := rect.Intersect(image.Rect(0, 0, Width, Height))
	if inside != rect {
		clear(dst[:])
	}
	if inside.Dx() < blockSide {
		for y := inside.Min.Y; y < inside.Max.Y; y++ {
			from := m[2*(y*Width+inside.Min.X):][:2*inside.Dx()]
			copy(dst[(y-rect.Min.Y)*row+2*(inside.Min.X-rect.Min.X):], from)
		}
		return
	}
	// Whole rows move as three words, which is several times faster than copy.
	order := binary.NativeEndian
	words := (*[blockSide][row]byte)(unsafe.Pointer(dst))
	for y := inside.Min.Y; y < inside.Max.Y; y++ {
		to, from := &words[y-rect.Min.Y], (*[row]byte)(m.row(y)[2*rect.Min.X:])
		order.PutUint64(to[0:], order.Uint64(from[0:]))
		order.PutUint64(to[8:], order.Uint64(from[8:]))
		order.PutUint64(to[16:], order.Uint64(from[16:]))
	}
}

// Weights hold, for each block of a map, the factor that gives it unit length.
type Weights [Blocks]float32

// Mirrored gives the weights of the mirrored map.
func (w *Weights) Mirrored() (mirrored Weights) {
	for block, weight := range w {
		mirrored[block+BlocksAcross-1-2*(block%BlocksAcross)] = weight
	}
	return mirrored
}

// A Probe is a map made ready for searching.
type Probe struct {
	Map     *Map
	Weights Weights

	starts [cellsDown][cellsAcross]int16 // what cancels kernel.Offset in each cell
}

// Probe prepares m, which must stay unchanged while the probe is in use.
func (m *Map) Probe() Probe {
	p := Probe{Map: m}
	var energy [cellsDown][cellsAcross]int32
	for y := range Height {
		for x := range cellsAcross {
			var sum, squares int32
			cell := (*[2 * cellSide]int8)(m[2*(y*Width+x*cellSide):])
			for i := 0; i < len(cell)-3; i += 4 {
				a, b, c, d := int32(cell[i]), int32(cell[i+1]), int32(cell[i+2]), int32(cell[i+3])
				sum += a + b + c + d
				squares += a*a + b*b + c*c + d*d
			}
			p.starts[y/cellSide][x] -= int16(sum * kernel.Offset)
			energy[y/cellSide][x] += squares
		}
	}
	// The floor keeps a block that is nearly empty from counting as much as a whole one.
	const floor = blockSide * blockSide * radius * radius / 32
	for block := range p.Weights {
		x, y := block%BlocksAcross, block/BlocksAcross
		sum := energy[y][x] + energy[y][x+1] + energy[y+1][x] + energy[y+1][x+1]
		p.Weights[block] = float32(1 / math.Sqrt(float64(max(sum, floor))))
	}
	return p
}
