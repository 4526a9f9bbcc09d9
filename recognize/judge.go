package recognize

import (
	"math"

	"facegate/recognize/graph"
)

// NodeCount is the number of nodes in the graphs.
const NodeCount = 6

// Nodes are the pooled values that the graphs model.
type Nodes [NodeCount]float64

// Projections lists the nodes of the descriptor and those of the gradient blocks.
var Projections = [][]int{{0, 1, 2}, {3, 4, 5}}

// Nodes pools the evidence.
func (e *Evidence) Nodes() Nodes {
	root := func(v float32) float64 { return math.Sqrt(float64(v)) }
	return Nodes{
		float64(e.Cosine), float64(e.ProbeCommonness + e.PersonCommonness), float64(e.Clarity),
		root(e.Gain), root(e.Gain) - root(max(e.RivalGain, e.NobodyGain)), float64(e.View - e.NobodyView),
	}
}

// A Judge turns evidence into log-likelihood ratios.
type Judge struct {
	Fused graph.Boosted
}

// Score sets a candidate's scores from its evidence.
func (j *Judge) Score(c *Candidate) {
	nodes := c.Evidence.Nodes()
	c.Score, c.Inputs.Trees = j.Fused.Score(nodes[:]), j.Fused.Trees.Score(nodes[:])
}

func (j *Judge) bound(c *Candidate) float64 { return c.Score }
