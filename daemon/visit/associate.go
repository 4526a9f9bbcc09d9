package visit

import (
	"cmp"
	"image"
	"slices"
	"time"

	"facegate/recognize"
)

// The tracker follows positions, not people: it swaps faces that cross, carries on when one replaces
// another, and starts afresh when it loses one. So a face joins a visit by its embedding, and by its position
// only when it has none. Each kind of link beats all those below it.
const (
	linkByIdentity  = 30
	linkByEmbedding = 20
	linkByTrack     = 10
	linkByPosition  = 5

	sameTrackBonus = 0.1 // in units of similarity
	minOverlap     = 0.3
	// A face that has stopped matching stays in an identified visit only above this similarity. Two people in one
	// camera's light can exceed recognize.SameFace, and a stranger must not be absorbed by a resident's visit.
	minOwnSimilarity = 0.7
	// The embedding of a covered face is unsteady, so less will do while its comparisons agree.
	minCoveredSimilarity = 0.2
)

type link struct {
	face     *frameFace
	visit    *visit
	strength float64
}

// associate sets the visit of each face that has none yet, starting new ones as needed.
func (c *Camera) associate() {
	c.links = c.links[:0]
	for i := range c.faces {
		for _, v := range c.visits {
			if strength := v.link(c.now, &c.faces[i]); strength > 0 {
				c.links = append(c.links, link{face: &c.faces[i], visit: v, strength: strength})
			}
		}
	}
	slices.SortStableFunc(c.links, func(a, b link) int { return cmp.Compare(b.strength, a.strength) })
	for _, l := range c.links {
		if l.face.visit == nil && !c.inFrame(l.visit) {
			l.face.visit = l.visit
		}
	}
	for i := range c.faces {
		if c.faces[i].visit == nil {
			c.faces[i].visit = newVisit(c.now)
			c.visits = append(c.visits, c.faces[i].visit)
		}
	}
	for i := range c.faces {
		c.displace(c.faces[i].visit, c.faces[i].Observation)
	}
}

func (c *Camera) inFrame(v *visit) bool {
	for i := range c.faces {
		if c.faces[i].visit == v {
			return true
		}
	}
	return false
}

// displace deals with the visits that were last seen on the track which now shows v.
func (c *Camera) displace(v *visit, o *Observation) {
	c.visits = slices.DeleteFunc(c.visits, func(other *visit) bool {
		if other.track != o.Track || c.inFrame(other) {
			return false
		}
		if o.usable() {
			other.trials++ // counts against that visit as a failed match
		}
		if v.observations == 0 {
			v.displaced = v.displaced || other.observations >= minMatches
			return false
		}
		// The other came and went while v was out of sight, too briefly to count as another person.
		return v.lastSeen < other.arrived && other.verdict.Type == "" && other.identity == "" &&
			(other.brief() || len(other.embeddings) == 0)
	})
}

// link says how strongly a face belongs to the visit. 0 is not at all.
func (v *visit) link(at time.Duration, face *frameFace) float64 {
	if face.Flaw != "" || len(v.embeddings) == 0 {
		return v.positionLink(at, face.Observation)
	}
	similarity := -1.0
	for i := range v.embeddings {
		similarity = max(similarity, face.Embedding.Similarity(v.embeddings[i]))
	}
	rank := similarity
	if face.Track == v.track {
		rank += sameTrackBonus
	}
	person := face.person.ID
	switch {
	case person != "" && person == v.identity:
		return linkByIdentity + rank
	case v.identity != "" && (person != "" || similarity < minOwnSimilarity):
		return 0
	case similarity >= recognize.SameFace,
		person != "" && person == v.last.person && face.Track == v.track && similarity >= minCoveredSimilarity:
		return linkByEmbedding + rank
	}
	return 0
}

func (v *visit) positionLink(at time.Duration, o *Observation) float64 {
	staleness := (at - v.lastSeen).Seconds()
	if v.provisional() {
		staleness = absenceTimeout.Seconds()
	}
	switch shared := overlap(o.Box, v.box); {
	case o.Track == v.track:
		return linkByTrack - staleness
	case shared > minOverlap:
		return linkByPosition + shared - staleness
	}
	return 0
}

// overlap is the area that two boxes share, as a part of the smaller one.
func overlap(a, b image.Rectangle) float64 {
	area := func(r image.Rectangle) int { return r.Dx() * r.Dy() }
	return float64(area(a.Intersect(b))) / float64(max(1, min(area(a), area(b))))
}
