package recognize

import (
	"image"
	"slices"
	"sync"

	"facegate/internal/face"
	"facegate/recognize/despeckle"
	"facegate/recognize/gradient"
)

// A Match says whom a face resembles most.
type Match struct {
	Person int     // -1 if nobody is enrolled
	Score  float64 // log-likelihood ratio of "this person" to "anyone else"
	Margin float64 // over the next person
	// Vetoed is set when the descriptor, seeing the face well, rejects that person or cannot tell them from another.
	Vetoed    bool
	Embedding Embedding
	// Candidates are the people who were scored, best first.
	Candidates []Candidate
}

// A Candidate is one person's standing.
type Candidate struct {
	Person   int
	Score    float64
	Inputs   Inputs
	Evidence Evidence
}

// Inputs are what the graph fuses, and its first trees, each as a score of its own.
type Inputs struct{ Gradient, Descriptor, LHML, Trees float64 }

// Clears reports whether the face is that of m.Person, at a threshold from Gallery.Threshold.
func (m Match) Clears(threshold float64) bool {
	// A close runner-up leaves it open which of the two is there.
	const leastMargin = 2
	return m.Person >= 0 && !m.Vetoed && m.Score > threshold && m.Margin > leastMargin
}

const (
	// Only the people who lead by descriptor or by mean map are coded.
	leadersByLook, leadersByMap = 2, 4
	mostCandidates              = leadersByLook + leadersByMap

	// Between these cosines the descriptor is in doubt, and worth running again on the mirrored face.
	leastDoubtful, mostDoubtful = 0.5, 0.8
	// Above this clarity the descriptor sees a face well.
	clearSight = 1.05
)

// A sighting is the work on one face. Its memory is reused.
type sighting struct {
	gallery           *Gallery
	img               *image.Gray
	pose              face.Affine
	gradients, warped gradient.Map
	look              Embedding
	clarity           float32

	cosines, resemblances, spare []float32 // the first two per member
	leaders                      []int     // members
	probe                        gradient.Probe
	matches                      gradient.Matches
	coder                        coder
}

var sightings = sync.Pool{New: func() any { return new(sighting) }}

// Match scores a face against the enrolled people.
func (g *Gallery) Match(crop face.Crop) Match {
	s := sightings.Get().(*sighting)
	defer s.release()
	return s.match(g, crop)
}

func (s *sighting) release() {
	s.gallery, s.img = nil, nil
	sightings.Put(s)
}

func (s *sighting) match(g *Gallery, crop face.Crop) Match {
	s.gallery, s.img, s.pose = g, despeckle.Clean(crop), crop.Pose()
	if len(g.members) == 0 {
		s.describe()
		return Match{Person: -1, Embedding: s.look}
	}
	if crop.Assumed {
		s.pose = g.framing.correct(s.pose)
		s.survey()
		s.realign()
		s.describe()
	} else if s.describe(); len(g.members) > crowded && s.clarity > clearSight {
		s.surveyLikeliest()
	} else {
		s.survey()
	}
	s.shortlist()
	s.coder.code(g, s.leaders, &s.probe)
	m := g.params.Judge.Decide(s.weigh())
	m.Embedding = s.look
	return m
}

func (s *sighting) describe() {
	p := s.gallery.params
	vector := p.Net.Describe(s.img, s.pose)
	s.look, s.clarity = NewEmbedding(&vector), vector.Length()
	s.cosines = s.gallery.looks.cosines(s.cosines, &s.look)
	if len(s.cosines) == 0 {
		return
	}
	if best := slices.Max(s.cosines); best > leastDoubtful && best < mostDoubtful {
		s.look = p.withMirror(s.look, s.img, s.pose)
		s.cosines = s.gallery.looks.cosines(s.cosines, &s.look)
	}
}

func (s *sighting) shortlist() {
	var best [mostCandidates]ranked
	s.leaders = s.leaders[:0]
	for _, r := range top(best[:leadersByLook], s.cosines) {
		s.leaders = append(s.leaders, r.index)
	}
	for _, r := range top(best[:], s.resemblances) {
		if len(s.leaders) < mostCandidates && !slices.Contains(s.leaders, r.index) {
			s.leaders = append(s.leaders, r.index)
		}
	}
}
