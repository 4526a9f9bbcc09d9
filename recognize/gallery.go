package recognize

import (
	"facegate/internal/face"
	"facegate/recognize/gradient"
	"facegate/recognize/region"
	"slices"
)

// A Gallery is the enrolled people, laid out for searching. It does not change.
type Gallery struct {
	params     *Params
	members    []member         // the people who have a photo
	embeddings table            // each member's mean embedding
	means      []gradient.Stack // each member's mean map
	photos     int
	framing    framing

	verified bool
	regions  [region.Count]table // each member's mean embeddings, if verified
}

type member struct {
	person     int
	photos     []Photo
	weights    []gradient.Weights
	commonness float32
}

// Verified reports whether the gallery uses the verifier: it is installed, and every photo has its template.
func (g *Gallery) Verified() bool { return g.verified }

// Embed is Params.Embed.
func (g *Gallery) Embed(crop face.Crop) (e Embedding, norm float32) { return g.params.Embed(crop) }

// NewGallery enrols people, who keep their index. It keeps the templates and does not copy them.
func (p *Params) NewGallery(people [][]Photo) *Gallery {
	g := &Gallery{params: p, verified: p.Verifier != nil}
	for _, photos := range people {
		g.verified = g.verified && allVerified(photos)
	}
	var scratch []float32
	for person, photos := range people {
		if len(photos) == 0 {
			continue
		}
		m := member{person: person, photos: photos, weights: make([]gradient.Weights, len(photos))}
		for i := range photos {
			m.weights[i] = photos[i].Template.Map().Probe().Weights
		}
		mean := byDescriptor.mean(photos)
		g.embeddings.add(mean)
		if g.verified {
			for r := range g.regions {
				g.regions[r].add(MeanDirection(len(photos), func(i int) []int8 { return photos[i].Verifier.Region(r) }))
			}
		} else {
			m.commonness = commonness(&p.index().embeddings, mean, &scratch)
		}
		g.members = append(g.members, m)
		g.photos += len(photos)
	}
	g.framing = medianFraming(g.members)
	var maps []*gradient.Map
	g.means = stack(gradient.Near, len(g.members), func(member int, dst *gradient.Map) {
		maps = maps[:0]
		for i := range g.members[member].photos {
			maps = append(maps, g.members[member].photos[i].Template.Map())
		}
		dst.Average(maps...)
	})
	return g
}

func allVerified(photos []Photo) bool {
	return !slices.ContainsFunc(photos, func(p Photo) bool { return p.Verifier == nil })
}

func (g *Gallery) scorer() *Scorer {
	if g.verified {
		return &g.params.VerifierScorer
	}
	return &g.params.Scorer
}
