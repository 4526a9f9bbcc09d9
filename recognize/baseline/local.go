package baseline

import (
	"image"
	"slices"

	"facegate/recognize/sparse"
)

const (
	shadingDegree = 3
	epsilon       = 0.05
)

// An effort bounds a block's pursuit. It is offered a shortlist of atoms, and stops at one atom for every
// pixelsPerAtom pixels, or once the residual is as short as epsilon.
type effort struct{ shortlist, pixelsPerAtom int }

var usualEffort = effort{shortlist: 96, pixelsPerAtom: 5}

// dictionaryWarps make the distorted copies of each training face. The search window covers what lies between them.
var dictionaryWarps = []warp{
	{ScaleX: 0.87, ScaleY: 0.87}, {ScaleX: 1.07, ScaleY: 1.07},
	{ScaleX: 1.15, ScaleY: 1.15}, {ScaleX: 1.3, ScaleY: 1.3},
	{ScaleX: 1, ScaleY: 1, Degrees: 12}, {ScaleX: 1, ScaleY: 1, Degrees: -12},
}

// noFace is the index that leaves no training face out.
const noFace = -1

// A localCoder codes each block of a face over the blocks near the same place in the training faces.
type localCoder struct {
	*state
	effort
	search    *search
	shading   map[image.Point][][]float64 // by block size
	forGraphs bool                        // also give what only the graphs use
}

func newLocalCoder(s *state, forGraphs bool) localCoder {
	c := localCoder{
		state: s, search: newSearch(s.Faces, s.Warps), shading: map[image.Point][][]float64{}, forGraphs: forGraphs,
	}
	c.effort = usualEffort
	if s.Warps == nil {
		c.effort = version1Effort
	}
	for _, block := range slices.Concat(layouts[s.Blocks], layouts[everyBlock][:1]) {
		c.shading[block.Size()] = polynomials(block.Size(), s.ShadingDegree)
	}
	return c
}

// localCodes are the blocks' sparse codes pooled by class, indexed by block and then by class.
type localCodes struct {
	residuals [][]float64
	masses    [][]float64 // shares of the code's l1 norm
	// edgeResiduals are those of a second projection of each block: its gradients, coded over the same atoms.
	edgeResiduals [][]float64
	// leads say by how much the best single atom of one class beats those of all others, as a log ratio of residuals.
	leads []lead
}

// code divides a face into some number of blocks, and codes them without the training face that is left out.
func (c localCoder) code(p *pixels, blocks, leftOut int) localCodes {
	var codes localCodes
	var pursuit sparse.Pursuit
	var greys []float64
	var gradients []int8
	probeEdges := edgesOf(p)
	for b, candidates := range c.search.shortlists(probeEdges, layouts[blocks], c.shortlist, leftOut) {
		block := layouts[blocks][b]
		shading := c.shading[block.Size()]
		classOf := func(atom int) int { return c.Classes[candidates[atom].source/c.search.copies] }
		pursuit.Steps, pursuit.Tolerance = block.Dx()*block.Dy()/c.pixelsPerAtom, epsilon

		greys = p.appendContrast(greys[:0], block, shading)
		for _, atom := range candidates {
			greys = c.search.sources[atom.source].appendContrast(greys, block.Add(atom.shift), shading)
		}
		residuals, masses := pool(codeGreys(&pursuit, greys, len(candidates)), len(c.Persons), classOf)
		codes.residuals = append(codes.residuals, residuals)
		codes.masses = append(codes.masses, masses)
		if !c.forGraphs {
			continue
		}

		codes.leads = append(codes.leads, leadOf(greys, len(candidates), classOf))
		gradients = probeEdges.appendBlock(gradients[:0], block)
		for _, atom := range candidates {
			gradients = c.search.edges[atom.source].appendBlock(gradients, block.Add(atom.shift))
		}
		residuals, _ = pool(codeGradients(&pursuit, gradients, len(candidates)), len(c.Persons), classOf)
		codes.edgeResiduals = append(codes.edgeResiduals, residuals)
	}
	return codes
}

// openFusion makes a method of a rule that turns the blocks' residuals into a score for each class.
func openFusion(fuse func(residuals [][]float64) []float64) func(*state) (scorer, error) {
	return func(s *state) (scorer, error) {
		coder := newLocalCoder(s, false)
		return func(p *pixels) (int, float64) { return highest(fuse(coder.code(p, s.Blocks, noFace).residuals)) }, nil
	}
}
