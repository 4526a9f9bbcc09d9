package recognize

import "math"

const (
	// DefaultFalseAccept is the default bound on the share of strangers' visits that are given a name.
	DefaultFalseAccept = 1e-3
	// Caution is how many times below its bound the rate of false accepts is aimed.
	Caution = 3
	// CalibrationPeople is the size of the galleries on which the threshold is measured. Smaller ones get
	// no discount: those are homes, whose strangers are often relatives, seen by the enrolment's camera.
	CalibrationPeople = 50
)

// A Calibration places the threshold among the scores of strangers.
type Calibration struct {
	// Base is the default threshold for CalibrationPeople people with one photo each.
	Base float64
	// PerPhotos is added for each factor of e in the photos per person.
	PerPhotos float64
	// Tail is the rise in threshold that makes false accepts e times rarer.
	Tail float64
}

// Threshold is the score above which one observation of a stranger is named at most at the rate falseAccept.
func (g *Gallery) Threshold(falseAccept float64) float64 {
	c := g.params.Scorer.Calibration
	photos := max(float64(g.photos)/float64(max(len(g.members), 1)), 1)
	// Each further person is another chance for a stranger.
	people := float64(max(len(g.members), CalibrationPeople))
	rarity := math.Log(DefaultFalseAccept / falseAccept * people / CalibrationPeople)
	tail := c.Tail
	if rarity > 0 { // beyond what was measured, assume the heaviest tail that a log-likelihood ratio can have
		tail = max(tail, 1)
	}
	return c.Base + c.PerPhotos*math.Log(photos) + tail*rarity
}
