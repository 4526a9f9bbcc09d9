package visit

import (
	"image"
	"time"

	"facegate/internal/event"
	"facegate/recognize"
)

const (
	// absenceTimeout ends a visit whose face has not been seen.
	absenceTimeout = 2 * time.Second
	// decisionTimeout is how long a visit may stay undecided.
	decisionTimeout = 3 * time.Second
	// A face that takes another's place for less than maxOcclusion is more likely a hand or a turn of the head.
	maxOcclusion = time.Second
	// keptEmbeddings is how many of its latest embeddings a visit is recognised by.
	keptEmbeddings = 3
)

// A visit is one face's stay in front of one camera.
type visit struct {
	id                string
	arrived, lastSeen time.Duration
	track             int
	box               image.Rectangle
	observations      int
	// displaced is set if the visit began on a track that belonged to an established visit.
	displaced bool

	embeddings     []recognize.Embedding
	pictureQuality int // of the best observation so far

	comparisons int // observations that were compared with the gallery, and those of another face on this track
	scores      int
	scoreSum    float64
	flaws       map[string]int
	candidates  map[string]*candidate // by person id
	matching    bool                  // the latest observation matched somebody

	identity string // the person's id, once the evidence has held
	verdict  Verdict
	closed   bool // nothing more can follow
}

func newVisit(at time.Duration) *visit {
	return &visit{id: event.NewID(), arrived: at, flaws: map[string]int{}, candidates: map[string]*candidate{}}
}

// add records an observation, and reports whether it makes the visit's best picture so far.
func (v *visit) add(at time.Duration, s *Observation) (best bool) {
	v.lastSeen = at
	v.track = s.Track
	v.box = s.Box
	v.matching = false
	v.observations++
	quality := s.Box.Dx()
	if s.Flaw != "" {
		v.flaws[s.Flaw]++
	} else {
		quality *= 100
		v.addMatch(&s.Match)
	}
	best = 4*quality > 5*v.pictureQuality
	if best {
		v.pictureQuality = quality
	}
	return best
}

func (v *visit) addMatch(match *recognize.Match) {
	v.comparisons++
	v.scores++
	v.scoreSum += match.Score
	if len(v.embeddings) == keptEmbeddings {
		v.embeddings = append(v.embeddings[:0], v.embeddings[1:]...)
	}
	v.embeddings = append(v.embeddings, match.Embedding)
}

func (v *visit) brief() bool { return v.lastSeen-v.arrived < maxOcclusion }

// provisional reports whether the visit may yet turn out to be a brief occlusion of the one it displaced.
func (v *visit) provisional() bool { return v.displaced && v.brief() }

func (v *visit) reported() bool { return v.verdict.Type != "" }

// pending reports whether the visit has yet to give its event. A face in a single frame is the detector's mistake.
func (v *visit) pending() bool { return !v.reported() && v.observations > 1 && !v.provisional() }

// deciding reports whether the next frames are likely to decide something.
func (v *visit) deciding() bool {
	if v.closed {
		return false
	}
	return v.observations < minMatches || v.matching && (!v.reported() || v.verdict.Type == event.Unknown)
}

// unknownReason is the commonest flaw, unless enough observations were compared.
func (v *visit) unknownReason() string {
	reason, most := event.ReasonNoMatch, v.comparisons
	if v.comparisons >= minMatches {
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
