package recognize

import "facegate/recognize/gradient"

// A Gallery is the enrolled people, laid out for searching. It does not change.
type Gallery struct {
	params  *Params
	nobody  *nobody
	members []member         // the people who have a photo
	looks   lookTable        // each member's mean look
	means   []gradient.Stack // each member's mean map
	photos  int
	framing framing
}

type member struct {
	person     int
	photos     []Template
	weights    []gradient.Weights
	look       Embedding
	commonness float32
}

// NewGallery enrols people, who keep their index. It keeps the templates and does not copy them.
func NewGallery(p *Params, people [][]Template) *Gallery {
	g := &Gallery{params: p, nobody: p.prepared()}
	var looks []Embedding
	var spare []float32
	for person, photos := range people {
		if len(photos) == 0 {
			continue
		}
		m := member{person: person, photos: photos, weights: make([]gradient.Weights, len(photos))}
		looks = looks[:0]
		for i := range photos {
			looks, m.weights[i] = append(looks, *photos[i].Embedding()), photos[i].Map().Probe().Weights
		}
		m.look = MeanEmbedding(looks...)
		m.commonness = g.nobody.commonness(&m.look, &spare)
		g.looks.add(&m.look)
		g.members, g.photos = append(g.members, m), g.photos+len(photos)
	}
	g.framing = usualFraming(g.members)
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
