package baseline

import (
	"errors"
	"math"
	"slices"

	"facegate/recognize/graph"
)

const (
	nodesPerBlock = 3
	graphRounds   = 10
	// graphRidge is large because a class has few samples, and the variance that it scales is mostly the rest's.
	graphRidge   = 3
	heldOutEvery = 3
)

// nodes describes the codes as one class's graphs see them. Each block gives what the class's atoms
// explain, their share of the code, and what the best rival's atoms explain.
func (codes localCodes) nodes(class int) []float64 {
	gain := func(residual float64) float64 { return math.Sqrt(max(0, 1-residual)) }
	nodes := make([]float64, 0, nodesPerBlock*len(codes.residuals))
	for b, residuals := range codes.residuals {
		rival := 1.0
		for other, residual := range residuals {
			if other != class {
				rival = min(rival, residual)
			}
		}
		nodes = append(nodes, gain(residuals[class]), math.Sqrt(codes.masses[b][class]), gain(rival))
	}
	return nodes
}

// ratios is each class's log-likelihood ratio.
func (s *state) ratios(codes localCodes) []float64 {
	ratios := make([]float64, len(s.Graphs))
	for class := range s.Graphs {
		ratios[class] = s.Graphs[class].Score(codes.nodes(class))
	}
	return ratios
}

func learnPaper(s *state, progress func()) error {
	coder, codes := newLocalCoder(s), make([]localCodes, len(s.Faces))
	for i := range s.Faces {
		codes[i] = coder.code(&s.Faces[i], s.Blocks, i)
		progress()
	}
	return s.learnGraphs(codes)
}

// learnGraphs sets each class against the rest, given the codes of the training faces.
func (s *state) learnGraphs(codes []localCodes) error {
	members := s.members()
	if slices.ContainsFunc(members, func(faces []int) bool { return len(faces) < 2 }) {
		return errors.New("it learns how a person's photos resemble one another, so it needs at least two of everybody")
	}
	options := graph.Options{Rounds: graphRounds, Patience: 1, Ridge: graphRidge}
	for b := range s.Blocks {
		options.Groups = append(options.Groups, count(b*nodesPerBlock, nodesPerBlock))
	}
	s.Graphs = make([]graph.Graph, len(members))
	for class := range members {
		var learning, heldOut []graph.Sample
		for other, faces := range members {
			for nth, i := range faces {
				// Whole people are held out of the rest, but of the class itself only some photos can be.
				turn := nth
				if other != class && len(members) > 2 {
					turn = (other - class - 1 + len(members)) % len(members)
				}
				set := &learning
				if turn%heldOutEvery == 1 {
					set = &heldOut
				}
				*set = append(*set, graph.Sample{X: codes[i].nodes(class), Positive: other == class})
			}
		}
		final := options
		final.Rounds = graph.Boost(learning, heldOut, options).Rounds
		s.Graphs[class] = graph.Boost(append(learning, heldOut...), nil, final).Graph
	}
	return nil
}

func (s *state) hasGraphs() bool {
	nodes := s.Blocks * nodesPerBlock
	stray := func(e graph.Edge) bool { return min(e.From, e.To) < 0 || max(e.From, e.To) >= nodes }
	return len(s.Graphs) == len(s.Persons) && !slices.ContainsFunc(s.Graphs, func(g graph.Graph) bool {
		return len(g.Nodes) != nodes || slices.ContainsFunc(g.Edges, stray)
	})
}

func openPaper(s *state) (scorer, error) {
	if !s.hasGraphs() {
		return nil, errDamaged
	}
	coder := newLocalCoder(s)
	return func(p *pixels) (int, float64) { return highest(s.ratios(coder.code(p, s.Blocks, nobody))) }, nil
}
