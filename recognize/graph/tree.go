package graph

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/graph/path"
	"gonum.org/v1/gonum/graph/simple"
	"gonum.org/v1/gonum/mat"
)

// moments are the weighted mean and covariance of one class.
type moments struct {
	mean []float64
	cov  *mat.SymDense
}

// measure takes the moments of rows under weights that sum to 1, and adds ridge to the variances.
func measure(rows [][]float64, weights, ridge []float64) moments {
	n := len(ridge)
	m := moments{mean: make([]float64, n), cov: mat.NewSymDense(n, nil)}
	for s, x := range rows {
		floats.AddScaled(m.mean, weights[s], x)
	}
	centred := mat.NewDense(n, len(rows), nil)
	raw := centred.RawMatrix()
	for s, x := range rows {
		root := math.Sqrt(weights[s])
		for i, v := range x {
			raw.Data[i*raw.Stride+s] = root * (v - m.mean[i])
		}
	}
	m.cov.SymOuterK(1, centred)
	for i, r := range ridge {
		m.cov.SetSym(i, i, m.cov.At(i, i)+r)
	}
	return m
}

// A coupling is log m_ij / (m_i m_j) as a polynomial in the two nodes' distances from their means.
type coupling struct{ constant, ii, jj, ij float64 }

func (m moments) coupling(i, j int) coupling {
	vi, vj, c := m.cov.At(i, i), m.cov.At(j, j), m.cov.At(i, j)
	det := vi*vj - c*c
	return coupling{constant: math.Log(vi*vj/det) / 2, ii: (1/vi - vj/det) / 2, jj: (1/vj - vi/det) / 2, ij: c / det}
}

// edgeGain is (E_m − E_rival)[log m_ij / (m_i m_j)]: how much the edge helps to tell m from its rival.
func (m moments) edgeGain(rival moments, i, j int) float64 {
	c := m.coupling(i, j)
	expect := func(under moments) float64 {
		di, dj := under.mean[i]-m.mean[i], under.mean[j]-m.mean[j]
		return c.ii*(under.cov.At(i, i)+di*di) + c.jj*(under.cov.At(j, j)+dj*dj) + c.ij*(under.cov.At(i, j)+di*dj)
	}
	return expect(m) - expect(rival)
}

// spanningTree is the tree over nodes with the greatest total edge gain, in a fixed order.
func (m moments) spanningTree(rival moments, nodes []int) [][2]int {
	complete, tree := simple.NewWeightedUndirectedGraph(0, 0), simple.NewWeightedUndirectedGraph(0, 0)
	for a, i := range nodes {
		for b, j := range nodes[:a] {
			// The tiny term breaks ties, which the library would break differently from run to run.
			cost := -m.edgeGain(rival, i, j) + 1e-12*float64(a*len(nodes)+b)
			complete.SetWeightedEdge(simple.WeightedEdge{F: simple.Node(i), T: simple.Node(j), W: cost})
		}
	}
	path.Kruskal(tree, complete)
	var edges [][2]int
	for a, i := range nodes {
		for _, j := range nodes[:a] {
			if tree.HasEdgeBetween(int64(i), int64(j)) {
				edges = append(edges, [2]int{min(i, j), max(i, j)})
			}
		}
	}
	return edges
}

// forest is the log density of m's discriminative trees, one per group of nodes, without the 2π terms.
func (m moments) forest(rival moments, groups [][]int) *Graph {
	g := &Graph{Nodes: make([]Node, len(m.mean))}
	square := func(i int, weight float64) {
		g.Nodes[i].Square += weight
		g.Nodes[i].Linear -= 2 * weight * m.mean[i]
		g.Bias += weight * m.mean[i] * m.mean[i]
	}
	for _, nodes := range groups {
		for _, i := range nodes {
			g.Bias -= math.Log(m.cov.At(i, i)) / 2
			square(i, -1/(2*m.cov.At(i, i)))
		}
		for _, edge := range m.spanningTree(rival, nodes) {
			i, j := edge[0], edge[1]
			c := m.coupling(i, j)
			square(i, c.ii)
			square(j, c.jj)
			g.Edges = append(g.Edges, Edge{From: i, To: j, Weight: c.ij})
			g.Nodes[i].Linear -= c.ij * m.mean[j]
			g.Nodes[j].Linear -= c.ij * m.mean[i]
			g.Bias += c.constant + c.ij*m.mean[i]*m.mean[j]
		}
	}
	return g
}

// pair is log p̂/q̂ for the discriminative forests of p and q.
func pair(p, q moments, groups [][]int) *Graph {
	ratio := p.forest(q, groups)
	ratio.add(-1, q.forest(p, groups))
	return ratio
}
