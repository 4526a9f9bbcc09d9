package recognize

import "facegate/recognize/descriptor"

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

const (
	lookAlikeCosine  = 0.72
	samePersonCosine = 0.82
	// A photo is doubted when it is this unlike the person's others, or much more like somebody else.
	strangerCosine = 0.35
	rivalCosine    = 0.7
	rivalLead      = 0.1
)

// Review lists look-alikes, photos that seem to be of somebody else, and faces enrolled under two names.
func (g *Gallery) Review() (findings []Finding) {
	var cosines []float32
	for i := range g.members {
		m := &g.members[i]
		cosines = g.embeddings.cosines(cosines, m.embedding[:])
		for other, cosine := range cosines[:i] {
			finding := Finding{
				Kind: LookAlike, Person: g.members[other].person, Photo: -1, Other: m.person,
				Similarity: float64(cosine),
			}
			if cosine > samePersonCosine {
				finding.Kind = SamePerson
			}
			if cosine > lookAlikeCosine {
				findings = append(findings, finding)
			}
		}
		findings = append(findings, g.reviewPhotos(i, cosines)...)
	}
	return findings
}

func (g *Gallery) reviewPhotos(member int, cosines []float32) (findings []Finding) {
	m := &g.members[member]
	if len(m.photos) < 2 {
		return nil
	}
	var all descriptor.Vector
	for photo := range m.photos {
		m.photos[photo].Embedding().AddTo(&all, 1)
	}
	for photo := range m.photos {
		embedding := m.photos[photo].Embedding()
		others := all
		embedding.AddTo(&others, -1)
		own := embedding.Similarity(NewEmbedding(&others))
		if own > samePersonCosine {
			continue
		}
		cosines = g.embeddings.cosines(cosines, embedding[:])
		cosines[member] = -1
		finding := Finding{Kind: WrongPerson, Person: m.person, Photo: photo, Other: -1, Similarity: own}
		if rival := greatest(cosines); rival.value > rivalCosine && float64(rival.value) > own+rivalLead {
			finding.Other = g.members[rival.index].person
		}
		if finding.Other >= 0 || own < strangerCosine {
			findings = append(findings, finding)
		}
	}
	return findings
}
