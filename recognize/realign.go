package recognize

import (
	"slices"

	"gonum.org/v1/gonum/mat"

	"facegate/face"
	"facegate/recognize/gradient"
	"facegate/recognize/kernel"
)

var mapCentre = face.Point{X: (gradient.Width - 1) / 2.0, Y: (gradient.Height - 1) / 2.0}

// guesses are the errors of framing that are tried, near enough to each other for the search windows to bridge.
var guesses = func() (all []face.Affine) {
	for _, degrees := range []float64{0, -10, 10, -20, 20} {
		for _, scale := range []float64{1, 0.83, 1.17, 1.35} {
			all = append(all, face.About(mapCentre, scale, scale, degrees))
		}
	}
	for _, scale := range [][2]float64{{1.25, 1}, {1, 1.25}, {0.8, 1}, {1, 0.8}} {
		all = append(all, face.About(mapCentre, scale[0], scale[1], 0))
	}
	for _, shift := range []face.Point{{X: -4, Y: -4}, {X: 4, Y: -4}, {X: -4, Y: 4}, {X: 4, Y: 4}} {
		all = append(all, face.Shift(shift.X, shift.Y))
	}
	return all
}()

var Tune = map[string]float32{"clear": 0.08, "gain": 0.01, "least": 0.7}

// realign corrects the pose of a face whose marks were only assumed. A face that plainly matches
// somebody as it is skips the guesses, and one that already fits skips the refinement too.
func (s *sighting) realign() {
	var room [2]ranked
	s.spare = s.resemble(s.spare, s.gallery.nobody.coarse)
	leaders := top(room[:], s.resemblances)
	best, warp, rival := leaders[0], face.Identity, slices.Max(s.spare)
	if len(leaders) > 1 {
		rival = max(rival, leaders[1].value)
	}
	pose, unaligned := s.pose, best.value
	if best.value-rival < Tune["clear"] {
		best.value = 0
		for _, guess := range guesses {
			s.coarse.Warp(&s.gradients, guess)
			s.spare = s.resemble(s.spare, s.gallery.means)
			if leader := top(room[:1], s.spare)[0]; leader.value > best.value {
				best, warp = leader, guess
			}
		}
		s.coarse.Warp(&s.gradients, warp)
	}
	for range 2 {
		correction := s.fitShifts(best.index)
		if warp = correction.Then(warp); reach(warp) < float64(Tune["least"]) {
			break
		}
		s.pose = gradient.ToCanonical.Inverse().Then(warp).Then(gradient.ToCanonical).Then(s.pose)
		s.survey()
		best, warp = top(room[:1], s.resemblances)[0], face.Identity
	}
	if s.pose != pose && best.value < unaligned+Tune["gain"] {
		s.pose = pose
		s.survey()
	}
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

// fitShifts is the warp of s.coarse that best explains where its blocks were found in a member's mean map.
func (s *sighting) fitShifts(member int) face.Affine {
	const stiffness = 0.02
	s.matches.Search(new(s.coarse.Probe()), &s.gallery.means[member/kernel.Lanes])
	lane, warp := member%kernel.Lanes, face.Identity
	from, to := mat.NewDense(2*gradient.Blocks, 3, nil), mat.NewDense(2*gradient.Blocks, 2, nil)
	for round := range 3 {
		for block := range gradient.Blocks {
			centre, shift := blockCentre(block), s.matches.Shift(block, lane)
			found := face.Point{X: centre.X + float64(shift.X), Y: centre.Y + float64(shift.Y)}
			weight := max(0, float64(s.matches.Correlations[block][lane]))
			weight *= weight
			if round > 0 { // blocks that disagree with the rest are covered, or lie along a plain edge
				fitted := warp.Apply(found)
				weight /= 1 + ((fitted.X-centre.X)*(fitted.X-centre.X)+(fitted.Y-centre.Y)*(fitted.Y-centre.Y))/4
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
