package recognize

import "facegate/recognize/gradient"

// A Gallery is the enrolled people, laid out for searching. It does not change.
type Gallery struct {
	params     *Params
	members    []member         // the people who have a photo
	embeddings table            // each member's mean embedding
	means      []gradient.Stack // each member's mean map
	photos     int
	framing    framing
}

type member struct {
	person     int
	photos     []Template
	weights    []gradient.Weights
	embedding  Embedding
	commonness float32
}

// NewGallery enrols people, who keep their index. It keeps the templates and does not copy them.
func NewGallery(p *Params, people [][]Template) *Gallery {
	g := &Gallery{params: p}
	var embeddings []Embedding
	var scratch []float32
	for person, photos := range people {
		if len(photos) == 0 {
			continue
		}
		m := member{person: person, photos: photos, weights: make([]gradient.Weights, len(photos))}
		embeddings = embeddings[:0]
		for i := range photos {
			embeddings = append(embeddings, *photos[i].Embedding())
			m.weights[i] = photos[i].Map().Probe().Weights
		}
		m.embedding = MeanEmbedding(embeddings...)
		m.commonness = commonness(&p.index().embeddings, m.embedding[:], &scratch)
		g.embeddings.add(m.embedding[:])
		g.members = append(g.members, m)
		g.photos += len(photos)
	}
	g.framing = medianFraming(g.members)
	var maps []*gradient.Map
	g.means = stack(gradient.Near, len(g.members), func(member int, dst *gradient.Map) {
		maps = maps[:0]
		for i := range g.members[member].photos {
			maps = append(maps, g.members[member].photos[i].Map())
		}
		dst.Average(maps...)
	})
	return g
}
