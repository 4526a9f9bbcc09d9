package recognize

import (
	"math"

	"facegate/recognize/gradient"
)

// Evidence is what a face's projections say of one candidate. It means the same for every person,
// so that one pair of graphs serves them all.
type Evidence struct {
	Cosine, NearestCosine, RivalCosine, ProbeCommonness, PersonCommonness, Clarity float32
	Gains, Correlations, NobodyCorrelations, NobodyGains, RivalCorrelations        [gradient.Blocks]float32
	Gain, RivalGain, BestView, RivalView, NobodyView                               float32
	Photos, People                                                                 int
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
			Cosine: s.cosines[leader], ProbeCommonness: commonness, PersonCommonness: g.nobody.commonness(&m.look, &s.spare), Clarity: s.clarity,
			Gains: c.gains[class], Correlations: c.correlations[class], NobodyCorrelations: c.correlations[nobodyClass], NobodyGains: c.gains[nobodyClass],
			Gain: mean(c.gains[class][:]), BestView: c.bestView[class], NobodyView: c.bestView[nobodyClass],
			Photos: len(m.photos), People: len(g.members), RivalCosine: -1, NearestCosine: -1,
		}
		for i := range m.photos {
			e.NearestCosine = max(e.NearestCosine, float32(m.photos[i].Look().Similarity(s.look)))
		}
		for other, rival := range s.leaders {
			if other != class {
				e.RivalCosine = max(e.RivalCosine, s.cosines[rival])
				e.RivalGain = max(e.RivalGain, mean(c.gains[other][:]))
				e.RivalView = max(e.RivalView, c.bestView[other])
				for b, v := range c.correlations[other] {
					e.RivalCorrelations[b] = max(e.RivalCorrelations[b], v)
				}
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
