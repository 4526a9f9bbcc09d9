package baseline

import (
	"image"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"facegate/recognize/baseline/l1"
)

const (
	srcParts   = 8
	srcPenalty = 0.003
	// doubtfulSCI is the concentration below which the whole face's code is not trusted alone.
	doubtfulSCI = 0.5
)

// openSRC codes the whole face, with corrupted pixels allowed for, and scores it by the code's concentration.
// Where that is low, as under a disguise, parts of the face are coded on their own and vote.
func openSRC(s *state) (scorer, error) {
	whole := newPartCoder(s, wholeFace)
	partition := sync.OnceValue(func() (parts []partCoder) {
		for _, part := range layouts[srcParts] {
			parts = append(parts, newPartCoder(s, part))
		}
		return parts
	})
	return func(p *pixels) (int, float64) {
		residuals, sci := whole.code(p)
		if sci >= doubtfulSCI {
			return floats.MinIdx(residuals), sci
		}
		all := [][]float64{residuals}
		for _, part := range partition() {
			residuals, _ := part.code(p)
			all = append(all, residuals)
		}
		class, _ := highest(votes(all))
		return class, sci
	}, nil
}

// A partCoder codes one part of a face over the same part of the training faces.
// Its last atom is a plain grey that belongs to no class: random pixels raise the mean of a dark face.
type partCoder struct {
	part       image.Rectangle
	dictionary *l1.Dictionary
	members    [][]int
}

func newPartCoder(s *state, part image.Rectangle) partCoder {
	size := part.Dx() * part.Dy()
	var atoms mat.Dense
	atoms.Stack(vectors(s.Faces, part), mat.NewDense(1, size, unit(slices.Repeat([]float64{1}, size))))
	return partCoder{part: part, dictionary: l1.NewDictionary(&atoms), members: s.members()}
}

// code gives each class's residual, and the sparsity concentration index.
func (c partCoder) code(p *pixels) (residuals []float64, sci float64) {
	y := p.vector(c.part)
	x, corruption := c.dictionary.SolveRobust(y, srcPenalty)
	floats.Sub(y, corruption)
	floats.AddScaled(y, -x[len(x)-1], c.dictionary.Atom(len(x)-1))
	residuals, masses := make([]float64, len(c.members)), make([]float64, len(c.members))
	rest := make([]float64, len(y))
	for class, members := range c.members {
		copy(rest, y)
		for _, i := range members {
			if x[i] != 0 {
				floats.AddScaled(rest, -x[i], c.dictionary.Atom(i))
				masses[class] += math.Abs(x[i])
			}
		}
		residuals[class] = math.Sqrt(floats.Dot(rest, rest))
	}
	return residuals, concentration(masses)
}

// concentration is 1 if one class has all the mass of a code, and 0 if all have the same.
func concentration(masses []float64) float64 {
	total, classes := floats.Sum(masses), float64(len(masses))
	if total == 0 {
		return 0
	}
	return (classes*slices.Max(masses)/total - 1) / (classes - 1)
}
