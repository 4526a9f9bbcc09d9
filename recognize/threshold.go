package recognize

import "math"

const (
	// DefaultFalseAccept is the default bound on the share of strangers' visits that are given a name.
	DefaultFalseAccept = 1e-3
	// Caution is how many times below its bound the rate of false accepts is aimed.
	Caution = 3
	// CalibrationPeople is the size of gallery below which the threshold no longer falls.
	// Smaller ones get no discount: those are homes, whose strangers are often relatives.
	CalibrationPeople = 50
)

// A Calibration places the threshold among the scores of strangers.
type Calibration struct {
	// Base is the default threshold for CalibrationPeople people with one photo each, before SmallGallery.
	Base float64
	// PerPhotos is added for each factor of e in the photos per person.
	PerPhotos float64
	// PerPeople is added for each factor of e in the people beyond CalibrationPeople.
	PerPeople float64
	// SmallGallery, divided by the root of the number of people, is added too. In a small gallery no rival
	// takes a share of the code when a camera makes everybody look alike.
	SmallGallery float64
	// Tail is the rise in threshold that makes false accepts e times rarer.
	Tail float64
}

// Threshold is the score above which one observation of a stranger is named at most at the rate falseAccept.
func (g *Gallery) Threshold(falseAccept float64) float64 {
	people := max(len(g.members), 1)
	return g.scorer().Calibration.Threshold(people, max(float64(g.photos)/float64(people), 1), falseAccept)
}

// Threshold is Gallery.Threshold for a number of people, and of photos of each.
func (c Calibration) Threshold(people int, photos, falseAccept float64) float64 {
	rarity := math.Log(DefaultFalseAccept / falseAccept)
	tail := c.Tail
	if rarity > 0 { // assume no lighter tail than the heaviest that a true log-likelihood ratio can have
		tail = max(tail, 1)
	}
	size := c.PerPeople*math.Log(float64(max(people, CalibrationPeople))/CalibrationPeople) +
		c.SmallGallery/math.Sqrt(float64(people))
	return c.Base + c.PerPhotos*math.Log(photos) + size + tail*rarity
}
