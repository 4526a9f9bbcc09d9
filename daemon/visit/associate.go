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
)

type link struct {
	face     int
	visit    *visit
	strength float64
}

// associate sets the visit of each of the frame's faces, starting new ones as needed.
func (c *Camera) associate(at time.Duration, observations []Observation) {
	c.links = c.links[:0]
	for i := range observations {
		for _, v := range c.visits {
			if strength := v.link(at, &observations[i], c.faces[i].person.ID); strength > 0 {
				c.links = append(c.links, link{face: i, visit: v, strength: strength})
			}
		}
	}
	slices.SortStableFunc(c.links, func(a, b link) int { return cmp.Compare(b.strength, a.strength) })
	for _, l := range c.links {
		if c.faces[l.face].visit == nil && !c.inFrame(l.visit) {
			c.faces[l.face].visit = l.visit
		}
	}
	for i := range observations {
		if c.faces[i].visit == nil {
			c.faces[i].visit = newVisit(at)
			c.visits = append(c.visits, c.faces[i].visit)
		}
	}
	for i := range observations {
		c.displace(c.faces[i].visit, &observations[i])
	}
}

func (c *Camera) inFrame(v *visit) bool {
	return slices.ContainsFunc(c.faces, func(f frameFace) bool { return f.visit == v })
}

// displace deals with the visits that were last seen on the track which now shows v.
func (c *Camera) displace(v *visit, s *Observation) {
	c.visits = slices.DeleteFunc(c.visits, func(other *visit) bool {
		if other.track != s.Track || c.inFrame(other) {
			return false
		}
		if s.Flaw == "" {
			other.comparisons++ // counts against that visit as a failed match
		}
		if v.observations == 0 {
			v.displaced = v.displaced || other.observations >= minMatches
			return false
		}
		// The other came and went while v was out of sight, too briefly to count as another person.
		return v.lastSeen < other.arrived && !other.reported() && (other.brief() || len(other.embeddings) == 0)
	})
}

// link says how strongly an observation, which matched the given person or nobody, belongs to the visit.
// 0 is not at all.
func (v *visit) link(at time.Duration, s *Observation, person string) float64 {
	if s.Flaw != "" || len(v.embeddings) == 0 {
		return v.positionLink(at, s)
	}
	similarity := -1.0
	for i := range v.embeddings {
		similarity = max(similarity, s.Match.Embedding.Similarity(v.embeddings[i]))
	}
	rank := similarity
	if s.Track == v.track {
		rank += sameTrackBonus
	}
	switch {
	case person != "" && person == v.identity:
		return linkByIdentity + rank
	case v.identity != "" && (person != "" || similarity < minOwnSimilarity), similarity < recognize.SameFace:
		return 0
	}
	return linkByEmbedding + rank
}

func (v *visit) positionLink(at time.Duration, s *Observation) float64 {
	staleness := (at - v.lastSeen).Seconds()
	if v.provisional() {
		staleness = absenceTimeout.Seconds()
	}
	switch shared := overlap(s.Box, v.box); {
	case s.Track == v.track:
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
