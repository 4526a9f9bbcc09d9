package recognize

import (
	"image"
	"math"
	"slices"

	"facegate/internal/face"
	"facegate/recognize/gradient"
)

// A framing says where a cropped picture's landmarks were found, relative to where they were assumed:
// x and y of each, in half pixels of the canonical frame. It is zero for a face that a detector found.
type framing [2 * len(face.Landmarks{})]int8

func newFraming(correction face.Affine) (f framing) {
	offset := func(d float64) int8 { return int8(min(max(math.Round(2*d), math.MinInt8), math.MaxInt8)) }
	for i, p := range correction.Landmarks(face.Canonical) {
		f[2*i] = offset(p.X - face.Canonical[i].X)
		f[2*i+1] = offset(p.Y - face.Canonical[i].Y)
	}
	return f
}

// correct moves a pose that was assumed to where the face is.
func (f framing) correct(pose face.Affine) face.Affine {
	if f == (framing{}) {
		return pose
	}
	found := face.Canonical
	for i := range found {
		found[i].X += float64(f[2*i]) / 2
		found[i].Y += float64(f[2*i+1]) / 2
	}
	return face.Similarity(face.Canonical, found).Then(pose)
}

// medianFraming is the median framing of a gallery, which its cropped probes are taken to share.
func medianFraming(members []member) (median framing) {
	var values []int8
	for i := range median {
		values = values[:0]
		for m := range members {
			for photo := range members[m].photos {
				values = append(values, members[m].photos[photo].Template.framing()[i])
			}
		}
		slices.Sort(values)
		if len(values) > 0 {
			median[i] = values[len(values)/2]
		}
	}
	return median
}

// findFraming finds how loosely a picture was cropped, by its coherence with the background and by its
// embedding norm. The assumed tight framing stands unless another is better by minLead.
func (p *Params) findFraming(img *image.Gray, pose face.Affine) framing {
	const finalists, minLead = 3, 0.09
	quality := func(f framing, coherence float32) float32 {
		return p.faceness(img, f.correct(pose), coherence)
	}
	var coherences []float32
	var warps []face.Affine
	for _, zoom := range []float64{0.85, 0.72, 0.6, 0.5} {
		for _, down := range []float64{0, 4.5, 9} {
			warp := face.About(mapCentre, zoom, zoom, 0).Then(face.Shift(0, down))
			coherence, refined := p.fitBackground(img, pose, warp)
			coherences = append(coherences, coherence)
			warps = append(warps, refined)
		}
	}
	var best framing
	tight, _ := p.fitBackground(img, pose, face.Identity)
	bestQuality := quality(best, tight) + minLead
	for _, finalist := range top(make([]ranked, finalists), coherences) {
		coherence, refined := p.fitBackground(img, pose, warps[finalist.index])
		f := newFraming(rewarp(face.Identity, refined))
		if q := quality(f, coherence); q > bestQuality {
			best = f
			bestQuality = q
		}
	}
	return best
}

// faceness says how well a picture, at a pose, fits an upright face. It needs the coherence from fitBackground.
func (p *Params) faceness(img *image.Gray, pose face.Affine, coherence float32) float32 {
	const normWeight = 0.2
	return coherence + normWeight*new(p.Net.Describe(img, pose)).Length()
}

// Upright reports whether a face is surely not upside down or on its side, as holds for nine bare faces in ten.
// Where it is not sure, the upright one of a photo's rotations has the highest score.
func (p *Params) Upright(crop face.Crop) (score float64, ok bool) {
	const minFaceness = 0.43
	coherence, _ := p.fitBackground(crop.Image, crop.Pose(), face.Identity)
	score = float64(p.faceness(crop.Image, crop.Pose(), coherence))
	return score, score > minFaceness
}

// fitBackground gives a warped face's coherence with the nearest average face, and the warp refined to fit it.
func (p *Params) fitBackground(img *image.Gray, pose, warp face.Affine) (coherence float32, refined face.Affine) {
	var gradients gradient.Map
	var matches gradient.Matches
	gradients.Extract(img, rewarp(pose, warp))
	probe := gradients.Probe()
	refined = warp
	stacks := p.index().stacks
	for i := range stacks {
		matches.Search(&probe, &stacks[i])
		if best := greatest(new(matches.Coherence())[:stacks[i].Len()]); best.value > coherence {
			coherence = best.value
			refined = fitShifts(&matches, best.index).Then(warp)
		}
	}
	return coherence, refined
}
