package recognize

import (
	"image"
	"math"
	"slices"
	"sync"

	"facegate/internal/face"
	"facegate/recognize/gradient"
	"facegate/recognize/region"
)

// A Match says whom a face resembles most.
type Match struct {
	Person int     // -1 if nobody is enrolled
	Score  float64 // log-likelihood ratio of "this person" to "anyone else"
	Margin float64 // over the next person
	// Vetoed is set when the embedding rules that person out, or cannot tell them from another.
	Vetoed bool
	// Candidates are the people who were scored, best first.
	Candidates []Candidate
}

// A Candidate is a shortlisted person.
type Candidate struct {
	Person   int
	Score    float64
	Inputs   Inputs
	Evidence Evidence
}

// Inputs are what the graph fuses, and its first trees, each as a score of its own.
type Inputs struct{ Gradient, Descriptor, LHML, Trees float64 }

// A Stage is one step towards the score, which an ablation lets decide alone.
type Stage struct {
	Name  string
	Score func(Candidate) float64
}

// Stages lists the inputs that the gallery's graphs fuse, and then their unboosted trees.
func (g *Gallery) Stages() []Stage {
	stages := []Stage{{Name: "gradient blocks", Score: func(c Candidate) float64 { return c.Inputs.Gradient }}}
	if g.verified {
		for r, name := range region.Names {
			cosine := func(c Candidate) float64 { return float64(c.Evidence.Verifier.Regions[r].Cosine) }
			stages = append(stages, Stage{Name: name, Score: cosine})
		}
	} else {
		cosine := func(c Candidate) float64 { return c.Inputs.Descriptor }
		stages = append(stages, Stage{Name: "descriptor", Score: cosine})
	}
	return append(stages,
		Stage{Name: "LHML", Score: func(c Candidate) float64 { return c.Inputs.LHML }},
		Stage{Name: "unboosted trees", Score: func(c Candidate) float64 { return c.Inputs.Trees }})
}

// Clears reports whether the face is that of m.Person, at a threshold from Gallery.Threshold.
func (m Match) Clears(threshold float64) bool {
	// With a close runner-up, either of the two may be the person.
	const minMargin = 2
	return m.Person >= 0 && !m.Vetoed && m.Score > threshold && m.Margin > minMargin
}

const (
	// Only the people who lead by embedding or by mean map are coded.
	shortlistByEmbedding, shortlistByMap = 2, 4
	maxCandidates                        = shortlistByEmbedding + shortlistByMap
	// The verifier takes one of the maps' places.
	shortlistByVerifier = shortlistByEmbedding + 1

	// Between these cosines the descriptor runs again on the mirrored face.
	minDoubtfulCosine, maxDoubtfulCosine = 0.5, 0.8
	// Within this distance of the default threshold the verifier does so.
	doubtfulScore = 2
	// Above this embedding norm the descriptor is reliable.
	reliableNorm = 1.05
)

// A workspace holds the work on one face. Its memory is reused.
type workspace struct {
	gallery           *Gallery
	img               *image.Gray
	pose              face.Affine
	gradients, warped gradient.Map
	embedding         Embedding
	embeddingNorm     float32

	cosines, coherences []float32 // with each member's mean embedding and mean map
	scratch             []float32
	stacks              []int // of the gallery's means: those that are compared
	shortlist           []int // members
	probe               gradient.Probe
	matches             gradient.Matches
	blocks              blockCoder
	regions             regionCoder
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

// Match scores a face against the enrolled people.
func (g *Gallery) Match(crop face.Crop) Match {
	w := workspaces.Get().(*workspace)
	defer w.release()
	return w.match(g, crop)
}

func (w *workspace) release() {
	w.gallery, w.img = nil, nil
	workspaces.Put(w)
}

func (w *workspace) match(g *Gallery, crop face.Crop) Match {
	crop = despeckled(crop)
	w.gallery = g
	w.img = crop.Image
	w.pose = crop.Pose()
	if len(g.members) == 0 {
		return Match{Person: -1}
	}
	if crop.Assumed {
		w.pose = g.framing.correct(w.pose)
	}
	if g.verified {
		return w.matchByVerifier(crop)
	}
	return w.matchByDescriptor(crop)
}

func (w *workspace) matchByVerifier(crop face.Crop) Match {
	g := w.gallery
	var cosines []float32
	if len(g.members) > largeGallery {
		cosines = w.regions.describe(g, crop, w.pose)
		w.chooseNearestStacks(cosines)
	} else {
		w.chooseAllStacks()
	}
	w.compare()
	described := w.pose
	if crop.Assumed {
		w.realign()
	}
	if cosines == nil || w.pose != described {
		cosines = w.regions.describe(g, crop, w.pose)
	}
	w.chooseShortlist(cosines, shortlistByVerifier)
	w.blocks.code(g, w.shortlist, &w.probe)
	decide := func() Match {
		w.regions.code(g, w.shortlist)
		return g.scorer().Decide(w.candidates())
	}
	m := decide()
	if math.Abs(m.Score-g.Threshold(DefaultFalseAccept)) < doubtfulScore {
		w.regions.addMirror(g.params)
		m = decide()
	}
	return m
}

func (w *workspace) matchByDescriptor(crop face.Crop) Match {
	g := w.gallery
	w.chooseAllStacks()
	if crop.Assumed {
		w.compare()
		w.realign()
		w.embed()
	} else {
		w.embed()
		if len(g.members) > largeGallery && w.embeddingNorm > reliableNorm {
			w.chooseNearestStacks(w.cosines)
		}
		w.compare()
	}
	w.chooseShortlist(w.cosines, shortlistByEmbedding)
	w.blocks.code(g, w.shortlist, &w.probe)
	return g.scorer().Decide(w.candidates())
}

func (w *workspace) embed() {
	g := w.gallery
	vector := g.params.Net.Describe(w.img, w.pose)
	w.embedding = NewEmbedding(&vector)
	w.embeddingNorm = vector.Length()
	w.cosines = g.embeddings.cosines(w.cosines, w.embedding[:])
	if best := slices.Max(w.cosines); best > minDoubtfulCosine && best < maxDoubtfulCosine {
		w.embedding = g.params.withMirror(w.embedding, w.img, w.pose)
		w.cosines = g.embeddings.cosines(w.cosines, w.embedding[:])
	}
}

func (w *workspace) chooseShortlist(cosines []float32, byCosine int) {
	var best [maxCandidates]ranked
	w.shortlist = w.shortlist[:0]
	for _, r := range top(best[:byCosine], cosines) {
		w.shortlist = append(w.shortlist, r.index)
	}
	for _, r := range top(best[:], w.coherences) {
		if len(w.shortlist) < maxCandidates && !slices.Contains(w.shortlist, r.index) {
			w.shortlist = append(w.shortlist, r.index)
		}
	}
}
