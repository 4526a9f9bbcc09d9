package baseline

import (
	"errors"
	"image"
	"math"
	"math/rand/v2"
	"slices"

	"facegate/internal/face"
	"facegate/internal/face/distort"
	"facegate/recognize/graph"
)

const (
	nodesPerRegion = 3
	graphRounds    = 10
	graphRidge     = 1
	// A node is a square root, which is nearer to Gaussian. The offset keeps that from magnifying noise near zero.
	nodeOffset   = 0.3
	heldOutEvery = 3
	// trainingProbes is how many distorted training faces the graphs are learned from.
	trainingProbes = 600
)

// nodes describes the codes as the graphs see them for one class. Each region gives how much of its blocks the class's
// atoms explain, in grey and in gradients, and their lead over other classes.
// So nodes mean the same for every class, and one pair of graphs serves all.
func (codes localCodes) nodes(class int) []float64 {
	blocks := len(codes.residuals)
	nodes := make([]float64, nodesPerRegion*regionCount(blocks))
	for b, residuals := range codes.residuals {
		region := nodes[nodesPerRegion*regionOf(blocks, b):]
		region[0] -= math.Log(max(residuals[class], leastResidual))
		region[1] -= math.Log(max(codes.edgeResiduals[b][class], leastResidual))
		if lead := codes.leads[b]; lead.class == class {
			region[2] += lead.margin
		}
	}
	for i, sum := range nodes {
		nodes[i] = math.Sqrt(max(sum, 0) + nodeOffset)
	}
	return nodes
}

// ratios is each class's log-likelihood ratio.
func (s *state) ratios(codes localCodes) []float64 {
	if s.Graph == nil {
		return version1Ratios(s.Graphs, codes)
	}
	ratios := make([]float64, len(s.Persons))
	for class := range ratios {
		ratios[class] = s.Graph.Score(codes.nodes(class))
	}
	return ratios
}

// A trainingProbe is a distorted training face, coded with that face left out.
type trainingProbe struct {
	class int
	codes localCodes
}

// codeTrainingProbes goes round the faces that have another of their class to resemble.
func (s *state) codeTrainingProbes(coder localCoder, progress func()) ([]trainingProbe, error) {
	const mostPerFace = 4
	faces := slices.Concat(slices.DeleteFunc(s.members(), func(faces []int) bool { return len(faces) < 2 })...)
	if len(faces) == 0 {
		return nil, errors.New("it learns how a person's photos resemble one another, " +
			"so it needs two or more of somebody")
	}
	rng := rand.New(rand.NewPCG(1, 1))
	rng.Shuffle(len(faces), func(i, j int) { faces[i], faces[j] = faces[j], faces[i] })
	probes := make([]trainingProbe, min(trainingProbes, mostPerFace*len(faces)))
	for n := range probes {
		i := faces[n%len(faces)]
		distorted := pixels(randomlyDistorted(s.Faces[i].image(), rng).Pix)
		probes[n] = trainingProbe{class: s.Classes[i], codes: coder.code(&distorted, s.Blocks, i)}
		if n < len(faces) {
			progress()
		}
	}
	return probes, nil
}

// randomlyDistorted misregisters a face, and may relight it or cover part of it.
func randomlyDistorted(img *image.Gray, rng *rand.Rand) *image.Gray {
	if rng.IntN(3) == 0 {
		img = distort.Relight(face.Whole(img), 90, 0.1, rng)
	}
	switch cover := 0.2 + 0.3*rng.Float64(); rng.IntN(4) {
	case 0:
		img = distort.Patch(img, cover, rng)
	case 1, 2:
		middle := rng.Float64()
		img = distort.Band(img, max(middle-cover/2, 0), min(middle+cover/2, 1), 0, 255*rng.Float64(), rng)
	}
	scale := func() float64 { return 0.9 + 0.4*rng.Float64() }
	return distort.Warp(img, face.About(distort.Centre(img), scale(), scale(), 6*rng.NormFloat64()))
}

func learnPaper(s *state, progress func()) error {
	probes, err := s.codeTrainingProbes(newLocalCoder(s, true), progress)
	if err == nil {
		s.Graph = learnGraph(probes)
	}
	return err
}

// learnGraph finds how many rounds of boosting help on held-out people, and then runs that many on all.
func learnGraph(probes []trainingProbe) *graph.Graph {
	var learning, heldOut []graph.Sample
	for _, probe := range probes {
		set := &learning
		if probe.class%heldOutEvery == 1 {
			set = &heldOut
		}
		*set = append(*set, probe.samples()...)
	}
	options := graph.Options{Rounds: 1, Patience: 1, Ridge: graphRidge}
	for region := range regionCount(len(probes[0].codes.residuals)) {
		options.Groups = append(options.Groups, count(region*nodesPerRegion, nodesPerRegion))
	}
	if len(learning) > 0 && len(heldOut) > 0 {
		options.Rounds = graphRounds
		options.Rounds = graph.Boost(learning, heldOut, options).Rounds
	}
	return new(graph.Boost(append(learning, heldOut...), nil, options).Graph)
}

// samples are a probe's nodes for its own class and for the next ones. Rivals are not chosen by their scores:
// graphs that have seen only close rivals score distant ones at random.
func (p trainingProbe) samples() []graph.Sample {
	const mostClasses = 64
	classes := len(p.codes.residuals[0])
	samples := make([]graph.Sample, min(classes, mostClasses))
	for i := range samples {
		samples[i] = graph.Sample{X: p.codes.nodes((p.class + i) % classes), Positive: i == 0}
	}
	return samples
}

func (s *state) hasGraphs() bool {
	fits := func(g graph.Graph, nodes int) bool {
		stray := func(e graph.Edge) bool { return min(e.From, e.To) < 0 || max(e.From, e.To) >= nodes }
		return len(g.Nodes) == nodes && !slices.ContainsFunc(g.Edges, stray)
	}
	if s.Graph != nil {
		return fits(*s.Graph, regionCount(s.Blocks)*nodesPerRegion)
	}
	return len(s.Graphs) == len(s.Persons) &&
		!slices.ContainsFunc(s.Graphs, func(g graph.Graph) bool { return !fits(g, s.Blocks*version1NodesPerBlock) })
}

func openPaper(s *state) (scorer, error) {
	if !s.hasGraphs() {
		return nil, errDamaged
	}
	coder := newLocalCoder(s, true)
	return func(p *pixels) (int, float64) { return highest(s.ratios(coder.code(p, s.Blocks, noFace))) }, nil
}
