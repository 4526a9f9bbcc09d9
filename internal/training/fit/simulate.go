package fit

import (
	"math/rand/v2"
	"slices"

	"facegate/internal/face"
	"facegate/recognize"
)

// maxPeople is the size of the largest simulated galleries, where there are that many people.
const maxPeople = 5000

// A trial is one face at a simulated door.
type trial struct {
	person     int  // -1 for a stranger
	hard       bool // in harsh light or disguise
	repeat     bool // in the pose of an enrolled photo
	candidates []recognize.Candidate
}

// An outcome is what happened at one door.
type outcome struct {
	people, photos int // enrolled: photos is the mean for each person
	trials         []trial
}

// A door is a simulated gallery and its camera.
type door struct {
	camera  *camera
	photos  int       // enrolled of each regular: their first ones
	people  [][]photo // the enrolled regulars, with at least one more photo each
	size    int       // of the gallery
	gallery *recognize.Gallery
}

// enrol sets up a door. Most small ones have a poor camera, which often takes the enrolment photos too.
func (p population) enrol(params *recognize.Params, size int, rng *rand.Rand) door {
	d := door{camera: perfectCamera, photos: 1}
	enrolment := perfectCamera
	if chance(rng, 0.65) {
		d.camera = randomCamera(rng)
		if size <= recognize.CalibrationPeople && (d.camera.tight || chance(rng, 0.75)) {
			enrolment = d.camera
		} else {
			d.camera.tight = false
		}
	}
	if size <= recognize.CalibrationPeople {
		most := slices.MaxFunc(p.regulars, func(a, b []photo) int { return len(a) - len(b) })
		d.photos = min(int(logBetween(rng, 1, 9)), len(most)-1)
	}
	var templates [][]recognize.Photo
	for _, i := range rng.Perm(len(p.regulars)) {
		if len(d.people) == size || len(p.regulars[i]) <= d.photos {
			continue
		}
		photos := slices.Clone(p.regulars[i])
		rng.Shuffle(len(photos), func(a, b int) { photos[a], photos[b] = photos[b], photos[a] })
		enrolled := templatesOf(photos[:d.photos])
		for n := 0; n < len(enrolled) && enrolment != perfectCamera; n++ {
			enrolled[n] = params.Enrol(enrolment.shoot(photos[n].crop, rng))
		}
		d.people = append(d.people, photos)
		templates = append(templates, enrolled)
	}
	if size > recognize.CalibrationPeople {
		for _, i := range rng.Perm(len(p.others))[:min(size-len(templates), len(p.others))] {
			templates = append(templates, []recognize.Photo{p.others[i].Photo})
		}
	}
	d.size = len(templates)
	d.gallery = params.NewGallery(templates)
	return d
}

// randomSize is a home or an office at four doors in five, and otherwise a site of up to maxPeople.
func randomSize(rng *rand.Rand) int {
	if chance(rng, 0.8) {
		return int(logBetween(rng, 1, recognize.CalibrationPeople))
	}
	return int(logBetween(rng, recognize.CalibrationPeople, maxPeople))
}

// trainingDoor has a gallery of any size, and visitors of every kind.
func (p population) trainingDoor(params *recognize.Params, rng *rand.Rand) outcome {
	const trials = 60
	d := p.enrol(params, randomSize(rng), rng)
	o := outcome{people: d.size, photos: d.photos}
	for range trials {
		t := trial{person: -1}
		crop := p.stranger(rng)
		t.hard = chance(rng, 0.5)
		// A small gallery has few faces to offer, and repeating them would teach nothing.
		if chance(rng, min(0.5, 0.12*float64(len(d.people)))) {
			t.person = rng.IntN(len(d.people))
			photos := d.people[t.person]
			crop = photos[d.photos+rng.IntN(len(photos)-d.photos)].crop
			if chance(rng, 0.25) {
				crop = again(photos[rng.IntN(d.photos)].crop, rng)
				t.hard = chance(rng, 0.85)
				t.repeat = true
			}
		}
		if t.hard {
			crop = d.camera.shootBadly(crop, rng)
		} else {
			crop = d.camera.shoot(crop, rng)
		}
		t.candidates = d.gallery.Match(crop).Candidates
		o.trials = append(o.trials, t)
	}
	return o
}

// calibrationDoor sees only strangers, mostly in the enrolment's own conditions, where they score highest.
func (p population) calibrationDoor(params *recognize.Params, size int, rng *rand.Rand) outcome {
	const trials = 200
	d := p.enrol(params, size, rng)
	o := outcome{people: d.size, photos: d.photos}
	for range trials {
		shoot := d.camera.shoot
		if chance(rng, 0.2) {
			shoot = d.camera.shootBadly
		}
		match := d.gallery.Match(shoot(p.stranger(rng), rng))
		o.trials = append(o.trials, trial{person: -1, candidates: match.Candidates})
	}
	return o
}

func (p population) stranger(rng *rand.Rand) face.Crop {
	return p.strangers[rng.IntN(len(p.strangers))].crop
}
