package fit

import (
	"facegate/recognize"
	"facegate/recognize/graph"
	"facegate/recognize/region"
	"slices"
)

// A design holds the constants of one scorer. They were chosen with the evaluation suites in view.
type design struct {
	pooling      recognize.Pooling
	photoPenalty float64
	repeatWeight float64 // of a trial that repeats an enrolled pose
	// perPeople is the threshold's rise with the gallery's size. It is not regressed, because the large simulated
	// galleries all have good photos and would make it too small.
	perPeople float64
	// The threshold lies this much above what simulated strangers need, for cameras and faces unlike them.
	margin, smallGalleryMargin float64
}

var (
	withVerifier = design{
		pooling:      recognize.Pooling{CosineFloor: 0.1, FloorWidth: 0.05, RootOffset: 0.002},
		photoPenalty: 3, repeatWeight: 2, perPeople: 0.7, margin: 0.2, smallGalleryMargin: 4.5,
	}
	withoutVerifier = design{
		pooling: recognize.Pooling{
			CosineFloor: 0.22, ReliableNorm: 1.05, FloorWidth: 0.08, MaxNorm: 1.6,
			MinCommonness: 0.42, RootOffset: 0.002, BackgroundShare: 0.7,
			RivalCosine:    recognize.RivalFloor{Base: 0.17, Small: 0.35},
			RivalCoherence: recognize.RivalFloor{Base: 0.08, Small: 0.12},
		},
		repeatWeight: 0.03, perPeople: 1,
	}
)

func (d design) boost(trainDoors, heldOutDoors []outcome) recognize.Scorer {
	train, heldOut := d.samples(trainDoors), d.samples(heldOutDoors)
	scorer := recognize.Scorer{
		Pooling: d.pooling, PhotoPenalty: d.photoPenalty,
		Low: slices.Clone(train[0].X), High: slices.Clone(train[0].X),
	}
	for _, sample := range train {
		for n, v := range sample.X {
			scorer.Low[n], scorer.High[n] = min(scorer.Low[n], v), max(scorer.High[n], v)
		}
	}
	groups := trainDoors[0].trials[0].candidates[0].Evidence.Projections()
	scorer.Graphs = graph.Boost(train, heldOut, graph.Options{Groups: groups, Rounds: 100, Patience: 30, Ridge: 0.02})
	return scorer
}

func (d design) samples(doors []outcome) (all []graph.Sample) {
	// Hard cases and faulty cameras are simulated more often than they are meant to count,
	// so that the graphs are constrained there without being tuned for them.
	const hardWeight, faultyWeight = 0.3, 0.05
	for _, door := range doors {
		for _, t := range door.trials {
			weight := 1.0
			if t.repeat {
				weight = d.repeatWeight
			}
			if door.faulty {
				weight *= faultyWeight
			}
			if t.hard {
				weight *= hardWeight
			}
			for _, c := range t.candidates {
				sample := graph.Sample{X: d.pooling.Nodes(&c.Evidence), Positive: c.Person == t.person, Weight: weight}
				if !sample.Positive { // a trial counts the same however many candidates it has
					sample.Weight /= float64(len(t.candidates))
				}
				if hopeless(&c.Evidence, sample.Positive) {
					continue
				}
				all = append(all, sample)
			}
		}
	}
	return all
}

// hopeless reports whether a pair is so misleading that no graph could get it right.
// Boosting would spend its rounds on those few.
func hopeless(e *recognize.Evidence, samePerson bool) bool {
	const minSame, maxDifferent = 0.15, 0.65
	if e.Verifier == nil {
		return false
	}
	cosine := e.Verifier.Regions[region.Whole].Cosine
	return samePerson && cosine < minSame || !samePerson && cosine > maxDifferent
}
