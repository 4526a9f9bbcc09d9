package recognize

import (
	"facegate/recognize/gradient"
	"facegate/recognize/kernel"
)

// A Gallery is the enrolled people, laid out for searching. It does not change.
type Gallery struct {
	params  *Params
	nobody  *nobody
	members []member         // the people who have a photo
	looks   lookTable        // each member's mean look
	means   []gradient.Stack // each member's mean coarse map
	photos  int
}

type member struct {
	person  int
	photos  []Template
	weights []gradient.Weights
	look    Look
}

// NewGallery enrols people, who keep their index. It keeps the templates and does not copy them.
func NewGallery(p *Params, people [][]Template) *Gallery {
	g := &Gallery{params: p, nobody: p.prepared()}
	for person, photos := range people {
		if len(photos) > 0 {
			g.members = append(g.members, member{person: person, photos: photos, weights: make([]gradient.Weights, len(photos))})
			g.photos += len(photos)
		}
	}
	g.means = newStacks(len(g.members))
	var maps []*gradient.Map
	var looks []Look
	for i := range g.members {
		m := &g.members[i]
		maps, looks = maps[:0], looks[:0]
		for photo := range m.photos {
			t := &m.photos[photo]
			maps, looks, m.weights[photo] = append(maps, t.Map()), append(looks, *t.Look()), t.Map().Probe().Weights
		}
		m.look = MeanLook(looks...)
		g.looks.add(&m.look)
		var mean gradient.Coarse
		mean.Average(maps...)
		g.means[i/kernel.Lanes].AddCoarse(&mean)
	}
	return g
}
