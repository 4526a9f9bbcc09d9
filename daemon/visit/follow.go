package visit

import (
	"cmp"
	"image"
	"slices"
	"time"

	"facegate/recognize"
)

// The tracker follows places, not people: it swaps faces that cross, carries on when one replaces
// another, and starts afresh when it loses one. So a face joins a visit by how it looks, and by where
// it is only when there is no look to go by. Each kind of tie beats all those below it.
const (
	tiedByIdentity = 30
	tiedByLook     = 20
	tiedByTrack    = 10
	tiedByPlace    = 5

	sameTrackBonus = 0.1 // in units of similarity
	minOverlap     = 0.3
	// A face that has stopped matching must be this much like the person's last looks to be still them. Two people
	// in one camera's light can exceed recognize.SameFace, and a stranger must not hide in a resident's visit.
	stillThem = 0.7
)

type tie struct {
	face     int
	visit    *visit
	strength float64
}

// follow sets the visit of each of the frame's faces, starting new ones as needed.
func (c *Camera) follow(at time.Duration, sightings []Observation) {
	c.ties = c.ties[:0]
	for i := range sightings {
		for _, v := range c.visits {
			if strength := v.tie(at, &sightings[i], c.faces[i].person.ID); strength > 0 {
				c.ties = append(c.ties, tie{i, v, strength})
			}
		}
	}
	slices.SortStableFunc(c.ties, func(a, b tie) int { return cmp.Compare(b.strength, a.strength) })
	for _, t := range c.ties {
		if c.faces[t.face].visit == nil && !c.inFrame(t.visit) {
			c.faces[t.face].visit = t.visit
		}
	}
	for i := range sightings {
		if c.faces[i].visit == nil {
			c.faces[i].visit = newVisit(at)
			c.visits = append(c.visits, c.faces[i].visit)
		}
	}
	for i := range sightings {
		c.displace(c.faces[i].visit, &sightings[i])
	}
}

func (c *Camera) inFrame(v *visit) bool {
	return slices.ContainsFunc(c.faces, func(f followed) bool { return f.visit == v })
}

// displace deals with the visits that were last seen on the track which now shows v.
func (c *Camera) displace(v *visit, s *Observation) {
	c.visits = slices.DeleteFunc(c.visits, func(other *visit) bool {
		if other.track != s.Track || c.inFrame(other) {
			return false
		}
		if s.Flaw == "" {
			other.looks++ // a look that matched nobody, as far as that visit goes
		}
		if v.sightings == 0 {
			v.intrudes = v.intrudes || other.sightings >= minMatches
			return false
		}
		// The other came and went while v was out of sight, and left too little to be somebody else.
		return v.lastSeen < other.arrived && !other.reported() && (other.brief() || len(other.remembered) == 0)
	})
}

// tie says how strongly a sighting, which matched the given person or nobody, belongs to the visit. 0 is not at all.
func (v *visit) tie(at time.Duration, s *Observation, person string) float64 {
	if s.Flaw != "" || len(v.remembered) == 0 {
		return v.tieByPlace(at, s)
	}
	similarity := -1.0
	for i := range v.remembered {
		similarity = max(similarity, s.Match.Embedding.Similarity(v.remembered[i]))
	}
	rank := similarity
	if s.Track == v.track {
		rank += sameTrackBonus
	}
	switch {
	case person != "" && person == v.identity:
		return tiedByIdentity + rank
	case v.identity != "" && (person != "" || similarity < stillThem), similarity < recognize.SameFace:
		return 0
	}
	return tiedByLook + rank
}

func (v *visit) tieByPlace(at time.Duration, s *Observation) float64 {
	staleness := (at - v.lastSeen).Seconds()
	if v.doubtful() {
		staleness = goneAfter.Seconds()
	}
	switch shared := overlap(s.Box, v.box); {
	case s.Track == v.track:
		return tiedByTrack - staleness
	case shared > minOverlap:
		return tiedByPlace + shared - staleness
	}
	return 0
}

// overlap is the area that two boxes share, as a part of the smaller one.
func overlap(a, b image.Rectangle) float64 {
	area := func(r image.Rectangle) int { return r.Dx() * r.Dy() }
	return float64(area(a.Intersect(b))) / float64(max(1, min(area(a), area(b))))
}
