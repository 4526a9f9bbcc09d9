package baseline

import (
	"math"

	"facegate/recognize/graph"
)

// A model file of state version 1 has a graph for each class, with nodes for each block.

const version1NodesPerBlock = 3

// version1Effort is that of the codes which its graphs and SVM were learned from.
var version1Effort = effort{shortlist: 48, pixelsPerAtom: 8}

func version1Ratios(graphs []graph.Graph, codes localCodes) []float64 {
	gain := func(residual float64) float64 { return math.Sqrt(max(0, 1-residual)) }
	ratios := make([]float64, len(graphs))
	for class := range graphs {
		var nodes []float64
		for b, residuals := range codes.residuals {
			rival := 1.0
			for other, residual := range residuals {
				if other != class {
					rival = min(rival, residual)
				}
			}
			nodes = append(nodes, gain(residuals[class]), math.Sqrt(codes.masses[b][class]), gain(rival))
		}
		ratios[class] = graphs[class].Score(nodes)
	}
	return ratios
}
