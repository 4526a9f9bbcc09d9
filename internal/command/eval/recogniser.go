package eval

import (
	"context"
	"slices"

	"facegate/internal/face"
	"facegate/models"
	"facegate/models/builtin"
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
	named bool         // at the default threshold
	parts []prediction // what each of the graph's inputs would predict alone
}

// A recogniser is a trained method. It is safe for concurrent use.
type recogniser func(face.Crop) answer

// graphInputs are the stages that the ablation sets beside the boosted graph.
var graphInputs = []struct {
	name  string
	score func(recognize.Candidate) float64
}{
	{"gradient blocks", func(c recognize.Candidate) float64 { return c.Inputs.Gradient }},
	{"descriptor", func(c recognize.Candidate) float64 { return c.Inputs.Descriptor }},
	{"LHML", func(c recognize.Candidate) float64 { return c.Inputs.LHML }},
	{"unboosted trees", func(c recognize.Candidate) float64 { return c.Inputs.Trees }},
}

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
	params := builtin.Params()
	err := inParallel(ctx, len(photos), func(n int) {
		if i := photos[n]; r.templates[i] == nil {
			r.templates[i] = new(params.Template(r.set.Photos[i].Face.Crop))
		}
	})
	if err != nil {
		return nil, err
	}
	people := make([][]recognize.Template, len(r.set.People))
	for _, i := range photos {
		person := r.set.Photos[i].Person
		people[person] = append(people[person], *r.templates[i])
	}
	gallery := recognize.NewGallery(params, people)
	threshold := gallery.Threshold(recognize.DefaultFalseAccept)
	return func(crop face.Crop) answer {
		match := gallery.Match(crop)
		a := answer{prediction: prediction{person: match.Person, score: match.Score}, named: match.Clears(threshold)}
		for _, input := range graphInputs {
			best := prediction{person: -1}
			for _, c := range match.Candidates {
				if score := input.score(c); best.person < 0 || score > best.score {
					best = prediction{person: c.Person, score: score}
				}
			}
			a.parts = append(a.parts, best)
		}
		return a
	}, nil
}
