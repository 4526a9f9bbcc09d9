package recognize

import (
	"math"

	"facegate/recognize/gradient"
)

// Evidence is what a face's projections say of one candidate. It means the same for every person,
// so that one pair of graphs serves them all.
type Evidence struct {
	Cosine, NearestCosine, RivalCosine, ProbeCommonness, PersonCommonness, Clarity float32
	Gains                                                                          [gradient.Blocks]float32
	Gain, RivalGain, NobodyGain, View, RivalView, NobodyView, Mean, RivalMean      float32
	Photos, People                                                                 int
	Guessed                                                                        bool
}

func mean(values []float32) (sum float32) {
	for _, v := range values {
		sum += v
	}
	return sum / float32(len(values))
}

// weigh gathers the evidence on each leader and has the judge score it.
func (s *sighting) weigh() []Candidate {
	g, c := s.gallery, &s.coder
	candidates, commonness := make([]Candidate, len(s.leaders)), g.nobody.commonness(&s.look, &s.spare)
	for class, leader := range s.leaders {
		m := &g.members[leader]
		e := Evidence{
			Cosine: s.cosines[leader], ProbeCommonness: commonness, PersonCommonness: m.commonness, Clarity: s.clarity,
			Gains: c.gains[class], NobodyGain: mean(c.gains[nobodyClass][:]), Mean: s.resemblances[leader],
			Gain: mean(c.gains[class][:]), View: c.coherence[class], NobodyView: c.coherence[nobodyClass],
			Photos: len(m.photos), People: len(g.members), RivalCosine: -1, NearestCosine: -1,
		}
		for i := range m.photos {
			e.NearestCosine = max(e.NearestCosine, float32(m.photos[i].Look().Similarity(s.look)))
		}
		for other, rival := range s.leaders {
			if other != class {
				e.RivalCosine = max(e.RivalCosine, s.cosines[rival])
				e.RivalGain = max(e.RivalGain, mean(c.gains[other][:]))
				e.RivalView = max(e.RivalView, c.coherence[other])
				e.RivalMean = max(e.RivalMean, s.resemblances[rival])
			}
		}
		candidates[class] = Candidate{Person: m.person, Evidence: e, Inputs: Inputs{Gradient: float64(e.Gain), Descriptor: float64(e.Cosine), LHML: c.lhml(class)}}
		g.params.Judge.Score(&candidates[class])
	}
	return candidates
}

// lhml is the published fusion Σ log p, less the terms that all classes share.
func (c *coder) lhml(class int) float64 {
	product := 1.0
	for _, gain := range &c.gains[class] {
		product *= max(1-float64(gain), 1e-3)
	}
	return -math.Log(product)
}
