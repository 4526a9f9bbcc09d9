// Package fit learns the parameters of package recognize from other people's faces.
//
// It simulates doors: galleries of many sizes, cameras that spoil every picture alike, and visitors in
// harsh light or disguise. The graphs are boosted on those trials, and the threshold is read off the strangers.
package fit

import (
	"fmt"
	"math/rand/v2"

	"facegate/face"
	"facegate/recognize"
	"facegate/recognize/descriptor"
	"facegate/recognize/graph"
)

// Options size the simulation.
type Options struct {
	Doors int
	Seed  uint64
	Done  func() // called after each door
}

const leastRegulars, leastStrangers = 8, 30

var Lab func(fitted recognize.Fitted, train, held []Door)

// Fit learns from people, each given as their photos. Those with one photo play the strangers.
func Fit(net *descriptor.Net, people [][]face.Crop, options Options) (recognize.Fitted, error) {
	rng, params := rand.New(rand.NewPCG(options.Seed, 0)), &recognize.Params{Net: net}
	described := make([][]photo, len(people))
	inParallel(len(people), func(i int) {
		for _, crop := range people[i] {
			described[i] = append(described[i], photo{crop, params.Template(crop)})
		}
	})
	var regulars [][]photo
	var singles []photo
	for _, i := range rng.Perm(len(described)) {
		if len(described[i]) > 1 {
			regulars = append(regulars, described[i])
		} else {
			singles = append(singles, described[i]...)
		}
	}
	if len(regulars) < leastRegulars || len(singles) < leastStrangers {
		return recognize.Fitted{}, fmt.Errorf("fitting needs %d people with several photos and %d with one, and found %d and %d",
			leastRegulars, leastStrangers, len(regulars), len(singles))
	}
	// Faces that went into the averages would look too common, so they never come to a door.
	strangers, crowd := singles[:len(singles)/3], make([]recognize.Template, 0, len(singles))
	for _, photo := range singles[len(strangers):] {
		crowd = append(crowd, photo.template)
	}
	params.Averages, params.Crowd = averageFaces(crowd, rng)

	r, s, d := len(regulars)/4, len(strangers)/4, options.Doors/4
	heldOut := population{regulars[:r], strangers[:s]}.simulate(params, d, rng.Uint64(), options.Done)
	train := population{regulars[r:], strangers[s:]}.simulate(params, options.Doors-d, rng.Uint64(), options.Done)
	fitted := params.Fitted
	if Lab != nil {
		Lab(fitted, train, heldOut)
	}
	fitted.Judge = FitJudge(train, heldOut)
	fitted.Calibration = recognize.Calibration{Base: 1, PerPeople: 0.5, PerRarity: 1}
	return fitted, nil
}

func FitJudge(train, heldOut []Door) (judge recognize.Judge) {
	judge.Fused = graph.Boost(samples(train), samples(heldOut), graph.Options{Groups: recognize.Projections, Rounds: 100, Patience: 10, Ridge: 0.01})
	return judge
}

func samples(doors []Door) (all []graph.Sample) {
	for _, door := range doors {
		for _, trial := range door.Trials {
			for _, c := range trial.Candidates {
				all = append(all, graph.Sample{X: new(c.Evidence.Nodes())[:], Positive: c.Person == trial.Person})
			}
		}
	}
	return all
}
