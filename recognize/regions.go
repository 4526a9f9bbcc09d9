package recognize

import (
	"facegate/internal/face"
	"facegate/recognize/region"
	"facegate/recognize/sparse"
	"facegate/recognize/verifier"
)

const (
	// Each region is coded over the nearest photos of each candidate, and the nearest average faces.
	photosPerRegion   = 4
	averagesPerRegion = 16
	regionSteps       = 8
)

// VerifierEvidence is what the verifier says of one candidate.
type VerifierEvidence struct {
	Regions [region.Count]RegionEvidence
	// RivalCosine is the whole face's best cosine with another candidate.
	RivalCosine float32
	// Commonness is how near the whole face's embedding, and the candidate's, lie to the background.
	Commonness [2]float32
	Photos     int // of the candidate
}

// RegionEvidence is what one region says of one candidate.
type RegionEvidence struct {
	Cosine float32 // with the candidate's mean embedding
	// Weight is the sum of the candidate's coefficients in the sparse code. It falls short of the cosine
	// by what other people and the background explain as well.
	Weight float32
	// Norm and EnrolledNorm are the lengths of the face's embedding and, on average, of the candidate's.
	Norm, EnrolledNorm float32
}

// A regionCoder finds the sparse code of each of the verifier's regions. Its classes are those of a blockCoder.
type regionCoder struct {
	evidence [maxCandidates]VerifierEvidence

	input                  verifier.Input
	vectors                region.Vectors
	probe                  VerifierTemplate
	cosines, eyes, scratch []float32
	atoms                  table
	classes                []int // of the atoms
	pursuit                sparse.Pursuit
}

// describe runs the verifier, and ranks the members for the shortlist. The eyes count twice, as a mask leaves them.
func (c *regionCoder) describe(g *Gallery, crop face.Crop, pose face.Affine) []float32 {
	c.vectors = region.Vectors{}
	region.Align(&c.input, crop.Image, crop.Color, pose)
	c.vectors.Add(g.params.Verifier, &c.input, 1)
	c.probe = NewVerifierTemplate(&c.vectors, &g.params.Background.RegionMeans)
	c.cosines = g.regions[region.Whole].cosines(c.cosines, c.probe.Region(region.Whole))
	c.eyes = g.regions[region.Eyes].cosines(c.eyes, c.probe.Region(region.Eyes))
	for i, eyes := range c.eyes {
		c.cosines[i] += eyes
	}
	return c.cosines
}

// addMirror averages the embeddings with those of the mirrored face, which cancels some of the verifier's noise.
// The norms stay those of one pass, with which the graphs were fitted.
func (c *regionCoder) addMirror(p *Params) {
	for r := range c.vectors {
		for i := range c.vectors[r] {
			c.vectors[r][i] /= 2
		}
	}
	region.Mirror(&c.input)
	c.vectors.Add(p.Verifier, &c.input, 0.5)
	mean := NewVerifierTemplate(&c.vectors, &p.Background.RegionMeans)
	for r := range region.Count {
		copy(c.probe.Region(r), mean.Region(r))
	}
}

// code gathers the evidence on each shortlisted person.
func (c *regionCoder) code(g *Gallery, shortlist []int) {
	clear(c.evidence[:])
	common := c.codeRegion(g, shortlist, region.Whole)
	for r := region.Whole + 1; r < region.Count; r++ {
		c.codeRegion(g, shortlist, r)
	}
	background := &g.params.index().regions[region.Whole]
	for class, member := range shortlist {
		e := &c.evidence[class]
		e.Photos = len(g.members[member].photos)
		e.Commonness = [2]float32{common, commonness(background, g.regions[region.Whole].row(member), &c.scratch)}
		for other := range shortlist {
			if other != class {
				e.RivalCosine = max(e.RivalCosine, c.evidence[other].Regions[region.Whole].Cosine)
			}
		}
	}
}

// codeRegion fills in one region's evidence, and returns its mean cosine with the background's atoms.
func (c *regionCoder) codeRegion(g *Gallery, shortlist []int, r int) (common float32) {
	signal := c.probe.Region(r)
	c.atoms.clear()
	c.classes = c.classes[:0]
	var nearest [averagesPerRegion]ranked
	for class, member := range shortlist {
		e := &c.evidence[class].Regions[r]
		e.Cosine = cosine(signal, g.regions[r].row(member))
		e.Norm = c.probe.norm(r)
		photos := g.members[member].photos
		c.scratch = c.scratch[:0]
		for _, photo := range photos {
			c.scratch = append(c.scratch, cosine(signal, photo.Verifier.Region(r)))
			e.EnrolledNorm += photo.Verifier.norm(r) / float32(len(photos))
		}
		for _, photo := range top(nearest[:photosPerRegion], c.scratch) {
			c.atoms.add(photos[photo.index].Verifier.Region(r))
			c.classes = append(c.classes, class)
		}
	}
	background := &g.params.index().regions[r]
	c.scratch = background.cosines(c.scratch, signal)
	for _, average := range top(nearest[:], c.scratch) {
		c.atoms.add(background.row(average.index))
		c.classes = append(c.classes, backgroundClass)
		common += average.value / averagesPerRegion
	}
	c.scratch = c.atoms.cosines(c.scratch, signal)
	c.pursuit.Steps = regionSteps
	c.pursuit.Positive = true
	code := c.pursuit.Solve(c.scratch, func(atom int, dst []float32) { c.atoms.cosines(dst, c.atoms.row(atom)) })
	for step, atom := range code.Atoms {
		if class := c.classes[atom]; class != backgroundClass {
			c.evidence[class].Regions[r].Weight += float32(code.Weights[step])
		}
	}
	return common
}
