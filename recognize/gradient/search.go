package gradient

import (
	"image"
	"math"

	"facegate/recognize/kernel"
)

// A map is a grid of cells. Each block is 2x2 cells, so neighbours overlap by half and share their sums.
const (
	BlocksAcross, BlocksDown = 6, 7
	Blocks                   = BlocksAcross * BlocksDown

	cellsAcross, cellsDown = BlocksAcross + 1, BlocksDown + 1
	cellSide               = Width / cellsAcross
	mostShifts             = 7
)

// A level is a resolution at which maps are searched.
type level struct{ cell, shifts int }

var fine, coarse = level{cellSide, mostShifts}, level{cellSide / 2, 5}

func (l level) width() int  { return l.cell * cellsAcross }
func (l level) height() int { return l.cell * cellsDown }

// shift turns a peak's index into pixels of a Map.
func (l level) shift(index int16) image.Point {
	return image.Pt(int(index)%l.shifts-l.shifts/2, int(index)/l.shifts-l.shifts/2).Mul(cellSide / l.cell)
}

// BlockRect is where a block lies in a Map.
func BlockRect(block int) image.Rectangle {
	return image.Rect(0, 0, 2*cellSide, 2*cellSide).Add(image.Pt(block%BlocksAcross, block/BlocksAcross).Mul(cellSide))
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
	Weights Weights

	level  level
	pixels []int8
	starts [cellsDown][cellsAcross]int16
}

// Probe prepares m, which must stay unchanged while the probe is in use.
func (m *Map) Probe() Probe { return fine.probe(m[:]) }

// Probe prepares c, which must stay unchanged while the probe is in use.
func (c *Coarse) Probe() Probe { return coarse.probe(c[:]) }

func (l level) probe(pixels []int8) Probe {
	p := Probe{level: l, pixels: pixels}
	var energy [cellsDown][cellsAcross]int32
	for y := range l.height() {
		for x := range cellsAcross {
			var sum, squares int32
			for _, v := range pixels[2*(y*l.width()+x*l.cell):][:2*l.cell] {
				sum, squares = sum+int32(v), squares+int32(v)*int32(v)
			}
			p.starts[y/l.cell][x] -= int16(sum * kernel.Offset)
			energy[y/l.cell][x] += squares
		}
	}
	// The floor keeps a block that is nearly empty from counting as much as a whole one.
	floor := int32(4 * l.cell * l.cell * radius * radius / 32)
	for block := range p.Weights {
		x, y := block%BlocksAcross, block/BlocksAcross
		p.Weights[block] = float32(1 / math.Sqrt(float64(max(energy[y][x]+energy[y][x+1]+energy[y+1][x]+energy[y+1][x+1], floor))))
	}
	return p
}

// A Stack holds up to kernel.Lanes maps of one level, interleaved and padded for the search window.
type Stack struct {
	level   level
	pixels  []kernel.Stacked
	weights [Blocks][kernel.Lanes]float32
	len     int
}

// Len is the number of maps in the stack.
func (s *Stack) Len() int { return s.len }

// Empty removes all maps and keeps the memory.
func (s *Stack) Empty() { s.len = 0 }

// Add puts a map with these weights in the next lane.
func (s *Stack) Add(m *Map, weights *Weights) { s.add(fine, m[:], weights) }

// AddCoarse puts a coarse map in the next lane.
func (s *Stack) AddCoarse(c *Coarse) { s.add(coarse, c[:], new(c.Probe().Weights)) }

func (s *Stack) row() int { return s.level.width() + s.level.shifts - 1 }

func (s *Stack) add(l level, pixels []int8, weights *Weights) {
	if s.level != l {
		s.level = l
		s.pixels = make([]kernel.Stacked, s.row()*(l.height()+l.shifts-1))
		for lane := range kernel.Lanes {
			s.pixels[0][lane] = [2]uint8{kernel.Offset, kernel.Offset}
		}
		for i := range s.pixels {
			s.pixels[i] = s.pixels[0]
		}
	}
	lane, reach, width := s.len%kernel.Lanes, l.shifts/2, l.width()
	for y := range l.height() {
		to, from := s.pixels[(y+reach)*s.row()+reach:][:width], pixels[2*y*width:][:2*width]
		for x := range to {
			to[x][lane] = [2]uint8{uint8(from[2*x] + kernel.Offset), uint8(from[2*x+1] + kernel.Offset)}
		}
	}
	for block, weight := range weights {
		s.weights[block][lane] = weight
	}
	s.len++
}

// Matches say how well each block of a probe matches each map of a stack, at its best shift.
type Matches struct {
	Correlations [Blocks][kernel.Lanes]float32

	level level
	peaks [Blocks]kernel.Peak
	cells [2][cellsAcross * mostShifts * mostShifts]kernel.Vector
}

// Search fills m. The dictionary of shifted blocks is never built: cells are correlated once and summed.
func (m *Matches) Search(p *Probe, s *Stack) {
	l := p.level
	m.level = l
	window, shifts := kernel.Window{Cell: l.cell, Shifts: l.shifts, ProbeRow: l.width(), StackRow: s.row()}, l.shifts*l.shifts
	for y := range cellsDown {
		upper, lower := m.cells[1-y%2][:], m.cells[y%2][:]
		for x := range cellsAcross {
			kernel.Correlate(lower[x*shifts:], p.pixels[2*l.cell*(y*window.ProbeRow+x):], s.pixels[l.cell*(y*window.StackRow+x):], p.starts[y][x], &window)
		}
		for x := 0; x < BlocksAcross && y > 0; x++ {
			block := (y-1)*BlocksAcross + x
			kernel.FindPeak(&m.peaks[block], upper[x*shifts:][:2*shifts], lower[x*shifts:][:2*shifts])
			correlations, weights, scale := &m.Correlations[block], &s.weights[block], 4*p.Weights[block]
			for lane, peak := range &m.peaks[block].Value {
				correlations[lane] = float32(peak) * scale * weights[lane]
			}
		}
	}
}

// Shift is how far from its own place a block matched a lane's map best, in pixels of a Map.
func (m *Matches) Shift(block, lane int) image.Point { return m.level.shift(m.peaks[block].Index[lane]) }

// Means are each lane's correlations averaged over the blocks.
func (m *Matches) Means() (means [kernel.Lanes]float32) {
	for block := range m.Correlations {
		for lane, c := range &m.Correlations[block] {
			means[lane] += c * (1.0 / Blocks)
		}
	}
	return means
}

// AtomSize is the number of values in a block of a Map.
const AtomSize = 2 * cellSide * atomRow

const atomRow = 2 * 2 * cellSide

// Atom copies a block of m, moved by shift, to dst. It is zero where it leaves the map.
func (m *Map) Atom(dst []int8, block int, shift image.Point) {
	rect := BlockRect(block).Add(shift)
	inside := rect.Intersect(image.Rect(0, 0, Width, Height))
	if inside == rect {
		for y := range 2 * cellSide {
			row := *(*[atomRow]int8)(m[2*((rect.Min.Y+y)*Width+rect.Min.X):])
			*(*[atomRow]int8)(dst[y*atomRow:]) = row
		}
		return
	}
	clear(dst[:AtomSize])
	for y := inside.Min.Y; y < inside.Max.Y; y++ {
		copy(dst[(y-rect.Min.Y)*atomRow+2*(inside.Min.X-rect.Min.X):], m[2*(y*Width+inside.Min.X):2*(y*Width+inside.Max.X)])
	}
}
