package recognize

import "math"

// DefaultFalseAccept is the default bound on the share of strangers' visits that are given a name.
const DefaultFalseAccept = 1e-3

// A Calibration gives the score that strangers exceed at a given rate, as a linear function of logarithms.
type Calibration struct{ Base, PerPeople, PerPhotos, PerRarity float64 }

// Threshold is the score above which one look at a stranger is named at most at the rate falseAccept.
func (g *Gallery) Threshold(falseAccept float64) float64 {
	c, people := g.params.Calibration, float64(max(len(g.members), 1))
	photos := max(float64(g.photos)/people, 1)
	return c.Base + c.PerPeople*math.Log(people) + c.PerPhotos*math.Log(photos) - c.PerRarity*math.Log(falseAccept)
}
