package recognize

import (
	"cmp"
	"math"
	"slices"

	"facegate/recognize/graph"
	"facegate/recognize/region"
)

// MinAgreement is the verifier's cosine, on the whole face, below which nobody is named whatever their score.
const MinAgreement = 0.25

// vetoed keeps the blocks from admitting a face that the network rejects. Nor may a sparse code choose
// between look-alikes, as it gives everything to one of two equal atoms.
func (e *Evidence) vetoed() bool {
	if v := e.Verifier; v != nil {
		const minLead = 0.1 // over a look-alike
		own := v.Regions[region.Whole].Cosine
		return own < MinAgreement || v.RivalCosine > byVerifier.lookAlike && own < v.RivalCosine+minLead
	}
	// Blocks also match a stranger's pose and light, so the higher the embedding norm, the higher the cosine must be.
	const (
		poorNorm               = 0.8
		poorCosine, goodCosine = 0.25, 0.55 // needed at poorNorm, and at most
		cosinePerNorm          = 0.5
		minLead                = 0.03
	)
	needed := min(poorCosine+max(e.EmbeddingNorm-poorNorm, 0)*cosinePerNorm, goodCosine)
	return e.Own.Cosine < needed || e.Rival.Cosine > byDescriptor.lookAlike && e.Own.Cosine < e.Rival.Cosine+minLead
}

// A Scorer turns evidence into log-likelihood ratios.
type Scorer struct {
	Pooling Pooling
	Graphs  graph.Boosted
	// Low and High are the range of the nodes in training. Nodes are clamped to it, so scores are not extrapolated.
	Low, High []float64
	// PhotoPenalty times (1 − 1/√photos) comes off a verified score. The mean of many photos keeps
	// what they share with the camera's other faces, and loses the noise that hid it.
	PhotoPenalty float64
	Calibration  Calibration
}

// Decide scores the candidates from their evidence, sorts them, and picks the best.
func (s *Scorer) Decide(candidates []Candidate) Match {
	for i := range candidates {
		c := &candidates[i]
		nodes := s.Pooling.Nodes(&c.Evidence)
		for n, low := range s.Low {
			nodes[n] = min(max(nodes[n], low), s.High[n])
		}
		c.Score = s.Graphs.Score(nodes)
		if v := c.Evidence.Verifier; v != nil {
			c.Score -= s.PhotoPenalty * (1 - 1/math.Sqrt(float64(v.Photos)))
		}
		c.Inputs.Trees = s.Graphs.Trees.Score(nodes)
	}
	slices.SortStableFunc(candidates, func(a, b Candidate) int { return cmp.Compare(b.Score, a.Score) })
	best := &candidates[0]
	m := Match{
		Person: best.Person, Score: best.Score, Margin: best.Score,
		Vetoed: best.Evidence.vetoed(), Candidates: candidates,
	}
	if len(candidates) > 1 {
		m.Margin -= candidates[1].Score
	}
	return m
}
