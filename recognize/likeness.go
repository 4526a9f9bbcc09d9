package recognize

import "facegate/recognize/region"

// A Verdict says whether photos show one person.
type Verdict int

// The verdicts.
const (
	Unsure Verdict = iota
	Different
	Same
)

// A Likeness is a verdict with the cosine behind it.
type Likeness struct {
	Verdict    Verdict
	Similarity float64
}

// A metric compares enrolment photos by the embeddings of one network.
type metric struct {
	embedding func(Photo) []int8
	// Photos show different people below the first cosine, look-alikes above the second, and one above the third.
	different, lookAlike, same float32
}

var (
	byDescriptor = metric{
		embedding: func(p Photo) []int8 { return p.Template.Embedding()[:] },
		different: 0.35, lookAlike: 0.72, same: 0.82,
	}
	byVerifier = metric{
		embedding: func(p Photo) []int8 { return p.Verifier.Region(region.Whole) },
		different: 0.2, lookAlike: 0.4, same: 0.5,
	}
)

func (m *metric) likeness(cosine float32) Likeness {
	l := Likeness{Similarity: float64(cosine)}
	switch {
	case cosine < m.different:
		l.Verdict = Different
	case cosine > m.same:
		l.Verdict = Same
	}
	return l
}

// mean is the mean direction of the embeddings of one or more photos.
func (m *metric) mean(photos []Photo) []int8 {
	return MeanDirection(len(photos), func(i int) []int8 { return m.embedding(photos[i]) })
}

// Compare tells whether a photo shows the person of the other photos.
func (p *Params) Compare(photo Photo, others ...Photo) Likeness {
	if len(others) == 0 {
		return Likeness{}
	}
	m := &byDescriptor
	if photo.Verifier != nil && allVerified(others) {
		m = &byVerifier
	}
	return m.likeness(cosine(m.embedding(photo), m.mean(others)))
}

// Nearest compares a photo with everybody, and gives the most alike. That is -1 if nobody is enrolled.
func (g *Gallery) Nearest(photo Photo) (person int, likeness Likeness) {
	if len(g.members) == 0 {
		return -1, Likeness{Verdict: Different}
	}
	m, means := g.metric(photo)
	best := greatest(means.cosines(nil, m.embedding(photo)))
	return g.members[best.index].person, m.likeness(best.value)
}

// metric is the best that the gallery and some photos allow, with each member's mean embedding.
func (g *Gallery) metric(photos ...Photo) (*metric, *table) {
	if g.verified && allVerified(photos) {
		return &byVerifier, &g.regions[region.Whole]
	}
	return &byDescriptor, &g.embeddings
}
