package recognize

import (
	"math"

	"facegate/recognize/gradient"
)

// Evidence is what a face's projections say of one candidate. It means the same for every person,
// so that one pair of graphs serves them all.
type Evidence struct {
	Own, Rival, Nobody Support // Rival holds the best of the other candidates, measure by measure
	// UpperGain and LowerGain are the candidate's mean gains above and below the middle of the nose.
	UpperGain, LowerGain float32
	// Commonness is how near the face's look, and the candidate's, lie to the crowd.
	Commonness [2]float32
	// EmbeddingNorm is the length of the descriptor, which is shorter the worse the network sees the face.
	EmbeddingNorm float32
	People        int
}

// Support is how well one class explains a face.
type Support struct {
	Cosine float32 // with the mean look
	Gain   float32 // 1 minus the residual, averaged over the blocks
	View   float32 // coherence with the best photo
	Mean   float32 // coherence with the mean map
}

func (s Support) max(other Support) Support {
	return Support{max(s.Cosine, other.Cosine), max(s.Gain, other.Gain), max(s.View, other.View), max(s.Mean, other.Mean)}
}

func mean(values []float32) (sum float32) {
	for _, v := range values {
		sum += v
	}
	return sum / float32(len(values))
}

// weigh gathers the evidence on each leader.
func (s *sighting) weigh() []Candidate {
	const upperBlocks = 3 * gradient.BlocksAcross
	g, c := s.gallery, &s.coder
	var supports [mostCandidates]Support
	for class, leader := range s.leaders {
		supports[class] = Support{s.cosines[leader], mean(c.gains[class][:]), c.coherence[class], s.resemblances[leader]}
	}
	nobody := Support{Gain: mean(c.gains[nobodyClass][:]), View: c.coherence[nobodyClass]}
	candidates, commonness := make([]Candidate, len(s.leaders)), g.nobody.commonness(&s.look, &s.spare)
	for class, leader := range s.leaders {
		e := Evidence{
			Own: supports[class], Nobody: nobody,
			UpperGain: mean(c.gains[class][:upperBlocks]), LowerGain: mean(c.gains[class][upperBlocks:]),
			Commonness: [2]float32{commonness, g.members[leader].commonness}, EmbeddingNorm: s.clarity, People: len(g.members),
		}
		for other := range s.leaders {
			if other != class {
				e.Rival = e.Rival.max(supports[other])
			}
		}
		inputs := Inputs{Gradient: float64(e.Own.Gain), Descriptor: float64(e.Own.Cosine), LHML: c.lhml(class)}
		candidates[class] = Candidate{Person: g.members[leader].person, Inputs: inputs, Evidence: e}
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
