package eval

import (
	"context"
	"slices"

	"facegate/internal/face"
	"facegate/models"
	"facegate/recognize"
	"facegate/recognize/baseline"
)

// Methods lists every method, the default first.
var Methods = append([]string{models.LSGM}, baseline.Names...)

// A prediction is the nearest person, or -1, and how sure that is.
type prediction struct {
	person int
	score  float64
}

// An answer is what a method makes of one face.
type answer struct {
	prediction
	named    bool         // at the default threshold
	verified bool         // the gallery uses the verifier
	parts    []prediction // what each of the graph's inputs would predict alone
}

// A recogniser is a trained method. It is safe for concurrent use.
type recogniser func(face.Crop) answer

// train enrols the photos that facegate train would.
func (r *run) train(ctx context.Context, method string, blocks int, photos []int) (recogniser, error) {
	photos = slices.DeleteFunc(slices.Clone(photos), func(i int) bool { return r.set.Photos[i].Problem != nil })
	if method == models.LSGM {
		return r.trainDefault(ctx, photos)
	}
	people := make([][]face.Crop, len(r.set.People))
	for _, i := range photos {
		photo := &r.set.Photos[i]
		people[photo.Person] = append(people[photo.Person], photo.Face.Crop)
	}
	classifier, err := baseline.TrainBlocks(method, blocks, people, nil)
	if err != nil {
		return nil, err
	}
	return func(crop face.Crop) answer {
		person, score := classifier.Scores(crop)
		return answer{prediction: prediction{person: person, score: score}}
	}, nil
}

func (r *run) trainDefault(ctx context.Context, photos []int) (recogniser, error) {
	err := inParallel(ctx, len(photos), func(n int) {
		if i := photos[n]; r.enrolled[i] == nil {
			r.enrolled[i] = new(r.params.Enrol(r.set.Photos[i].Face.Crop))
		}
	})
	if err != nil {
		return nil, err
	}
	people := make([][]recognize.Photo, len(r.set.People))
	for _, i := range photos {
		person := r.set.Photos[i].Person
		people[person] = append(people[person], *r.enrolled[i])
	}
	gallery := r.params.NewGallery(people)
	r.stages = gallery.Stages()
	threshold := gallery.Threshold(recognize.DefaultFalseAccept)
	return func(crop face.Crop) answer {
		match := gallery.Match(crop)
		a := answer{prediction: prediction{person: match.Person, score: match.Score}, named: match.Clears(threshold)}
		a.verified = gallery.Verified()
		for _, stage := range gallery.Stages() {
			best := prediction{person: -1}
			for _, c := range match.Candidates {
				if score := stage.Score(c); best.person < 0 || score > best.score {
					best = prediction{person: c.Person, score: score}
				}
			}
			a.parts = append(a.parts, best)
		}
		return a
	}, nil
}
