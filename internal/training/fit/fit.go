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
	"facegate/recognize/region"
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

// calibrationSizes are the sizes of the galleries on which the threshold is measured, in turn.
var calibrationSizes = []int{1, 50, 5, 50, 500, 50, maxPeople}

// A Result is what Fit learned, and an account of it for a person to read.
type Result struct {
	Fitted  recognize.Fitted
	Summary string
}

// Fit learns from people, each given as their photos. Those with one photo are the background and the strangers.
//
// It replaces one of base's scorers: the VerifierScorer if base has a verifier, and else the Scorer. What templates
// depend on, the background's maps and region means, is learned only if base lacks it.
func Fit(ctx context.Context, base *recognize.Params, people [][]face.Crop, options Options) (Result, error) {
	s := simulation{Options: options, rng: rand.New(rand.NewPCG(options.Seed, 0))}
	if err := s.prepare(ctx, base, people); err != nil {
		return Result{}, err
	}
	// Of every seven doors, five are for training, one for calibration, and one for training with a faulty camera.
	train, heldOut := s.trainingDoors(ctx, s.Doors-2*(s.Doors/7), anySite)
	strangers := s.calibrationDoors(ctx)
	faulty, faultyHeldOut := s.trainingDoors(ctx, s.Doors/7, faultySite)
	if err := ctx.Err(); err != nil {
		return Result{}, err
	}
	fitted := base.Fitted
	fitted.Background = s.params.Background
	scorer := &fitted.Scorer
	d := withoutVerifier
	if base.Verifier != nil {
		scorer = &fitted.VerifierScorer
		d = withVerifier
	}
	*scorer = d.boost(append(train, faulty...), append(heldOut, faultyHeldOut...))
	if err := d.calibrate(scorer, strangers); err != nil {
		return Result{}, err
	}
	return Result{Fitted: fitted, Summary: summarise(scorer, strangers)}, nil
}

// A simulation is one run of Fit.
type simulation struct {
	Options
	population
	params *recognize.Params
	rng    *rand.Rand
}

// prepare sorts the people into a population, and learns the background.
func (s *simulation) prepare(ctx context.Context, base *recognize.Params, people [][]face.Crop) error {
	params := &recognize.Params{Net: base.Net, Verifier: base.Verifier, Fitted: base.Fitted}
	people = slices.DeleteFunc(slices.Clone(people), func(crops []face.Crop) bool { return len(crops) == 0 })
	if params.Verifier != nil && params.Background.RegionMeans == (region.Vectors{}) {
		params.Background.RegionMeans = regionMeans(ctx, params.Verifier, people)
	}
	regulars, singles := describe(ctx, params, people, s.rng)
	if err := ctx.Err(); err != nil {
		return err
	}
	if len(regulars) < minRegulars || len(singles) < minSingles || s.Doors < minDoors {
		return fmt.Errorf("fitting needs %d people with several photos, %d with one, and %d doors, "+
			"but has %d, %d and %d", minRegulars, minSingles, minDoors, len(regulars), len(singles), s.Doors)
	}
	// Faces that went into the background would look too common, so they never come to a door.
	s.population = population{regulars: regulars, strangers: singles[:len(singles)/4], others: singles[len(singles)/4:]}
	// A background is indexed on first use, so the new one goes into new parameters. Doors need no scorer.
	s.params = &recognize.Params{Net: params.Net, Verifier: params.Verifier}
	s.params.Background = s.background(ctx, params)
	return ctx.Err()
}

func (s *simulation) background(ctx context.Context, params *recognize.Params) recognize.Background {
	background := params.Background
	photos := templatesOf(s.others)
	if len(background.Maps) == 0 {
		background.Maps = averageMaps(photos, s.rng)
	}
	tiles := s.Tiles[:min(len(s.Tiles), len(photos))]
	photos = append(photos, inParallel(ctx, len(tiles), func(i int) recognize.Photo {
		return params.Enrol(tiles[i])
	})...)
	seed := s.rng.Uint64()
	degraded := inParallel(ctx, len(s.others), func(i int) recognize.Photo {
		rng := rand.New(rand.NewPCG(seed, uint64(i)))
		shoot := randomCamera(rng).shoot
		if chance(rng, 0.4) {
			shoot = randomCamera(rng).shootBadly
		}
		return params.Enrol(shoot(s.others[i].crop, rng))
	})
	switch {
	case ctx.Err() != nil:
	case params.Verifier != nil:
		background.Regions = averageRegions(append(photos, degraded...), s.rng)
	default:
		background.Embeddings = averageEmbeddings(photos, s.rng)
	}
	return background
}

// trainingDoors holds a quarter of the people out, at a fifth of the doors.
func (s *simulation) trainingDoors(
	ctx context.Context, count int, draw func(*rand.Rand) site,
) (train, heldOut []outcome) {
	doors := func(count int, regulars [][]photo, strangers []photo) []outcome {
		p := population{regulars: regulars, strangers: strangers, others: s.others}
		return s.doors(ctx, count, func(_ int, rng *rand.Rand) outcome {
			return p.trainingDoor(s.params, draw(rng), rng)
		})
	}
	r, n := len(s.regulars)/4, len(s.strangers)/4
	heldOut = doors(count/5, s.regulars[:r], s.strangers[:n])
	train = doors(count-count/5, s.regulars[r:], s.strangers[n:])
	return train, heldOut
}

func (s *simulation) calibrationDoors(ctx context.Context) []outcome {
	return s.doors(ctx, s.Doors/7, func(i int, rng *rand.Rand) outcome {
		return s.calibrationDoor(s.params, calibrationSizes[i%len(calibrationSizes)], rng)
	})
}

func (s *simulation) doors(ctx context.Context, count int, run func(i int, rng *rand.Rand) outcome) []outcome {
	seed := s.rng.Uint64()
	return inParallel(ctx, count, func(i int) outcome {
		defer s.Done()
		return run(i, rand.New(rand.NewPCG(seed, uint64(i))))
	})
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
