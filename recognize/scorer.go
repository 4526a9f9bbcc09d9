package recognize

import (
	"cmp"
	"math"
	"slices"

	"facegate/recognize/graph"
)

// Nodes are the pooled values that the graphs model.
type Nodes [11]float64

// Projections lists the nodes of the descriptor and those of the gradient blocks.
var Projections = [][]int{{0, 1, 2, 3}, {4, 5, 6, 7, 8, 9, 10}}

// Nodes pools the evidence into values that are roughly Gaussian.
func (e *Evidence) Nodes() Nodes {
	// Cosines below a knee all say the same: no resemblance. The worse the descriptor sees, the higher it lies.
	knee := 0.22 + max(0, clearSight-e.EmbeddingNorm)
	likeness := func(cosine float32) float64 { return 0.08 * math.Log1p(math.Exp(float64(cosine-knee)/0.08)) }
	root := func(v float32) float64 { return math.Sqrt(float64(v) + 0.002) }
	// A common look counts against a match, but a rare one must not count for it: the crowd may lack its kind.
	const usualCommonness = 0.42
	// When a camera makes everybody look alike, the rivals in a large gallery show it. A small gallery
	// has no such witness, so it is charged with a rival that is the stronger the fewer people there are.
	few := float32(1 / math.Sqrt(float64(e.People)))
	cosine, coherence := 0.17+0.35*few, 0.08+0.12*few
	return Nodes{
		likeness(e.Own.Cosine),
		likeness(e.Own.Cosine) - likeness(max(e.Rival.Cosine, cosine)),
		float64(max(e.Commonness[0], usualCommonness) + max(e.Commonness[1], usualCommonness)),
		float64(min(e.EmbeddingNorm, 1.6)),

		root(e.UpperGain),
		root(e.LowerGain),
		root(e.Own.Gain) - root(max(e.Rival.Gain, e.Nobody.Gain)),
		root(e.Own.View),
		root(e.Own.View) - root(max(e.Rival.View, e.Nobody.View, coherence)),
		root(e.Own.Mean),
		root(e.Own.Mean) - root(max(e.Rival.Mean, 0.7*e.Nobody.View, coherence)),
	}
}

// vetoed keeps the blocks from admitting a face that the descriptor rejects. Blocks also match a stranger's
// pose and light, and the clearer the descriptor's view, the more it must agree. Nor may blocks choose
// between look-alikes, as a sparse code gives everything to one of two equal atoms.
func (e *Evidence) vetoed() bool {
	const leastLead = 0.03
	return e.Own.Cosine < min(max(0.25+(e.EmbeddingNorm-0.8)/2, 0.25), 0.55) ||
		e.Rival.Cosine > lookAlikeCosine && e.Own.Cosine < e.Rival.Cosine+leastLead
}

// A Scorer turns evidence into log-likelihood ratios.
type Scorer struct {
	Graphs graph.Boosted
	// Low and High are the range of the nodes in training. Beyond it a Gaussian's word is worth nothing.
	Low, High Nodes
}

// Decide scores the candidates from their evidence, sorts them, and picks the best.
func (j *Scorer) Decide(candidates []Candidate) Match {
	for i := range candidates {
		c := &candidates[i]
		nodes := c.Evidence.Nodes()
		for n, v := range nodes {
			nodes[n] = min(max(v, j.Low[n]), j.High[n])
		}
		c.Score, c.Inputs.Trees = j.Graphs.Score(nodes[:]), j.Graphs.Trees.Score(nodes[:])
	}
	slices.SortStableFunc(candidates, func(a, b Candidate) int { return cmp.Compare(b.Score, a.Score) })
	best := &candidates[0]
	m := Match{Person: best.Person, Score: best.Score, Margin: best.Score, Vetoed: best.Evidence.vetoed(), Candidates: candidates}
	if len(candidates) > 1 {
		m.Margin -= candidates[1].Score
	}
	return m
}
