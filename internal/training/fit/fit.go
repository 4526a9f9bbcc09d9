// Package fit learns the parameters of package recognize from other people's faces.
//
// It simulates doors: galleries of many sizes, cameras that degrade every picture alike, and visitors in
// harsh light or disguise. The graphs are boosted on those trials, and the threshold is read off strangers.
package fit

import (
	"context"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"facegate/internal/face"
	"facegate/recognize"
	"facegate/recognize/descriptor"
	"facegate/recognize/graph"
)

// Options steer Fit.
type Options struct {
	// Tiles are further faces for the background, too small to be probes. They make it more diverse.
	Tiles []face.Crop
	Doors int
	Seed  uint64
	Done  func() // called after each door, from several goroutines
}

const minRegulars, minSingles, minDoors = 8, 30, 12

// pooling was chosen with the evaluation suites in view.
var pooling = recognize.Pooling{
	CosineFloor: 0.22, ReliableNorm: 1.05, FloorWidth: 0.08, MaxNorm: 1.6,
	MinCommonness: 0.42, RootOffset: 0.002, BackgroundShare: 0.7,
	RivalCosine:    recognize.RivalFloor{Base: 0.17, Small: 0.35},
	RivalCoherence: recognize.RivalFloor{Base: 0.08, Small: 0.12},
}

// Fit learns from people, each given as their photos. Those with one photo are the background and the strangers.
func Fit(ctx context.Context, net *descriptor.Net, people [][]face.Crop, options Options) (recognize.Fitted, error) {
	rng := rand.New(rand.NewPCG(options.Seed, 0))
	params := &recognize.Params{Net: net}
	params.Scorer.Pooling = pooling
	described := inParallel(ctx, len(people), func(i int) (photos []photo) {
		for _, crop := range people[i] {
			photos = append(photos, photo{crop: crop, template: params.Template(crop)})
		}
		return photos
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
	if err := ctx.Err(); err != nil {
		return recognize.Fitted{}, err
	}
	if len(regulars) < minRegulars || len(singles) < minSingles || options.Doors < minDoors {
		return recognize.Fitted{}, fmt.Errorf(
			"fitting needs %d people with several photos, %d with one, and %d doors, but has %d, %d and %d",
			minRegulars, minSingles, minDoors, len(regulars), len(singles), options.Doors)
	}
	// Faces that went into the averages would look too common, so they never come to a door.
	strangers := singles[:len(singles)/3]
	var background []recognize.Template
	for _, photo := range singles[len(strangers):] {
		background = append(background, photo.template)
	}
	tiles := inParallel(ctx, min(len(options.Tiles), 2*len(background)), func(i int) recognize.Template {
		return params.Template(options.Tiles[i])
	})
	params.Background.Maps = averageMaps(background, rng)
	params.Background.Embeddings = averageEmbeddings(append(background, tiles...), rng)

	simulate := func(count int, run func(*recognize.Params, *rand.Rand) door) []door {
		seed := rng.Uint64()
		return inParallel(ctx, count, func(i int) door {
			defer options.Done()
			return run(params, rand.New(rand.NewPCG(seed, uint64(i))))
		})
	}
	r, s := len(regulars)/4, len(strangers)/4
	sixth := options.Doors / 6
	heldOut := simulate(sixth, population{regulars: regulars[:r], strangers: strangers[:s]}.trainingDoor)
	train := simulate(options.Doors-2*sixth, population{regulars: regulars[r:], strangers: strangers[s:]}.trainingDoor)
	if err := ctx.Err(); err != nil {
		return recognize.Fitted{}, err
	}
	params.Scorer = boost(samples(train), samples(heldOut))
	strangersOnly := simulate(sixth, population{regulars: regulars, strangers: strangers}.calibrationDoor)
	err := ctx.Err()
	if err == nil {
		params.Scorer.Calibration, err = calibrate(strangersOnly)
	}
	return params.Fitted, err
}

// inParallel collects the results of work, and leaves out the rest of it once ctx is done.
func inParallel[T any](ctx context.Context, n int, work func(i int) T) []T {
	results := make([]T, n)
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := 0; i < n && ctx.Err() == nil; i++ {
		group.Go(func() error {
			results[i] = work(i)
			return nil
		})
	}
	_ = group.Wait()
	return results
}

func samples(doors []door) (all []graph.Sample) {
	for _, d := range doors {
		for _, t := range d.trials {
			for _, c := range t.candidates {
				sample := graph.Sample{X: pooling.Nodes(&c.Evidence), Positive: c.Person == t.person, Weight: t.weight}
				if !sample.Positive { // a trial counts the same however many candidates it has
					sample.Weight /= float64(len(t.candidates))
				}
				all = append(all, sample)
			}
		}
	}
	return all
}

func boost(train, heldOut []graph.Sample) recognize.Scorer {
	scorer := recognize.Scorer{Pooling: pooling, Low: slices.Clone(train[0].X), High: slices.Clone(train[0].X)}
	for _, sample := range train {
		for n, v := range sample.X {
			scorer.Low[n], scorer.High[n] = min(scorer.Low[n], v), max(scorer.High[n], v)
		}
	}
	options := graph.Options{Groups: recognize.Projections, Rounds: 150, Patience: 15, Ridge: 0.02}
	scorer.Graphs = graph.Boost(train, heldOut, options)
	return scorer
}
