package sparse

import (
	"math"
	"slices"
)

// A Code approximates a signal as a weighted sum of a few atoms.
type Code struct {
	Atoms   []int // in the order in which they were chosen
	Weights []float64

	correlations []float32
	gram         []float32 // the chosen atoms' inner products, below the diagonal, row by row
}

func (c *Code) reset(steps int) {
	c.Atoms = c.Atoms[:0]
	c.Weights = c.Weights[:0]
	c.correlations = c.correlations[:0]
	c.gram = slices.Grow(c.gram[:0], steps*steps/2)
}

func (c *Code) add(atom int, correlation float32, gramRow []float32) {
	for _, earlier := range c.Atoms {
		c.gram = append(c.gram, gramRow[earlier])
	}
	c.Atoms = append(c.Atoms, atom)
	c.correlations = append(c.correlations, correlation)
}

// Residual is the length of what remains of the signal when only the atoms of one class are kept.
// It is 1 for a class that the code does not use.
func (c *Code) Residual(inClass func(atom int) bool) float64 {
	energy := 1.0
	for s, atom := range c.Atoms {
		if !inClass(atom) {
			continue
		}
		w := c.Weights[s]
		energy += w * (w - 2*float64(c.correlations[s]))
		for t, earlier := range c.Atoms[:s] {
			if inClass(earlier) {
				energy += 2 * w * c.Weights[t] * float64(c.gram[s*(s-1)/2+t])
			}
		}
	}
	return math.Sqrt(max(energy, 0))
}
