package baseline

import (
	"cmp"
	"image"
	"math"
	"slices"

	"facegate/recognize/kernel"
)

const (
	// reach is Δ: how far from its own place a block is looked for, in pixels along each axis.
	reach        = 3
	window       = 2*reach + 1
	shifts       = window * window
	paddedWidth  = width + 2*reach
	paddedHeight = height + 2*reach
)

// A search finds the atoms of each block's local dictionary that are worth offering to the pursuit:
// the best shift of each of the best training faces and distorted copies.
// It compares edges, because the atoms that correlate
// best in plain grey are those in the same light, whoever and wherever they show.
type search struct {
	copies  int      // of each face, itself included
	sources []pixels // the copies of one face after another
	edges   []*edges // of each source
	stacks  []stack
}

// A stack interleaves the edges of several faces, with their borders replicated as far as the search reaches.
type stack [paddedWidth * paddedHeight]kernel.Stacked

// A candidate is one atom.
type candidate struct {
	source     int
	shift      image.Point
	similarity int16
}

// edges holds the direction of the gradient at each pixel, shortened where the face is flat.
type edges [width * height * 2]int8

func edgesOf(p *pixels) *edges {
	const (
		length = 15  // keeps the correlation of the largest block within 16 bits
		flat   = 0.1 // the relative change in grey that gives half of that
		black  = 8   // keeps noise in the dark from counting as a great change
	)
	contrast := func(a, b float64) float64 { return 2 * (a - b) / (a + b + black) }
	e := new(edges)
	for i := range p {
		x, y := i%width, i/width
		dx, dy := contrast(p.at(x+1, y), p.at(x-1, y)), contrast(p.at(x, y+1), p.at(x, y-1))
		scale := length / (math.Sqrt(dx*dx+dy*dy) + flat)
		e[2*i], e[2*i+1] = int8(math.Round(scale*dx)), int8(math.Round(scale*dy))
	}
	return e
}

func (e *edges) appendBlock(dst []int8, block image.Rectangle) []int8 {
	for y := block.Min.Y; y < block.Max.Y; y++ {
		if block.Min.X >= 0 && block.Max.X <= width {
			dst = append(dst, e[2*offset(block.Min.X, y):][:2*block.Dx()]...)
			continue
		}
		for x := block.Min.X; x < block.Max.X; x++ {
			dst = append(dst, e[2*offset(x, y):][:2]...)
		}
	}
	return dst
}

func newSearch(faces []pixels, warps []warp) *search {
	s := &search{copies: 1 + len(warps)}
	for i := range faces {
		s.sources = append(s.sources, faces[i])
		for _, w := range warps {
			s.sources = append(s.sources, faces[i].warped(w))
		}
	}
	s.stacks = make([]stack, (len(s.sources)+kernel.Lanes-1)/kernel.Lanes)
	for i := range s.sources {
		e := edgesOf(&s.sources[i])
		s.edges = append(s.edges, e)
		stack := &s.stacks[i/kernel.Lanes]
		for padded := range stack {
			from := offset(padded%paddedWidth-reach, padded/paddedWidth-reach)
			stack[padded][i%kernel.Lanes] = [2]uint8{
				uint8(e[2*from] + kernel.Offset), uint8(e[2*from+1] + kernel.Offset),
			}
		}
	}
	return s
}

// shortlists gives each block its most similar candidates, from any face but the one left out.
func (s *search) shortlists(probe *edges, blocks []image.Rectangle, most, leftOut int) [][]candidate {
	var starts [cellsAcross * cellsDown]int16
	for i, component := range probe {
		x, y := i/2%width, i/2/width
		starts[y/cell*cellsAcross+x/cell] -= kernel.Offset * int16(component)
	}
	lists := make([][]candidate, len(blocks))
	area := kernel.Window{Cell: cell, Shifts: window, ProbeRow: width, StackRow: paddedWidth}
	correlations := new(cellCorrelations)
	for stack := range s.stacks {
		for c, start := range starts {
			x, y := c%cellsAcross*cell, c/cellsAcross*cell
			kernel.Correlate(correlations.cells[c*shifts:][:shifts], probe[2*(y*width+x):],
				s.stacks[stack][y*paddedWidth+x:], start, &area)
		}
		for b, block := range blocks {
			peak := correlations.peak(block)
			for lane, shift := range peak.Index {
				if len(lists[b]) == most && peak.Value[lane] <= lists[b][most-1].similarity {
					continue
				}
				if i := stack*kernel.Lanes + lane; i < len(s.sources) && i/s.copies != leftOut {
					moved := image.Pt(int(shift)%window-reach, int(shift)/window-reach)
					lists[b] = offer(lists[b], candidate{source: i, shift: moved, similarity: peak.Value[lane]}, most)
				}
			}
		}
	}
	return lists
}

// cellCorrelations compare each cell of a probe with one stack of faces, at every shift.
type cellCorrelations struct {
	cells [cellsAcross * cellsDown * shifts]kernel.Vector
	sums  [4 * shifts]kernel.Vector // FindPeak adds four terms
	best  kernel.Peak
}

// peak is each face's best shift for a block of at least four cells.
func (c *cellCorrelations) peak(block image.Rectangle) *kernel.Peak {
	across := block.Dx() / cell
	if block.Size() == image.Pt(2*cell, 2*cell) {
		first := block.Min.Y/cell*cellsAcross + block.Min.X/cell
		kernel.FindPeak(&c.best, c.cells[first*shifts:][:2*shifts], c.cells[(first+cellsAcross)*shifts:][:2*shifts])
		return &c.best
	}
	for i := range across * block.Dy() / cell {
		terms := c.cells[((block.Min.Y/cell+i/across)*cellsAcross+block.Min.X/cell+i%across)*shifts:][:shifts]
		if i < 4 {
			copy(c.sums[i*shifts:], terms)
			continue
		}
		for shift := range terms {
			sum := &c.sums[shift]
			for lane, term := range &terms[shift] {
				sum[lane] += term
			}
		}
	}
	kernel.FindPeak(&c.best, c.sums[:2*shifts], c.sums[2*shifts:])
	return &c.best
}

// offer puts a candidate in a list that is sorted best first, in place of the last if it is full.
func offer(list []candidate, c candidate, most int) []candidate {
	list = list[:min(len(list), most-1)]
	place, _ := slices.BinarySearchFunc(list, c, func(a, b candidate) int {
		return cmp.Compare(b.similarity, a.similarity)
	})
	return slices.Insert(list, place, c)
}
