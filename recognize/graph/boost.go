package graph

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// A Sample is one set of node values, from p if Positive and else from q.
type Sample struct {
	X        []float64
	Positive bool
	Weight   float64 // within its class; 0 counts as 1
}

// Options steer Boost.
type Options struct {
	// Groups lists the nodes of each projection. The first pair has one tree per group; nil is one group.
	Groups [][]int
	// Rounds is the most pairs that are learned; 0 counts as 1.
	Rounds int
	// Patience is how many rounds may fail to lower the held-out loss before boosting stops.
	Patience int
	// Ridge is the share of each node's overall variance that is added to its variance in either class.
	Ridge float64
}

// Boosted is a thickened pair of graphs. Its score is a log-likelihood ratio.
type Boosted struct {
	Graph
	Trees  Graph // the first pair alone
	Rounds int
	Loss   float64 // exponential loss: 1 is chance
}

// Boost learns tree pairs by Real AdaBoost, and keeps the rounds up to the lowest loss on heldOut.
// Both sets need samples of both classes, but heldOut may be empty: then the training loss counts.
func Boost(train, heldOut []Sample, options Options) Boosted {
	n := len(train[0].X)
	everyNode := make([]int, n)
	ridge := make([]float64, n)
	column := make([]float64, len(train))
	for i := range n {
		for s := range train {
			column[s] = train[s].X[i]
		}
		everyNode[i] = i
		ridge[i] = max(options.Ridge, 1e-6)*stat.Variance(column, nil) + 1e-12
	}
	groups := options.Groups
	if groups == nil {
		groups = [][]int{everyNode}
	}
	learning, validation := split(train), split(heldOut)
	var sum Graph
	best := Boosted{Loss: math.Inf(1)}
	for round := 1; round <= max(options.Rounds, 1) && round <= best.Rounds+options.Patience+1; round++ {
		p, q := learning[0], learning[1]
		h := pair(measure(p.rows, p.weights, ridge), measure(q.rows, q.weights, ridge), groups)
		groups = [][]int{everyNode}
		learning.score(h)
		weight := learning.bestWeight()
		loss := learning.reweight(weight)
		// Twice AdaBoost's margin is the log ratio, once the bias balances the two classes' losses.
		sum.add(2*weight, h)
		sum.Bias = 0
		if len(heldOut) > 0 {
			validation.score(h)
			loss = validation.reweight(weight)
		}
		if round == 1 {
			best.Trees = *h
		}
		if loss < best.Loss {
			best.Graph = Graph{Bias: learning.bias(), Nodes: slices.Clone(sum.Nodes), Edges: slices.Clone(sum.Edges)}
			best.Rounds = round
			best.Loss = loss
		}
	}
	return best
}

// A class holds one label's samples while they are boosted.
type class struct {
	label   float64 // +1 or -1
	rows    [][]float64
	weights []float64 // sum to 1
	margins []float64 // label times the newest pair's score without its bias
	logLoss float64
}

type classes [2]*class

func split(samples []Sample) classes {
	both := classes{{label: 1}, {label: -1}}
	for _, s := range samples {
		c := both[1]
		if s.Positive {
			c = both[0]
		}
		c.rows = append(c.rows, s.X)
		c.weights = append(c.weights, cmp.Or(s.Weight, 1))
		c.margins = append(c.margins, 0)
	}
	for _, c := range both {
		floats.Scale(1/floats.Sum(c.weights), c.weights)
	}
	return both
}

func (both classes) score(h *Graph) {
	for _, c := range both {
		for s, x := range c.rows {
			c.margins[s] = c.label * (h.Score(x) - h.Bias)
		}
	}
}

// tilt is log Σ w exp(−a margin), with the mean and variance of the margins under those new weights.
func (c *class) tilt(a float64) (logSum, mean, variance float64) {
	least := floats.Min(c.margins)
	var sum float64
	for s, m := range c.margins {
		w := c.weights[s] * math.Exp(-a*(m-least))
		sum += w
		mean += w * m
		variance += w * m * m
	}
	mean /= sum
	return math.Log(sum) - a*least, mean, variance/sum - mean*mean
}

// bestWeight minimises the exponential loss over the pair's weight in (0, 1/2], by Newton's method
// inside a shrinking bracket. One half gives the pair's own log ratio, and bounds separable classes.
func (both classes) bestWeight() float64 {
	low, high := 1e-6, 0.5
	a := 0.01
	for range 30 {
		_, meanP, varianceP := both[0].tilt(a)
		_, meanQ, varianceQ := both[1].tilt(a)
		if meanP+meanQ > 0 {
			low = a
		} else {
			high = a
		}
		next := a + (meanP+meanQ)/(varianceP+varianceQ)
		if !(next > low && next < high) {
			next = (low + high) / 2
		}
		if math.Abs(next-a) < 1e-3*a {
			break
		}
		a = next
	}
	return a
}

// reweight multiplies each weight by exp(−a margin), and returns the loss of all rounds so far.
func (both classes) reweight(a float64) float64 {
	for _, c := range both {
		logSum, _, _ := c.tilt(a)
		for s, m := range c.margins {
			c.weights[s] = max(math.Exp(math.Log(c.weights[s])-a*m-logSum), 1e-300)
		}
		c.logLoss += logSum
	}
	return math.Exp((both[0].logLoss + both[1].logLoss) / 2)
}

func (both classes) bias() float64 { return both[0].logLoss - both[1].logLoss }
