// Package fit learns the parameters of package recognize from other people's faces.
//
// It simulates doors: galleries of many sizes, cameras that spoil every picture alike, and visitors in
// harsh light or disguise. The graphs are boosted on those trials, and the threshold is read off strangers.
package fit

import (
	"context"
	"fmt"
	"math/rand/v2"
	"runtime"

	"golang.org/x/sync/errgroup"

	"facegate/internal/face"
	"facegate/recognize"
	"facegate/recognize/descriptor"
	"facegate/recognize/graph"
)

// Options steer Fit.
type Options struct {
	// Tiles are further faces for the crowd, too small to come to a door. They broaden whom it knows.
	Tiles []face.Crop
	Doors int
	Seed  uint64
	Done  func() // called after each door, from several goroutines
}

const leastRegulars, leastSingles, leastDoors = 8, 30, 12

// Fit learns from people, each given as their photos. Those with one photo are the crowd and the strangers.
func Fit(ctx context.Context, net *descriptor.Net, people [][]face.Crop, options Options) (recognize.Fitted, error) {
	rng, params := rand.New(rand.NewPCG(options.Seed, 0)), &recognize.Params{Net: net}
	described := inParallel(ctx, len(people), func(i int) (photos []photo) {
		for _, crop := range people[i] {
			photos = append(photos, photo{crop, params.Template(crop)})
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
	if len(regulars) < leastRegulars || len(singles) < leastSingles || options.Doors < leastDoors {
		return recognize.Fitted{}, fmt.Errorf("fitting needs %d people with several photos, %d with one, and %d doors, but has %d, %d and %d",
			leastRegulars, leastSingles, leastDoors, len(regulars), len(singles), options.Doors)
	}
	// Faces that went into the averages would look too common, so they never come to a door.
	strangers := singles[:len(singles)/3]
	var crowd []recognize.Template
	for _, photo := range singles[len(strangers):] {
		crowd = append(crowd, photo.template)
	}
	tiles := inParallel(ctx, min(len(options.Tiles), 2*len(crowd)), func(i int) recognize.Template { return params.Template(options.Tiles[i]) })
	params.Averages, params.Crowd = averageMaps(crowd, rng), averageLooks(append(crowd, tiles...), rng)

	simulate := func(count int, run func(*recognize.Params, *rand.Rand) door) []door {
		seed := rng.Uint64()
		return inParallel(ctx, count, func(i int) door {
			defer options.Done()
			return run(params, rand.New(rand.NewPCG(seed, uint64(i))))
		})
	}
	r, s, sixth := len(regulars)/4, len(strangers)/4, options.Doors/6
	heldOut := simulate(sixth, population{regulars[:r], strangers[:s]}.trainingDoor)
	train := simulate(options.Doors-2*sixth, population{regulars[r:], strangers[s:]}.trainingDoor)
	if err := ctx.Err(); err != nil {
		return recognize.Fitted{}, err
	}
	params.Judge = boost(samples(train), samples(heldOut))
	strangersOnly := simulate(sixth, population{regulars, strangers}.calibrationDoor)
	err := ctx.Err()
	if err == nil {
		params.Calibration, err = calibrate(strangersOnly)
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
				sample := graph.Sample{X: new(c.Evidence.Nodes())[:], Positive: c.Person == t.person, Weight: t.weight}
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
	judge := recognize.Scorer{Low: recognize.Nodes(train[0].X), High: recognize.Nodes(train[0].X)}
	for _, sample := range train {
		for n, v := range sample.X {
			judge.Low[n], judge.High[n] = min(judge.Low[n], v), max(judge.High[n], v)
		}
	}
	judge.Graphs = graph.Boost(train, heldOut, graph.Options{Groups: recognize.Projections, Rounds: 150, Patience: 15, Ridge: 0.02})
	return judge
}
