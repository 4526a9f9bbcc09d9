package gradient

import (
	"image"
	"math"

	"facegate/recognize/kernel"
)

const maxShifts = (2*Far + 1) * (2*Far + 1)

// Matches say how well each block of a probe matches each map of a stack, at its best shift.
type Matches struct {
	Correlations [Blocks][kernel.Lanes]float32

	reach Reach
	peaks [Blocks]kernel.Peak
}

// Search fills m. The dictionary of shifted blocks is never built: cells are correlated once and summed.
func (m *Matches) Search(p *Probe, s *Stack) {
	m.reach = s.reach
	window := kernel.Window{Cell: cellSide, Shifts: s.reach.shifts(), ProbeRow: Width, StackRow: s.reach.stackRow()}
	shifts := window.Shifts * window.Shifts
	var cells [2][cellsAcross * maxShifts]kernel.Vector
	for y := range cellsDown {
		upper, lower := cells[1-y%2][:], cells[y%2][:]
		for x := range cellsAcross {
			probe := p.Map[2*cellSide*(y*Width+x):]
			stack := s.pixels[cellSide*(y*window.StackRow+x):]
			kernel.Correlate(lower[x*shifts:], probe, stack, p.starts[y][x], &window)
		}
		for x := 0; x < BlocksAcross && y > 0; x++ {
			block := (y-1)*BlocksAcross + x
			kernel.FindPeak(&m.peaks[block], upper[x*shifts:][:2*shifts], lower[x*shifts:][:2*shifts])
			correlations := &m.Correlations[block]
			weights := &s.weights[block]
			scale := 4 * p.Weights[block]
			for lane, peak := range &m.peaks[block].Value {
				correlations[lane] = float32(peak) * scale * weights[lane]
			}
		}
	}
}

// Shift is how far from its own place a block matched a lane's map best.
func (m *Matches) Shift(block, lane int) image.Point {
	shift := windows[m.reach].shifts[m.peaks[block].Index[lane]]
	return image.Pt(int(shift[0]), int(shift[1]))
}

// Coherence says, for each lane, how well neighbouring blocks match at the same shift. A chance match has
// a shift of its own, so this tells faces apart far better than the mean correlation does.
// It is 1 for a perfect match.
func (m *Matches) Coherence() (coherence [kernel.Lanes]float32) {
	const apart = 2 // the nearest blocks that share no cell
	const pairs = (BlocksAcross-apart)*BlocksDown + BlocksAcross*(BlocksDown-apart)
	agreement := &windows[m.reach].agreement
	add := func(a, b int) {
		first, second := &m.Correlations[a], &m.Correlations[b]
		firstShift, secondShift := &m.peaks[a].Index, &m.peaks[b].Index
		for lane := range coherence {
			coherence[lane] += first[lane] * second[lane] * agreement[firstShift[lane]&63][secondShift[lane]&63]
		}
	}
	for block := range Blocks {
		if block%BlocksAcross+apart < BlocksAcross {
			add(block, block+apart)
		}
		if block+apart*BlocksAcross < Blocks {
			add(block, block+apart*BlocksAcross)
		}
	}
	for lane, sum := range coherence {
		coherence[lane] = float32(math.Sqrt(float64(max(sum, 0) / pairs)))
	}
	return coherence
}

// A window tabulates, by a peak's index, its shift and how well that agrees with each other shift.
type window struct {
	shifts    [64][2]int8
	agreement [64][64]float32
}

var windows = [...]*window{Near: newWindow(Near), Far: newWindow(Far)}

func newWindow(reach Reach) *window {
	w := new(window)
	side := reach.shifts()
	for a := range side * side {
		w.shifts[a] = [2]int8{int8(a%side - int(reach)), int8(a/side - int(reach))}
		for b := range side * side {
			dx, dy := a%side-b%side, a/side-b/side
			w.agreement[a][b] = float32(math.Exp(-float64(dx*dx+dy*dy) / 3))
		}
	}
	return w
}
