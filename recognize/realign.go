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
	goodCoherence    = 0.23 // a match this good ends the guessing
	minCoherenceGain = 0.01 // for a new pose to be kept
	minCorrection    = 0.7  // pixels: the search windows absorb less
	refinements      = 2
)

// realign corrects the pose of a face whose landmarks were only assumed. Guessing ends as soon as the face
// matches somebody well, and a face that already fits is not refined either.
func (w *workspace) realign() {
	original := w.pose
	best := greatest(w.coherences)
	unaligned := best.value
	warp := face.Identity
	for _, guess := range guesses {
		if best.value > goodCoherence {
			break
		}
		w.warped.Warp(&w.gradients, guess)
		w.scratch = w.coherencesOf(w.scratch, new(w.warped.Probe()))
		if leader := greatest(w.scratch); leader.value > best.value {
			best = leader
			warp = guess
		}
	}
	for range refinements {
		w.warped.Warp(&w.gradients, warp)
		w.matches.Search(new(w.warped.Probe()), &w.gallery.means[best.index/kernel.Lanes])
		warp = fitShifts(&w.matches, best.index%kernel.Lanes).Then(warp)
		if displacement(warp) < minCorrection {
			break
		}
		w.pose = rewarp(w.pose, warp)
		w.compare()
		best = greatest(w.coherences)
		warp = face.Identity
	}
	if w.pose != original && best.value < unaligned+minCoherenceGain {
		w.pose = original
		w.compare()
	}
}

// rewarp changes a pose by a warp that is given in pixels of a map.
func rewarp(pose, warp face.Affine) face.Affine {
	return gradient.ToCanonical.Inverse().Then(warp).Then(gradient.ToCanonical).Then(pose)
}

// displacement is the furthest that a warp moves a corner block, in pixels of a map.
func displacement(warp face.Affine) (furthest float64) {
	const across, all = gradient.BlocksAcross, gradient.Blocks
	for _, block := range []int{0, across - 1, all - across, all - 1} {
		from := blockCentre(block)
		to := warp.Apply(from)
		furthest = max(furthest, to.X-from.X, from.X-to.X, to.Y-from.Y, from.Y-to.Y)
	}
	return furthest
}

func blockCentre(block int) face.Point {
	rect := gradient.BlockRect(block)
	return face.Point{X: float64(rect.Min.X+rect.Max.X-1) / 2, Y: float64(rect.Min.Y+rect.Max.Y-1) / 2}
}

// fitShifts is the warp of a map that best explains where its blocks were found in one lane's map.
func fitShifts(matches *gradient.Matches, lane int) face.Affine {
	const stiffness = 0.03 // draws the warp towards none where few blocks match
	warp := face.Identity
	from := mat.NewDense(2*gradient.Blocks, 3, nil)
	to := mat.NewDense(2*gradient.Blocks, 2, nil)
	for round := range 3 {
		for block := range gradient.Blocks {
			centre := blockCentre(block)
			shift := matches.Shift(block, lane)
			found := face.Point{X: centre.X + float64(shift.X), Y: centre.Y + float64(shift.Y)}
			weight := max(0, float64(matches.Correlations[block][lane]))
			weight *= weight
			if round > 0 { // blocks that disagree with the rest are covered, or lie along a plain edge
				fitted := warp.Apply(found)
				dx, dy := fitted.X-centre.X, fitted.Y-centre.Y
				weight /= 1 + (dx*dx+dy*dy)/2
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
		warp = face.Affine{
			XX: w.At(0, 0), XY: w.At(1, 0), X: w.At(2, 0),
			YX: w.At(0, 1), YY: w.At(1, 1), Y: w.At(2, 1),
		}
	}
	return warp
}
