package recognize

import (
	"cmp"
	"math"
	"slices"

	"facegate/recognize/graph"
)

// Projections lists the nodes of the descriptor and those of the gradient blocks.
var Projections = [][]int{{0, 1, 2, 3}, {4, 5, 6, 7, 8, 9, 10}}

// Pooling holds the constants that turn evidence into nodes. Graphs are valid only with those they were fitted with.
type Pooling struct {
	// Cosines below CosineFloor all mean no resemblance. The floor is rounded off over FloorWidth, and rises
	// by as much as the embedding norm falls short of ReliableNorm.
	CosineFloor, ReliableNorm float32
	FloorWidth                float64
	// MaxNorm caps the embedding norm.
	MaxNorm float32
	// MinCommonness keeps a rare embedding from counting for a match: the background may lack similar faces.
	MinCommonness float32
	// RootOffset is added to gains and coherences before their square root is taken.
	RootOffset float64
	// BackgroundShare scales the background's coherence, to compare it with that of a mean map.
	BackgroundShare float32
	// Rivals reveal a camera that makes everybody look alike. A small gallery has few, so its rival has these floors.
	RivalCosine, RivalCoherence RivalFloor
}

// A RivalFloor is Base + Small / √people.
type RivalFloor struct{ Base, Small float32 }

func (f RivalFloor) at(people int) float32 {
	return f.Base + f.Small*float32(1/math.Sqrt(float64(people)))
}

// Nodes pools the evidence into values that are roughly Gaussian.
func (p *Pooling) Nodes(e *Evidence) []float64 {
	floor := p.CosineFloor + max(0, p.ReliableNorm-e.EmbeddingNorm)
	excess := func(cosine float32) float64 {
		return p.FloorWidth * math.Log1p(math.Exp(float64(cosine-floor)/p.FloorWidth))
	}
	root := func(v float32) float64 { return math.Sqrt(float64(v) + p.RootOffset) }
	rivalCoherence := p.RivalCoherence.at(e.People)
	return []float64{
		excess(e.Own.Cosine),
		excess(e.Own.Cosine) - excess(max(e.Rival.Cosine, p.RivalCosine.at(e.People))),
		float64(max(e.Commonness[0], p.MinCommonness) + max(e.Commonness[1], p.MinCommonness)),
		float64(min(e.EmbeddingNorm, p.MaxNorm)),

		root(e.UpperGain),
		root(e.LowerGain),
		root(e.Own.Gain) - root(max(e.Rival.Gain, e.Background.Gain)),
		root(e.Own.View),
		root(e.Own.View) - root(max(e.Rival.View, e.Background.View, rivalCoherence)),
		root(e.Own.Mean),
		root(e.Own.Mean) - root(max(e.Rival.Mean, p.BackgroundShare*e.Background.View, rivalCoherence)),
	}
}

// vetoed keeps the blocks from admitting a face that the descriptor rejects. Blocks also match a stranger's
// pose and light, so the higher the embedding norm, the higher the cosine must be. Nor may blocks choose
// between look-alikes, as a sparse code gives everything to one of two equal atoms.
func (e *Evidence) vetoed() bool {
	const (
		poorNorm               = 0.8
		poorCosine, goodCosine = 0.25, 0.55 // needed at poorNorm, and at most
		cosinePerNorm          = 0.5
		minLead                = 0.03 // over a look-alike
	)
	needed := min(poorCosine+max(e.EmbeddingNorm-poorNorm, 0)*cosinePerNorm, goodCosine)
	return e.Own.Cosine < needed || e.Rival.Cosine > descriptorLookAlike && e.Own.Cosine < e.Rival.Cosine+minLead
}

// A Scorer turns evidence into log-likelihood ratios.
type Scorer struct {
	Pooling Pooling
	Graphs  graph.Boosted
	// Low and High are the range of the nodes in training. Nodes are clamped to it, so scores are not extrapolated.
	Low, High   []float64
	Calibration Calibration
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
