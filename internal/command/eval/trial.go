package eval

import (
	"context"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"facegate/detect"
	"facegate/internal/dataset"
	"facegate/internal/progress"
)

// A condition is one way to show the probes to a gallery.
type condition struct {
	distortion Distortion
	sampled    bool // only the sample of probes that sweeps use, and no strangers
	record     func([]outcome)
}

// An outcome is the answer for one picture.
type outcome struct {
	answer
	photo    *dataset.Photo
	stranger bool
	flaw     detect.Flaw
}

func (o outcome) right() bool { return !o.stranger && o.person == o.photo.Person }

// try trains a method once for each episode, and hands each condition its outcomes from all of them.
func (r *run) try(ctx context.Context, method string, blocks int,
	episodes []dataset.Episode, conditions []condition) error {
	if len(conditions) == 0 {
		return nil
	}
	pictures := func(e dataset.Episode, c condition) []int {
		if c.sampled {
			return r.sample(e.Probes, len(episodes))
		}
		return slices.Concat(e.Probes, e.Strangers)
	}
	total := 0
	for _, e := range episodes {
		for _, c := range conditions {
			total += len(pictures(e, c))
		}
	}
	title := method
	if blocks > 0 {
		title = fmt.Sprintf("%s, %d blocks", method, blocks)
	}
	bar := progress.New("Testing "+title, total)
	defer bar.Close()

	outcomes := make([][]outcome, len(conditions))
	for _, e := range episodes {
		recognise, err := r.train(ctx, method, blocks, e.Enrol)
		if err != nil {
			return err
		}
		for c, cond := range conditions {
			photos := pictures(e, cond)
			batch := make([]outcome, len(photos))
			err := inParallel(ctx, len(photos), func(n int) {
				batch[n] = r.show(recognise, photos[n], cond.distortion)
				batch[n].stranger = n >= len(e.Probes)
				bar.Add(1)
			})
			if err != nil {
				return err
			}
			outcomes[c] = append(outcomes[c], batch...)
		}
	}
	for c, cond := range conditions {
		cond.record(outcomes[c])
	}
	return nil
}

// sample is one episode's share of the probes that a sweep uses.
func (r *run) sample(probes []int, episodes int) []int {
	most := (r.SweepProbes + episodes - 1) / episodes
	if most == 0 || most >= len(probes) {
		return probes
	}
	sample := rand.New(rand.NewPCG(r.Seed, 2)).Perm(len(probes))[:most]
	for i, n := range sample {
		sample[i] = probes[n]
	}
	return sample
}

// show gives a photo the same random distortion whichever method sees it, and on whichever core.
func (r *run) show(recognise recogniser, photo int, distortion Distortion) outcome {
	o := outcome{answer: answer{prediction: prediction{person: -1}}, photo: &r.set.Photos[photo]}
	crop := o.photo.Face.Crop
	if crop.Image == nil {
		return o
	}
	if distortion = slices.Concat(distortion, r.distortion); len(distortion) > 0 {
		crop = distortion.apply(crop, rand.New(rand.NewPCG(^r.Seed, uint64(photo))))
	}
	o.answer = recognise(crop)
	o.flaw = o.photo.Face.FlawFor(o.verified)
	o.named = o.named && o.flaw == ""
	return o
}

func inParallel(ctx context.Context, count int, do func(n int)) error {
	var group errgroup.Group
	workers := runtime.GOMAXPROCS(0)
	for first := range workers {
		group.Go(func() error {
			for n := first; n < count && ctx.Err() == nil; n += workers {
				do(n)
			}
			return ctx.Err()
		})
	}
	return group.Wait()
}
