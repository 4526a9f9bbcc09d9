package recognize

import "slices"

// A FindingKind is something doubtful about a gallery.
type FindingKind int

const (
	// LookAlike says that Person and Other could be taken for each other.
	LookAlike FindingKind = iota
	// WrongPerson says that Photo is unlike Person's other photos. Other is whom it resembles, or -1.
	WrongPerson
	// SamePerson says that Person and Other seem to be one face under two names.
	SamePerson
)

// A Finding is one doubt, with the cosine behind it. Photo is -1 unless the doubt is about one photo.
type Finding struct {
	Kind                 FindingKind
	Person, Photo, Other int
	Similarity           float64
}

// Review lists look-alikes, photos that seem to be of somebody else, and faces enrolled under two names.
func (g *Gallery) Review() (findings []Finding) {
	metric, means := g.metric()
	var cosines []float32
	for i, m := range g.members {
		earlier := table{rows: means.rows, weights: means.weights[:i]}
		cosines = earlier.cosines(cosines, means.row(i))
		for other, cosine := range cosines {
			if cosine <= metric.lookAlike {
				continue
			}
			finding := Finding{Person: g.members[other].person, Photo: -1, Other: m.person, Similarity: float64(cosine)}
			if cosine > metric.same {
				finding.Kind = SamePerson
			}
			findings = append(findings, finding)
		}
		if len(m.photos) > 1 {
			findings = append(findings, g.reviewPhotos(i)...)
		}
	}
	return findings
}

// reviewPhotos doubts a photo that is unlike the person's others, or much more like somebody else.
func (g *Gallery) reviewPhotos(member int) (findings []Finding) {
	const rivalLead = 0.1
	metric, means := g.metric()
	m := &g.members[member]
	for i, photo := range m.photos {
		own := cosine(metric.embedding(photo), metric.mean(slices.Concat(m.photos[:i], m.photos[i+1:])))
		if own > metric.same {
			continue
		}
		cosines := means.cosines(nil, metric.embedding(photo))
		cosines[member] = -1
		finding := Finding{Kind: WrongPerson, Person: m.person, Photo: i, Other: -1, Similarity: float64(own)}
		if rival := greatest(cosines); rival.value > metric.lookAlike && rival.value > own+rivalLead {
			finding.Other = g.members[rival.index].person
		}
		if finding.Other >= 0 || own < metric.different {
			findings = append(findings, finding)
		}
	}
	return findings
}
