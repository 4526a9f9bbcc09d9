package fit

import (
	"math/rand/v2"
	"runtime"

	"golang.org/x/sync/errgroup"

	"facegate/face"
	"facegate/recognize"
)

// A photo is a training face, with its template as a perfect camera gives it.
type photo struct {
	crop     face.Crop
	template recognize.Template
}

// A population is the people from whom doors are simulated.
type population struct {
	regulars  [][]photo // several photos each
	strangers []photo   // nobody twice, and none of them a regular
}

// A Trial is one face at a simulated door.
type Trial struct {
	Person     int // -1 for a stranger
	Candidates []recognize.Candidate
	Hard       bool
	Sitting    bool
}

// A Door is a simulated gallery and the faces that came to it.
type Door struct {
	People, Photos int
	SameCamera     bool
	Trials         []Trial
}

const trialsPerDoor = 60

// simulate runs doors with galleries of many sizes.
func (p population) simulate(params *recognize.Params, doors int, seed uint64, done func()) []Door {
	all := make([]Door, doors)
	inParallel(doors, func(i int) {
		all[i] = p.door(params, rand.New(rand.NewPCG(seed, uint64(i))))
		done()
	})
	return all
}

func inParallel(n int, work func(i int)) {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range n {
		group.Go(func() error { work(i); return nil })
	}
	_ = group.Wait()
}

func (p population) door(params *recognize.Params, rng *rand.Rand) Door {
	d := Door{People: int(logBetween(rng, 1, 150)), Photos: int(logBetween(rng, 1, 9)), SameCamera: chance(rng, 0.5)}
	cam := perfectCamera
	if d.SameCamera {
		cam, d.People = randomCamera(rng), min(d.People, 40)
	}
	var people [][]photo
	var templates [][]recognize.Template
	for _, i := range rng.Perm(len(p.regulars)) {
		photos := append([]photo(nil), p.regulars[i]...)
		if len(people) == d.People || len(photos) <= d.Photos {
			continue
		}
		rng.Shuffle(len(photos), func(a, b int) { photos[a], photos[b] = photos[b], photos[a] })
		var enrolled []recognize.Template
		for _, photo := range photos[:d.Photos] {
			if d.SameCamera {
				photo.template = params.Template(cam.shoot(photo.crop, rng))
			}
			enrolled = append(enrolled, photo.template)
		}
		people, templates = append(people, photos), append(templates, enrolled)
	}
	if d.People = len(people); d.People == 0 {
		return d
	}
	gallery := recognize.NewGallery(params, templates)
	for range trialsPerDoor {
		trial, crop := Trial{Person: -1, Hard: chance(rng, 0.4)}, p.strangers[rng.IntN(len(p.strangers))].crop
		// A small gallery has few faces to offer, and repeating them would teach nothing.
		if chance(rng, min(0.6, 0.12*float64(d.People))) {
			trial.Person, trial.Sitting = rng.IntN(d.People), chance(rng, 0.3)
			photos := people[trial.Person]
			crop = photos[d.Photos+rng.IntN(len(photos)-d.Photos)].crop
			if trial.Sitting {
				crop, trial.Hard = again(photos[rng.IntN(d.Photos)].crop, rng), chance(rng, 0.85)
			}
		}
		hardship := 0.0
		if trial.Hard {
			hardship = 1
		}
		trial.Candidates = gallery.Match(cam.visit(crop, hardship, rng)).Candidates
		d.Trials = append(d.Trials, trial)
	}
	return d
}
