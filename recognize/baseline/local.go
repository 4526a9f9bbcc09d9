package baseline

import (
	"image"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"facegate/recognize/sparse"
)

const (
	shortlistSize = 48
	// A code stops at one atom for every pixelsPerAtom pixels, or once the residual is as short as epsilon.
	pixelsPerAtom = 8
	epsilon       = 0.05
)

// noFace is the index that leaves no training face out.
const noFace = -1

// A localCoder codes each block of a face over the blocks near the same place in the training faces.
type localCoder struct {
	*state
	search *search
}

func newLocalCoder(s *state) localCoder { return localCoder{state: s, search: newSearch(s.Faces)} }

// localCodes are the blocks' sparse codes pooled by class, indexed by block and then by class.
type localCodes struct {
	residuals [][]float64
	masses    [][]float64 // shares of the code's l1 norm
}

// code divides a face into some number of blocks, and codes them without the training face that is left out.
func (c localCoder) code(p *pixels, blocks, leftOut int) localCodes {
	var codes localCodes
	var pursuit sparse.Pursuit
	var atoms []float64
	for b, candidates := range c.search.shortlists(p, layouts[blocks], shortlistSize, leftOut) {
		block := layouts[blocks][b]
		size := block.Dx() * block.Dy()
		atoms = atoms[:0]
		for _, atom := range candidates {
			atoms = c.Faces[atom.face].appendContrast(atoms, block.Add(atom.shift))
		}
		correlate := func(v []float64, dst []float32) []float32 {
			for i := range dst {
				dst[i] = float32(floats.Dot(v, atoms[i*size:][:size]))
			}
			return dst
		}
		pursuit.Steps, pursuit.Tolerance = size/pixelsPerAtom, epsilon
		code := pursuit.Solve(correlate(p.appendContrast(nil, block), make([]float32, len(candidates))),
			func(atom int, dst []float32) { correlate(atoms[atom*size:][:size], dst) })
		codes.pool(code, len(c.Persons), func(atom int) int { return c.Classes[candidates[atom].face] })
	}
	return codes
}

func (codes *localCodes) pool(code *sparse.Code, classes int, classOf func(atom int) int) {
	residuals, masses := slices.Repeat([]float64{1}, classes), make([]float64, classes)
	total := floats.Norm(code.Weights, 1)
	for i, atom := range code.Atoms {
		class := classOf(atom)
		if masses[class] == 0 {
			residuals[class] = code.Residual(func(atom int) bool { return classOf(atom) == class })
		}
		masses[class] += math.Abs(code.Weights[i]) / total
	}
	codes.residuals = append(codes.residuals, residuals)
	codes.masses = append(codes.masses, masses)
}

// appendContrast appends a block less its mean grey, scaled to unit length unless it is flat.
func (p *pixels) appendContrast(dst []float64, block image.Rectangle) []float64 {
	start := len(dst)
	dst = p.appendGreys(dst, block)
	greys := dst[start:]
	floats.AddConst(-floats.Sum(greys)/float64(len(greys)), greys)
	unit(greys)
	return dst
}

// openFusion makes a method of a rule that turns the blocks' residuals into a score for each class.
func openFusion(fuse func(residuals [][]float64) []float64) func(*state) (scorer, error) {
	return func(s *state) (scorer, error) {
		coder := newLocalCoder(s)
		return func(p *pixels) (int, float64) { return highest(fuse(coder.code(p, s.Blocks, noFace).residuals)) }, nil
	}
}
