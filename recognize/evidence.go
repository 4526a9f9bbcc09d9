package recognize

import (
	"math"

	"facegate/recognize/gradient"
)

// Evidence is what a face's projections say of one candidate. It means the same for every person,
// so that one pair of graphs serves them all.
type Evidence struct {
	Own, Rival, Background Support // Rival holds the best of the other candidates, measure by measure
	// UpperGain and LowerGain are the candidate's mean gains above and below the middle of the nose.
	UpperGain, LowerGain float32
	// Commonness is how near the face's embedding, and the candidate's, lie to the background.
	Commonness [2]float32
	// EmbeddingNorm is the length of the descriptor's output, which falls with the picture's quality.
	EmbeddingNorm float32
	People        int
	// Verifier is nil without the verifier. With it, the descriptor does not run, and its fields above are zero.
	Verifier *VerifierEvidence
}

// Support is how well one class explains a face.
type Support struct {
	Cosine float32 // with the descriptor's mean embedding; 0 with the verifier
	Gain   float32 // 1 minus the residual, averaged over the blocks
	View   float32 // coherence with the best photo
	Mean   float32 // coherence with the mean map
}

func (s Support) max(other Support) Support {
	return Support{
		Cosine: max(s.Cosine, other.Cosine), Gain: max(s.Gain, other.Gain),
		View: max(s.View, other.View), Mean: max(s.Mean, other.Mean),
	}
}

func mean(values []float32) (sum float32) {
	for _, v := range values {
		sum += v
	}
	return sum / float32(len(values))
}

// candidates gathers the evidence on each shortlisted person.
func (w *workspace) candidates() []Candidate {
	const upperBlocks = 3 * gradient.BlocksAcross
	g := w.gallery
	support := func(class int) Support {
		return Support{Gain: mean(w.blocks.gains[class][:]), View: w.blocks.coherence[class]}
	}
	var supports [maxCandidates]Support
	for class, member := range w.shortlist {
		supports[class] = support(class)
		supports[class].Mean = w.coherences[member]
		if !g.verified {
			supports[class].Cosine = w.cosines[member]
		}
	}
	var common float32
	if !g.verified {
		common = commonness(&g.params.index().embeddings, w.embedding[:], &w.scratch)
	}
	candidates := make([]Candidate, len(w.shortlist))
	for class, member := range w.shortlist {
		gains := w.blocks.gains[class][:]
		e := Evidence{
			Own: supports[class], Background: support(backgroundClass),
			UpperGain: mean(gains[:upperBlocks]), LowerGain: mean(gains[upperBlocks:]),
			People: len(g.members),
		}
		for other := range w.shortlist {
			if other != class {
				e.Rival = e.Rival.max(supports[other])
			}
		}
		if g.verified {
			e.Verifier = new(w.regions.evidence[class])
		} else {
			e.Commonness = [2]float32{common, g.members[member].commonness}
			e.EmbeddingNorm = w.embeddingNorm
		}
		inputs := Inputs{Gradient: float64(e.Own.Gain), Descriptor: float64(e.Own.Cosine), LHML: lhml(gains)}
		candidates[class] = Candidate{Person: g.members[member].person, Inputs: inputs, Evidence: e}
	}
	return candidates
}

// lhml is the published fusion Σ log p, less the terms that all classes share.
func lhml(gains []float32) float64 {
	product := 1.0
	for _, gain := range gains {
		product *= max(1-float64(gain), 1e-3)
	}
	return -math.Log(product)
}
