package visit

import (
	"image"
	"time"

	"facegate/internal/event"
	"facegate/recognize"
)

const (
	// goneAfter ends a visit whose face has not been seen.
	goneAfter = 2 * time.Second
	// patience is how long a visit may stay undecided.
	patience = 3 * time.Second
	// A face that takes another's place for less than an interlude is more likely a hand or a turn of the head.
	interlude = time.Second
	// rememberedLooks is how many of its latest looks a visit is recognised by.
	rememberedLooks = 3
)

// A visit is one face's stay in front of one camera.
type visit struct {
	id                string
	arrived, lastSeen time.Duration
	track             int
	box               image.Rectangle
	sightings         int
	// intrudes is set if the visit began on a track that belonged to an established visit.
	intrudes bool

	remembered []recognize.Embedding
	pictureFit int // of the best sighting so far

	looks     int // sightings that were compared with the gallery, and those of another face on this track
	scores    int
	scoreSum  float64
	flaws     map[string]int
	claims    map[string]*claim // by person id
	promising bool              // the latest sighting matched somebody

	identity string // the person's id, once the evidence has held
	verdict  Verdict
	closed   bool // nothing more can follow
}

func newVisit(at time.Duration) *visit {
	return &visit{id: event.NewID(), arrived: at, flaws: map[string]int{}, claims: map[string]*claim{}}
}

// see records a sighting, and reports whether it makes the visit's best picture so far.
func (v *visit) see(at time.Duration, s *Observation) (best bool) {
	v.lastSeen, v.track, v.box, v.promising = at, s.Track, s.Box, false
	v.sightings++
	fit := s.Box.Dx()
	if s.Flaw != "" {
		v.flaws[s.Flaw]++
	} else {
		fit *= 100
		v.look(&s.Match)
	}
	if best = 4*fit > 5*v.pictureFit; best {
		v.pictureFit = fit
	}
	return best
}

func (v *visit) look(match *recognize.Match) {
	v.looks++
	v.scores, v.scoreSum = v.scores+1, v.scoreSum+match.Score
	if len(v.remembered) == rememberedLooks {
		v.remembered = append(v.remembered[:0], v.remembered[1:]...)
	}
	v.remembered = append(v.remembered, match.Embedding)
}

func (v *visit) brief() bool { return v.lastSeen-v.arrived < interlude }

// doubtful reports whether the visit may yet turn out to be a moment of the one it intrudes on.
func (v *visit) doubtful() bool { return v.intrudes && v.brief() }

func (v *visit) reported() bool { return v.verdict.Type != "" }

// pending reports whether the visit still owes an event. A face in a single frame is the detector's mistake.
func (v *visit) pending() bool { return !v.reported() && v.sightings > 1 && !v.doubtful() }

// eager reports whether the next frames are likely to decide something.
func (v *visit) eager() bool {
	if v.closed {
		return false
	}
	return v.sightings < minMatches || v.promising && (!v.reported() || v.verdict.Type == event.Unknown)
}

// whyUnknown names what most of the visit's sightings suffered from.
func (v *visit) whyUnknown() string {
	reason, most := event.ReasonNoMatch, v.looks
	if v.looks >= minMatches {
		return reason
	}
	for flaw, count := range v.flaws {
		if count > most || count == most && flaw > reason {
			reason, most = flaw, count
		}
	}
	return reason
}

func (v *visit) meanScore() float64 { return v.scoreSum / float64(max(v.scores, 1)) }
