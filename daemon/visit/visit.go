package visit

import (
	"image"
	"math"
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
	// flicker is how long the detector may lose a face that is still there.
	flicker = 300 * time.Millisecond
	// keptEmbeddings is how many of its latest embeddings a visit is recognised by.
	keptEmbeddings = 3
)

// A face is compared in each of its first frames, and in those after a match that has not settled the visit.
// Otherwise it is compared when its appearance changes, when it is seen better than before, and at intervals.
const (
	firstComparisons    = 4
	followUpComparisons = 2
	unchangedSimilarity = 0.75
	betterQuality       = 1.1
	// Like the pipeline's intervals, these are a little under round numbers.
	openInterval   = 450 * time.Millisecond
	closedInterval = 950 * time.Millisecond
)

// A visit is one face's stay in front of one camera.
type visit struct {
	id                string
	arrived, lastSeen time.Duration
	track             int
	box               image.Rectangle
	usable            bool // the latest observation was
	// displaced is set if the visit began on a track that belonged to an established visit.
	displaced      bool
	embeddings     []recognize.Embedding
	pictureQuality int // of the best observation so far

	observations, repeats, fixtures int
	flaws                           map[string]int
	// trials counts the usable observations, compared or not, and those of another face on this track.
	trials int

	comparisons int
	scoreSum    float64
	due         int // how many of the next usable observations are to be compared
	last        comparison
	candidates  map[string]*candidate // by person id

	identity string // the person's id, once identified
	verdict  Verdict
	// withheld is the refusal that is reported unless its cause passes before the visit's time is up.
	withheld    event.Event
	neededLight bool
	granted     bool
}

// A comparison records when and how a face was last compared.
type comparison struct {
	at          time.Duration
	embedding   recognize.Embedding
	person      string  // whom it matched, if anybody
	bestQuality float64 // of any so far
}

func newVisit(at time.Duration) *visit {
	return &visit{
		id:         event.NewID(),
		arrived:    at,
		flaws:      map[string]int{},
		due:        firstComparisons,
		candidates: map[string]*candidate{},
	}
}

func quality(o *Observation) float64 {
	return float64(o.EmbeddingNorm) * math.Sqrt(float64(o.Box.Dx()))
}

// canSkip reports whether an observation is this visit's face as it was last compared, with no new comparison due.
func (v *visit) canSkip(at time.Duration, o *Observation) bool {
	if v.track != o.Track || v.due > 0 || o.Embedding.Similarity(v.last.embedding) < unchangedSimilarity {
		return false
	}
	if v.closed() {
		return at-v.last.at < closedInterval
	}
	return at-v.last.at < openInterval && quality(o) <= betterQuality*v.last.bestQuality
}

// add records an observation, and reports whether it makes the visit's best picture so far.
func (v *visit) add(at time.Duration, face *frameFace) (best bool) {
	v.lastSeen = at
	v.track = face.Track
	v.box = face.Box
	v.usable = face.usable()
	v.observations++
	switch {
	case face.Fixture:
		v.fixtures++
	case face.Flaw != "":
		v.flaws[face.Flaw]++
	case face.Repeated:
		v.repeats++
	default:
		v.trials++
	}
	if face.compared {
		v.addComparison(at, face)
	}

	pictureQuality := face.Box.Dx()
	if face.Flaw == "" {
		pictureQuality *= 100
		if len(v.embeddings) == keptEmbeddings {
			v.embeddings = append(v.embeddings[:0], v.embeddings[1:]...)
		}
		v.embeddings = append(v.embeddings, face.Embedding)
	}
	best = 4*pictureQuality > 5*v.pictureQuality
	if best {
		v.pictureQuality = pictureQuality
	}
	return best
}

func (v *visit) addComparison(at time.Duration, face *frameFace) {
	v.comparisons++
	v.scoreSum += face.match.Score
	v.due = max(v.due-1, 0)
	v.last = comparison{
		at:          at,
		embedding:   face.Embedding,
		person:      face.person.ID,
		bestQuality: max(v.last.bestQuality, quality(face.Observation)),
	}
}

func (v *visit) brief() bool { return v.lastSeen-v.arrived < maxOcclusion }

// provisional reports whether the visit may yet turn out to be a brief occlusion of the one it displaced.
func (v *visit) provisional() bool { return v.displaced && v.brief() }

// closed reports whether the visit can have no grant, or no further one.
func (v *visit) closed() bool { return v.granted || v.verdict.Reason == ReasonCoolDown }

// reported reports whether the visit has had an event.
func (v *visit) reported() bool { return v.verdict.Type != "" && v.verdict.Reason != ReasonCoolDown }

// pending reports whether the visit has yet to give its event. A face in a single frame is the detector's mistake,
// and a fixture gave its event when it was first seen.
func (v *visit) pending() bool {
	return v.verdict.Type == "" && v.observations > 1 && !v.provisional() && 2*v.fixtures < v.observations
}

// deciding reports whether the next frames are likely to be compared. Somebody who holds still repeats for a moment.
func (v *visit) deciding() bool {
	return v.observations < minMatches || v.due > 0 && (v.usable || v.repeats > 0 && v.brief())
}

// likeliest returns the identified person, or else one whom most comparisons matched.
func (v *visit) likeliest() (person string, evidence *candidate) {
	for person, evidence := range v.candidates {
		if person == v.identity || v.identity == "" && 2*evidence.matches > v.trials {
			return person, evidence
		}
	}
	return "", nil
}

// frozen reports whether nearly all of the visit's frames repeated earlier ones.
func (v *visit) frozen() bool { return v.repeats >= minMatches && v.repeats > 2*v.trials }

// unknownReason is the commonest flaw, unless enough observations were usable.
func (v *visit) unknownReason() string {
	reason, most := event.ReasonNoMatch, v.trials+v.repeats
	switch {
	case v.trials >= minMatches:
		return reason
	case v.trials == 0:
		reason = event.ReasonFrozen
	}
	for flaw, count := range v.flaws {
		if count > most || count == most && flaw > reason {
			reason, most = flaw, count
		}
	}
	return reason
}
