package fit

import (
	"context"
	"math/rand/v2"
	"slices"

	"facegate/internal/face"
	"facegate/recognize"
)

// A photo is a training face, with its templates as a perfect camera gives them.
type photo struct {
	crop face.Crop
	recognize.Photo
}

func templatesOf(photos []photo) []recognize.Photo {
	templates := make([]recognize.Photo, len(photos))
	for i := range photos {
		templates[i] = photos[i].Photo
	}
	return templates
}

// A population is the people from whom doors are simulated. Nobody is in it twice.
type population struct {
	regulars  [][]photo // several photos each
	strangers []photo
	others    []photo // fill large galleries, and never come to a door
}

// describe enrols everybody, in a random order.
func describe(
	ctx context.Context, params *recognize.Params, people [][]face.Crop, rng *rand.Rand,
) (regulars [][]photo, singles []photo) {
	order := rng.Perm(len(people))
	described := inParallel(ctx, len(people), func(i int) (photos []photo) {
		for _, crop := range people[order[i]] {
			photos = append(photos, photo{crop: crop, Photo: params.Enrol(crop)})
		}
		return photos
	})
	if params.Verifier != nil { // the descriptor would take hard photos for wrong ones
		described = dropWrongLabels(params, described)
	}
	for _, photos := range described {
		if len(photos) > 1 {
			regulars = append(regulars, photos)
		} else {
			singles = append(singles, photos...)
		}
	}
	return regulars, singles
}

// dropWrongLabels leaves out photos unlike the person's others, and repeats of a person under another name.
// In boosting, one wrong pair outweighs thousands of right ones.
func dropWrongLabels(params *recognize.Params, people [][]photo) [][]photo {
	templates := make([][]recognize.Photo, len(people))
	for i := range people {
		templates[i] = templatesOf(people[i])
	}
	regular := func(person int) bool { return len(people[person]) > 1 }
	repeated := make([]bool, len(people))
	for _, f := range params.NewGallery(templates).Review() {
		switch {
		case f.Kind == recognize.WrongPerson:
			people[f.Person][f.Photo] = photo{}
		case f.Kind == recognize.LookAlike && regular(f.Person) != regular(f.Other):
			// A regular's look-alike is the hardest kind of stranger, and stays.
		case regular(f.Other) && !regular(f.Person):
			repeated[f.Person] = true
		default:
			repeated[f.Other] = true
		}
	}
	var kept [][]photo
	for i, photos := range people {
		if !repeated[i] {
			kept = append(kept, slices.DeleteFunc(photos, func(p photo) bool { return p.Template == nil }))
		}
	}
	return kept
}
