// Package graph learns discriminative pairs of Gaussian trees and thickens them by boosting.
//
// The two models of a pair describe the same nodes: p for "this person" and q for "anyone else".
package graph

// A Graph is a log-likelihood ratio of Gaussian graphical models: a sum of potentials on nodes and edges.
type Graph struct {
	Bias  float64
	Nodes []Node
	Edges []Edge
}

// A Node with value x adds Linear x + Square x².
type Node struct{ Linear, Square float64 }

// An Edge adds Weight times the product of its nodes' values. From is less than To.
type Edge struct {
	From, To int
	Weight   float64
}

// Score is the log-likelihood ratio of one set of node values.
func (g *Graph) Score(x []float64) float64 {
	sum := g.Bias
	for i, node := range g.Nodes {
		sum += (node.Linear + node.Square*x[i]) * x[i]
	}
	for _, edge := range g.Edges {
		sum += edge.Weight * x[edge.From] * x[edge.To]
	}
	return sum
}

// add sums another graph's potentials, times weight, into g. Edges that g lacks thicken it.
func (g *Graph) add(weight float64, other *Graph) {
	if g.Nodes == nil {
		g.Nodes = make([]Node, len(other.Nodes))
	}
	g.Bias += weight * other.Bias
	for i, node := range other.Nodes {
		g.Nodes[i].Linear += weight * node.Linear
		g.Nodes[i].Square += weight * node.Square
	}
	places := make(map[[2]int]int, len(g.Edges))
	for i, edge := range g.Edges {
		places[[2]int{edge.From, edge.To}] = i
	}
	for _, edge := range other.Edges {
		place, known := places[[2]int{edge.From, edge.To}]
		if !known {
			place = len(g.Edges)
			g.Edges = append(g.Edges, Edge{From: edge.From, To: edge.To})
		}
		g.Edges[place].Weight += weight * edge.Weight
	}
}
