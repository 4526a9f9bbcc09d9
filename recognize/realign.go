package recognize

import (
	"gonum.org/v1/gonum/mat"

	"facegate/internal/face"
	"facegate/recognize/gradient"
	"facegate/recognize/kernel"
)

var mapCentre = face.Point{X: (gradient.Width - 1) / 2.0, Y: (gradient.Height - 1) / 2.0}

// guesses are the errors of framing that are tried, likeliest first. Search windows bridge the gaps.
var guesses = func() (all []face.Affine) {
	turn := func(scales []float64, angles ...float64) {
		for _, degrees := range angles {
			for _, scale := range scales {
				all = append(all, face.About(mapCentre, scale, scale, degrees))
			}
		}
	}
	turn([]float64{1}, -9, 9, -18, 18)
	turn([]float64{1.16, 0.84, 1.34}, 0)
	for _, scale := range [][2]float64{{1.25, 1.03}, {1.03, 1.25}, {0.8, 1}, {1, 0.8}} {
		all = append(all, face.About(mapCentre, scale[0], scale[1], 0))
	}
	for _, shift := range [][2]float64{{-4, 0}, {4, 0}, {0, -4}, {0, 4}, {-4, -4}, {4, -4}, {-4, 4}, {4, 4}} {
		all = append(all, face.Shift(shift[0], shift[1]))
	}
	turn([]float64{1.16, 0.84, 1.34}, -10, 10)
	turn([]float64{1.16, 0.84}, -20, 20)
	return all
}()

const (
	plainCoherence = 0.23 // a match this good ends the guessing
	leastGain      = 0.01 // in coherence, for a new pose to be believed
	leastReach     = 0.7  // pixels: the search windows absorb a smaller correction
	refinements    = 2
)

// realign corrects the pose of a face whose marks were only assumed. Guessing ends as soon as the face
// plainly matches somebody, and a face that already fits is not refined either.
func (s *sighting) realign() {
	var room [1]ranked
	best, warp, warped := top(room[:], s.resemblances)[0], face.Identity, &s.warped
	pose, unaligned := s.pose, best.value
	for _, guess := range guesses {
		if best.value > plainCoherence {
			break
		}
		warped.Warp(&s.gradients, guess)
		s.spare = s.resemble(s.spare[:0], new(warped.Probe()), s.gallery.means)
		if leader := top(room[:], s.spare)[0]; leader.value > best.value {
			best, warp = leader, guess
		}
	}
	for range refinements {
		warped.Warp(&s.gradients, warp)
		s.matches.Search(new(warped.Probe()), &s.gallery.means[best.index/kernel.Lanes])
		if warp = fitShifts(&s.matches, best.index%kernel.Lanes).Then(warp); reach(warp) < leastReach {
			break
		}
		s.pose = rewarp(s.pose, warp)
		s.survey()
		best, warp = top(room[:], s.resemblances)[0], face.Identity
	}
	if s.pose != pose && best.value < unaligned+leastGain {
		s.pose = pose
		s.survey()
	}
}

// rewarp changes a pose by a warp that is given in pixels of a map.
func rewarp(pose, warp face.Affine) face.Affine {
	return gradient.ToCanonical.Inverse().Then(warp).Then(gradient.ToCanonical).Then(pose)
}

// reach is the furthest that a warp moves a corner block, in pixels of a map.
func reach(warp face.Affine) (most float64) {
	for _, block := range []int{0, gradient.BlocksAcross - 1, gradient.Blocks - gradient.BlocksAcross, gradient.Blocks - 1} {
		from := blockCentre(block)
		to := warp.Apply(from)
		most = max(most, to.X-from.X, from.X-to.X, to.Y-from.Y, from.Y-to.Y)
	}
	return most
}

func blockCentre(block int) face.Point {
	rect := gradient.BlockRect(block)
	return face.Point{X: float64(rect.Min.X+rect.Max.X-1) / 2, Y: float64(rect.Min.Y+rect.Max.Y-1) / 2}
}

// fitShifts is the warp of a map that best explains where its blocks were found in one lane's map.
func fitShifts(matches *gradient.Matches, lane int) face.Affine {
	const stiffness = 0.03 // draws the warp towards none where few blocks match
	warp := face.Identity
	from, to := mat.NewDense(2*gradient.Blocks, 3, nil), mat.NewDense(2*gradient.Blocks, 2, nil)
	for round := range 3 {
		for block := range gradient.Blocks {
			centre, shift := blockCentre(block), matches.Shift(block, lane)
			found := face.Point{X: centre.X + float64(shift.X), Y: centre.Y + float64(shift.Y)}
			weight := max(0, float64(matches.Correlations[block][lane]))
			weight *= weight
			if round > 0 { // blocks that disagree with the rest are covered, or lie along a plain edge
				fitted := warp.Apply(found)
				weight /= 1 + ((fitted.X-centre.X)*(fitted.X-centre.X)+(fitted.Y-centre.Y)*(fitted.Y-centre.Y))/2
			}
			from.SetRow(block, []float64{weight * found.X, weight * found.Y, weight})
			to.SetRow(block, []float64{weight * centre.X, weight * centre.Y})
			from.SetRow(gradient.Blocks+block, []float64{stiffness * centre.X, stiffness * centre.Y, stiffness})
			to.SetRow(gradient.Blocks+block, []float64{stiffness * centre.X, stiffness * centre.Y})
		}
		var w mat.Dense
		if err := w.Solve(from, to); err != nil {
			return face.Identity
		}
		warp = face.Affine{XX: w.At(0, 0), XY: w.At(1, 0), X: w.At(2, 0), YX: w.At(0, 1), YY: w.At(1, 1), Y: w.At(2, 1)}
	}
	return warp
}
