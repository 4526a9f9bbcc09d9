package graph

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distmv"
)

func randomMoments(rng *rand.Rand, n int) moments {
	m := moments{mean: make([]float64, n), cov: mat.NewSymDense(n, nil)}
	factor := mat.NewDense(n, 2*n, nil)
	factor.Apply(func(_, _ int, _ float64) float64 { return rng.NormFloat64() / math.Sqrt(float64(2*n)) }, factor)
	m.cov.SymOuterK(1, factor)
	for i := range m.mean {
		m.mean[i] = rng.NormFloat64() / 3
	}
	return m
}

func (m moments) normal(t *testing.T, rng *rand.Rand) *distmv.Normal {
	normal, ok := distmv.NewNormal(m.mean, m.cov, rng)
	if !ok {
		t.Fatal("the covariance is not positive definite")
	}
	return normal
}

// treeNormal is the Gaussian with m's marginals on a tree: correlations multiply along its paths.
func (m moments) treeNormal(t *testing.T, edges [][2]int) *distmv.Normal {
	n := len(m.mean)
	cov := mat.NewSymDense(n, nil)
	var walk func(root, from, at int, covariance float64)
	walk = func(root, from, at int, covariance float64) {
		cov.SetSym(root, at, covariance)
		for _, e := range edges {
			if next := e[0] + e[1] - at; (e[0] == at || e[1] == at) && next != from {
				walk(root, at, next, covariance*m.cov.At(at, next)/m.cov.At(at, at))
			}
		}
	}
	for root := range n {
		walk(root, -1, root, m.cov.At(root, root))
	}
	return moments{mean: m.mean, cov: cov}.normal(t, nil)
}

// everyTree lists the trees on n nodes: each is a way for all but node 0 to pick a parent without a loop.
func everyTree(n int) (trees [][][2]int) {
	for code := range int(math.Pow(float64(n), float64(n-1))) {
		parent := make([]int, n)
		var edges [][2]int
		rooted := true
		for i := 1; i < n; i, code = i+1, code/n {
			parent[i] = code % n
			edges = append(edges, [2]int{i, code % n})
		}
		for at := range n {
			for range n {
				at = parent[at]
			}
			rooted = rooted && at == 0
		}
		if rooted {
			trees = append(trees, edges)
		}
	}
	return trees
}

func TestTreeBeatsEveryOtherTreeAndScoresItsDensity(t *testing.T) {
	nodes := []int{0, 1, 2, 3, 4}
	trees := everyTree(5)
	if len(trees) != 125 {
		t.Fatalf("listed %d trees, Cayley's formula gives 125", len(trees))
	}
	for seed := range uint64(10) {
		rng := rand.New(rand.NewPCG(seed, 1))
		p, q := randomMoments(rng, 5), randomMoments(rng, 5)
		objective := func(edges [][2]int) float64 {
			tree := p.treeNormal(t, edges)
			kl := distmv.KullbackLeibler{}
			return kl.DistNormal(p.normal(t, nil), tree) - kl.DistNormal(q.normal(t, nil), tree)
		}
		learned := p.spanningTree(q, nodes)
		for _, other := range trees {
			if objective(other) < objective(learned)-1e-9 {
				t.Fatalf("seed %d: tree %v beats the learned %v", seed, other, learned)
			}
		}
		x := p.normal(t, rng).Rand(nil)
		want := p.treeNormal(t, learned).LogProb(x) - q.treeNormal(t, q.spanningTree(p, nodes)).LogProb(x)
		if got := pair(p, q, [][]int{nodes}).Score(x); math.Abs(got-want) > 1e-9 {
			t.Errorf("seed %d: the pair scores %g, its densities give %g", seed, got, want)
		}
	}
}

func TestBoostingLinksProjectionsAndApproachesTheTrueRatio(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	p, q := randomMoments(rng, 4).normal(t, rng), randomMoments(rng, 4).normal(t, rng)
	draw := func() (samples []Sample) {
		for range 5000 {
			samples = append(samples, Sample{X: p.Rand(nil), Positive: true}, Sample{X: q.Rand(nil)})
		}
		return samples
	}
	boosted := Boost(draw(), draw(), Options{Groups: [][]int{{0, 1}, {2, 3}}, Rounds: 50, Patience: 5})
	if first, all := len(boosted.Trees.Edges), len(boosted.Edges); first != 2 || all <= first {
		t.Errorf("%d edges were thickened to %d, want 2 thickened to more", first, all)
	}
	var offTrees, offBoosted, size float64
	for _, s := range draw() {
		truth := p.LogProb(s.X) - q.LogProb(s.X)
		offTrees += math.Abs(boosted.Trees.Score(s.X) - truth)
		offBoosted += math.Abs(boosted.Score(s.X) - truth)
		size += math.Abs(truth)
	}
	if offBoosted > size/8 || offBoosted > offTrees/2 {
		t.Errorf("relative error %.2f boosted, %.2f unboosted", offBoosted/size, offTrees/size)
	}
}

func TestSeparableAndConstantNodesStayFinite(t *testing.T) {
	samples := []Sample{{X: []float64{1, 7}, Positive: true}, {X: []float64{0, 7}}, {X: []float64{0.1, 7}}}
	boosted := Boost(samples, nil, Options{Rounds: 20})
	for _, s := range samples {
		if score := boosted.Score(s.X); math.IsInf(score, 0) || math.IsNaN(score) || (score > 0) != s.Positive {
			t.Errorf("%v scores %g", s, score)
		}
	}
}
