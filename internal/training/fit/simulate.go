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
	people, photos int  // enrolled: photos is the mean for each person
	faulty         bool // the camera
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

// A site is the size of a gallery, the camera that took its photos, and the camera at its door.
type site struct {
	size              int
	enrolment, camera *camera
	faulty            bool
}

// usualSite often has a poor camera, which at a small site often takes the enrolment photos too.
func usualSite(size int, rng *rand.Rand) site {
	s := site{size: size, enrolment: perfectCamera, camera: perfectCamera}
	if chance(rng, 0.65) {
		s.camera = randomCamera(rng)
		if size <= recognize.CalibrationPeople && (s.camera.tight || chance(rng, 0.75)) {
			s.enrolment = s.camera
		} else {
			s.camera.tight = false
		}
	}
	return s
}

// anySite is a home or an office four times in five, and otherwise has up to maxPeople.
func anySite(rng *rand.Rand) site {
	if chance(rng, 0.8) {
		return usualSite(int(logBetween(rng, 1, recognize.CalibrationPeople)), rng)
	}
	return usualSite(int(logBetween(rng, recognize.CalibrationPeople, maxPeople)), rng)
}

// faultySite is a home that enrols with a faulty camera, so that strangers match the blocks well.
func faultySite(rng *rand.Rand) site {
	c := faultyCamera(rng)
	return site{size: int(logBetween(rng, 1, 16)), enrolment: c, camera: c, faulty: true}
}

func (p population) enrol(params *recognize.Params, s site, rng *rand.Rand) door {
	d := door{camera: s.camera, photos: 1}
	if s.size <= recognize.CalibrationPeople {
		most := slices.MaxFunc(p.regulars, func(a, b []photo) int { return len(a) - len(b) })
		d.photos = min(int(logBetween(rng, 1, 9)), len(most)-1)
	}
	var templates [][]recognize.Photo
	for _, i := range rng.Perm(len(p.regulars)) {
		if len(d.people) == s.size || len(p.regulars[i]) <= d.photos {
			continue
		}
		photos := slices.Clone(p.regulars[i])
		rng.Shuffle(len(photos), func(a, b int) { photos[a], photos[b] = photos[b], photos[a] })
		enrolled := templatesOf(photos[:d.photos])
		for n := 0; n < len(enrolled) && s.enrolment != perfectCamera; n++ {
			enrolled[n] = params.Enrol(s.enrolment.shoot(photos[n].crop, rng))
		}
		d.people = append(d.people, photos)
		templates = append(templates, enrolled)
	}
	if s.size > recognize.CalibrationPeople {
		for _, i := range rng.Perm(len(p.others))[:min(s.size-len(templates), len(p.others))] {
			templates = append(templates, []recognize.Photo{p.others[i].Photo})
		}
	}
	d.size = len(templates)
	d.gallery = params.NewGallery(templates)
	return d
}

// trainingDoor has visitors of every kind.
func (p population) trainingDoor(params *recognize.Params, s site, rng *rand.Rand) outcome {
	const trials = 60
	d := p.enrol(params, s, rng)
	o := outcome{people: d.size, photos: d.photos, faulty: s.faulty}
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
	d := p.enrol(params, usualSite(size, rng), rng)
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
