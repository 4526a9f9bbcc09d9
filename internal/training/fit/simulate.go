package fit

import (
	"math/rand/v2"
	"slices"

	"facegate/internal/face"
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

// A trial is one face at a simulated door.
type trial struct {
	person     int // -1 for a stranger
	weight     float64
	candidates []recognize.Candidate
}

// A door is a simulated gallery and the faces that came to it.
type door struct {
	camera  camera
	photos  int       // enrolled of each person: their first ones
	people  [][]photo // with at least one more photo each
	gallery *recognize.Gallery
	trials  []trial
}

// enrol sets up a door. Half of them have a camera of their own, which takes the enrolment photos too.
func (p population) enrol(params *recognize.Params, people int, rng *rand.Rand) door {
	d := door{camera: perfectCamera, photos: int(logBetween(rng, 1, 9))}
	if chance(rng, 0.5) {
		d.camera = randomCamera(rng)
		people = min(people, recognize.CalibrationPeople)
	}
	most := slices.MaxFunc(p.regulars, func(a, b []photo) int { return len(a) - len(b) })
	d.photos = min(d.photos, len(most)-1)
	var templates [][]recognize.Template
	for _, i := range rng.Perm(len(p.regulars)) {
		if len(d.people) == people || len(p.regulars[i]) <= d.photos {
			continue
		}
		photos := slices.Clone(p.regulars[i])
		rng.Shuffle(len(photos), func(a, b int) { photos[a], photos[b] = photos[b], photos[a] })
		var enrolled []recognize.Template
		for _, photo := range photos[:d.photos] {
			if d.camera != perfectCamera {
				photo.template = params.Template(d.camera.shoot(photo.crop, rng))
			}
			enrolled = append(enrolled, photo.template)
		}
		d.people = append(d.people, photos)
		templates = append(templates, enrolled)
	}
	d.gallery = recognize.NewGallery(params, templates)
	return d
}

// trainingDoor has a gallery of any size, and visitors of every kind.
func (p population) trainingDoor(params *recognize.Params, rng *rand.Rand) door {
	// Hard cases and repeated poses are simulated more often than they are meant to count,
	// so that the graphs are constrained there without being tuned for them.
	const trials, hardWeight, repeatWeight = 60, 0.15, 0.03
	d := p.enrol(params, int(logBetween(rng, 1, 150)), rng)
	for range trials {
		t := trial{person: -1, weight: 1}
		crop := p.stranger(rng)
		hard := chance(rng, 0.4)
		// A small gallery has few faces to offer, and repeating them would teach nothing.
		if chance(rng, min(0.6, 0.12*float64(len(d.people)))) {
			t.person = rng.IntN(len(d.people))
			photos := d.people[t.person]
			crop = photos[d.photos+rng.IntN(len(photos)-d.photos)].crop
			if chance(rng, 0.3) {
				crop = again(photos[rng.IntN(d.photos)].crop, rng)
				hard = chance(rng, 0.85)
				t.weight = repeatWeight
			}
		}
		if hard {
			crop = d.camera.shootBadly(crop, rng)
			t.weight *= hardWeight
		} else {
			crop = d.camera.shoot(crop, rng)
		}
		t.candidates = d.gallery.Match(crop).Candidates
		d.trials = append(d.trials, t)
	}
	return door{photos: d.photos, trials: d.trials}
}

// calibrationDoor sees only strangers, in the enrolment's own conditions, where they score highest.
func (p population) calibrationDoor(params *recognize.Params, rng *rand.Rand) door {
	const trials = 200
	d := p.enrol(params, recognize.CalibrationPeople, rng)
	for range trials {
		match := d.gallery.Match(d.camera.shoot(p.stranger(rng), rng))
		d.trials = append(d.trials, trial{person: -1, candidates: match.Candidates})
	}
	return door{photos: d.photos, trials: d.trials}
}

func (p population) stranger(rng *rand.Rand) face.Crop {
	return p.strangers[rng.IntN(len(p.strangers))].crop
}
