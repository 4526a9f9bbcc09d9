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
		codes[i] = coder.code(&s.Faces[i], s.Blocks, s.leftOut(i))
		progress()
	}
	return s.learnGraphs(codes)
}

// learnGraphs sets each class against the rest, given the codes of the training faces.
func (s *state) learnGraphs(codes []localCodes) error {
	members := s.members()
	largest := s.Classes[slices.MaxFunc(members, func(a, b []int) int { return len(a) - len(b) })[0]]
	if len(members[largest]) < 2 {
		return errors.New("it learns how a person's photos resemble one another, so it needs two or more of somebody")
	}
	// A lone photo has nothing to resemble. Nodes mean the same for every class, so it borrows the largest one's
	// graphs.
	s.Graphs = slices.Repeat([]graph.Graph{learnPair(largest, members, codes)}, len(members))
	for class, faces := range members {
		if len(faces) > 1 && class != largest {
			s.Graphs[class] = learnPair(class, members, codes)
		}
	}
	return nil
}

// learnPair finds how many rounds of boosting help on held-out faces, and then runs that many on all.
func learnPair(class int, members [][]int, codes []localCodes) graph.Graph {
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
	options := graph.Options{Rounds: 1, Patience: 1, Ridge: graphRidge}
	for block := range codes[0].residuals {
		options.Groups = append(options.Groups, count(block*nodesPerBlock, nodesPerBlock))
	}
	if slices.ContainsFunc(heldOut, func(s graph.Sample) bool { return !s.Positive }) {
		options.Rounds = graphRounds
		options.Rounds = graph.Boost(learning, heldOut, options).Rounds
	}
	return graph.Boost(append(learning, heldOut...), nil, options).Graph
}

// leftOut is the face to leave out when a training face is coded: itself, unless its class has no other.
func (s *state) leftOut(face int) int {
	class := s.Classes[face]
	if slices.Contains(s.Classes[:face], class) || slices.Contains(s.Classes[face+1:], class) {
		return face
	}
	return noFace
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
	return func(p *pixels) (int, float64) { return highest(s.ratios(coder.code(p, s.Blocks, noFace))) }, nil
}
