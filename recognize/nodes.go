package recognize

import "math"

// Pooling holds the constants that turn evidence into nodes. Graphs are valid only with those they were fitted with.
type Pooling struct {
	// Cosines below CosineFloor all mean no resemblance. The floor is rounded off over FloorWidth.
	CosineFloor float32
	FloorWidth  float64
	// RootOffset is added to gains and coherences before their square root is taken.
	RootOffset float64

	// The rest are used only without the verifier.

	// The cosine's floor rises by as much as the embedding norm falls short of ReliableNorm.
	ReliableNorm float32
	// MaxNorm caps the embedding norm.
	MaxNorm float32
	// MinCommonness keeps a rare embedding from counting for a match: the background may lack similar faces.
	MinCommonness float32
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

// Projections lists the nodes of each projection: the descriptor or the verifier's regions, and then the blocks.
func (e *Evidence) Projections() [][]int {
	if e.Verifier != nil {
		return [][]int{{0, 1, 2, 3, 4, 5}, {6, 7, 8, 9}, {10, 11, 12, 13}, {14, 15, 16, 17}, {18, 19, 20, 21, 22}}
	}
	return [][]int{{0, 1, 2, 3}, {4, 5, 6, 7, 8, 9, 10}}
}

// Nodes pools the evidence into values that are roughly Gaussian.
func (p *Pooling) Nodes(e *Evidence) []float64 {
	if e.Verifier == nil {
		return p.descriptorNodes(e)
	}
	nodes := []float64{float64(e.Verifier.Commonness[0]), float64(e.Verifier.Commonness[1])}
	for _, r := range &e.Verifier.Regions {
		nodes = append(nodes,
			p.excess(r.Cosine-p.CosineFloor), float64(r.Weight), float64(r.Norm), float64(r.EnrolledNorm))
	}
	return append(nodes,
		p.root(e.UpperGain), p.root(e.LowerGain), p.root(e.Own.View), p.root(e.Own.Mean),
		p.root(max(e.Rival.View, e.Background.View)))
}

// excess is max(x, 0) with a rounded corner.
func (p *Pooling) excess(x float32) float64 {
	return p.FloorWidth * math.Log1p(math.Exp(float64(x)/p.FloorWidth))
}

func (p *Pooling) root(v float32) float64 { return math.Sqrt(float64(v) + p.RootOffset) }

func (p *Pooling) descriptorNodes(e *Evidence) []float64 {
	floor := p.CosineFloor + max(0, p.ReliableNorm-e.EmbeddingNorm)
	root := p.root
	rivalCoherence := p.RivalCoherence.at(e.People)
	return []float64{
		p.excess(e.Own.Cosine - floor),
		p.excess(e.Own.Cosine-floor) - p.excess(max(e.Rival.Cosine, p.RivalCosine.at(e.People))-floor),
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
